package jit

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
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
	key := c.keyFor(t, source)
	if _, ok := c.Find(key); ok {
		return key, nil
	}
	return key, c.somewhere(ctx, func(dir string) error {
		base := filepath.Join(dir, key)
		if err := c.build(ctx, t, name, source, base); err != nil {
			return err
		}
		return runnable(base + ".so")
	})
}

// runnable reports a file on a noexec mount, which no process could load.
func runnable(path string) error {
	if runtime.GOOS != "linux" { // macOS lets only its loader map code
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_READ|syscall.PROT_EXEC, syscall.MAP_PRIVATE)
	if err != nil {
		return &os.PathError{Op: "map code from", Path: path, Err: err}
	}
	return syscall.Munmap(mapped)
}

// Find returns the file that Build made, if this cache holds it undamaged and where it can run.
func (c *Cache) Find(key string) (path string, ok bool) {
	for _, root := range c.roots() {
		if dir, err := folderIn(root); err == nil {
			path = filepath.Join(dir, key+".so")
			if _, ok := readSealed(path); ok && runnable(path) == nil {
				return path, true
			}
		}
	}
	return path, false
}
