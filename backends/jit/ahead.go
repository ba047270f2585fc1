package jit

import (
	"context"
	"path/filepath"
	"runtime"
)

// Portable returns a toolchain for plain C that must load on every node of a cluster, whatever its processor.
func Portable(command []string) *Toolchain {
	generic := "-march=x86-64"
	if runtime.GOARCH != "amd64" {
		generic = "-mcpu=generic"
	}
	flags := []string{generic, "-fno-openmp"}
	if runtime.GOOS == "linux" {
		flags = append(flags, "-Wl,--as-needed")
	}
	return &Toolchain{Command: command, Flags: flags, stamp: stamp(command)}
}

// Build compiles source for another process to load, unless that has been done, and returns its key.
func (c *Cache) Build(ctx context.Context, t *Toolchain, name, source string) (string, error) {
	key := c.Key(append(t.arguments(), t.stamp, source)...)
	if _, ok := c.Find(key); ok {
		return key, nil
	}
	return key, c.somewhere(ctx, func(dir string) error { return c.build(ctx, t, name, source, filepath.Join(dir, key)) })
}

// Find returns the file that Build made, if this cache holds it undamaged.
func (c *Cache) Find(key string) (path string, ok bool) {
	for _, root := range c.roots() {
		if dir, err := folderIn(root); err == nil {
			path = filepath.Join(dir, key+".so")
			if _, ok = readSealed(path); ok {
				break
			}
		}
	}
	return path, ok
}
