// Package atomicfile replaces a file's content in one step, so that a failure leaves the old content whole.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// Write makes data the content of path. It follows symbolic links and keeps an existing file's permissions.
func Write(path string, data []byte) error {
	return Fill(path, func(f *os.File) error {
		if _, err := f.Write(data); err != nil {
			return err
		}
		if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
			return err
		}
		return f.Sync()
	})
}

// Fill is Write for content that fill puts in an empty file. If fill fails or panics, nothing has changed.
// It does not wait for the disk, which takes many times longer than writing a large file.
func Fill(path string, fill func(*os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, statErr := os.Stat(path)
	inPlace := statErr == nil && !old.Mode().IsRegular() // a device or a pipe must not be replaced
	name, flags := filepath.Join(filepath.Dir(path), ".ripple-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL
	if inPlace {
		name, flags = path, os.O_WRONLY
	}
	f, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return &os.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer f.Close()
	if inPlace {
		return fill(f)
	}
	defer os.Remove(name)
	if statErr == nil {
		_ = f.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	if err := errors.Join(fill(f), f.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}
