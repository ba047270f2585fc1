package jit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// MaxBytes is the size to which a cache is kept.
const MaxBytes = 256 << 20

const (
	// shares is the number of first letters that a key can have. Each has its own part of
	// the limit, so that a new entry has to look at only a few of the others.
	shares = 16
	// A file is made in a folder whose name starts with draftPrefix. One that outlasts draftLife was left by a killed process.
	draftPrefix = "_draft"
	draftLife   = 24 * time.Hour
	// tries is how often a folder may vanish during one build before the next is used.
	tries = 3
)

// roots returns the cache's own place, and the spare one among the temporary files.
func (c *Cache) roots() []string {
	return slices.DeleteFunc([]string{c.root, os.TempDir()}, func(root string) bool { return root == "" })
}

// Dir returns a folder that only this user can write to, making it if need be.
// If the cache's own place cannot be used, it is among the temporary files.
func (c *Cache) Dir() (dir string, err error) {
	err = c.somewhere(context.Background(), func(usable string) error {
		dir = usable
		return nil
	})
	return dir, err
}

// somewhere does some work in the first folder where it succeeds. One may be read-only, full, deleted meanwhile,
// or mounted so that its code cannot run. A compiler's verdict on the source is final.
func (c *Cache) somewhere(ctx context.Context, work func(dir string) error) error {
	var problems []error
	for _, root := range c.roots() {
		var err error
		for range tries {
			var dir string
			if dir, err = folderIn(root); err == nil {
				err = work(dir)
			}
			if _, final := errors.AsType[*CompileError](err); err == nil || final || ctx.Err() != nil {
				return err
			}
			if !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		problems = append(problems, err)
	}
	if _, ok := errors.AsType[*loadError](problems[len(problems)-1]); ok {
		return problems[len(problems)-1]
	}
	return fmt.Errorf("there is no place for compiled code; set RIPPLE_CACHE to a folder of your own that has room: %w",
		errors.Join(problems...))
}

// loadError is a shared object that the system refuses.
type loadError struct{ error }

// folderIn refuses a folder into which someone else could have put code.
func folderIn(root string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(root, fmt.Sprint("ripple-jit-", os.Getuid())))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() || info.Mode()&0o022 != 0 {
		return "", fmt.Errorf("%s is not private to this user", dir)
	}
	const writable = 2
	if err := syscall.Access(dir, writable); err != nil {
		return "", &os.PathError{Op: "write in", Path: dir, Err: err}
	}
	return dir, nil
}

func stillThere(file *os.File) bool {
	held, err := file.Stat()
	named, missing := os.Stat(file.Name())
	return err == nil && missing == nil && os.SameFile(held, named)
}

// checkRoom tells whether a compiler's failure may be the folder's fault. Only writing shows a quota.
func checkRoom(dir string) error {
	return os.WriteFile(filepath.Join(dir, "room"), make([]byte, 1<<20), 0o600)
}

// trim removes the files that were used longest ago from the share of a new entry, which itself stays.
// It needs no lock: a process that has loaded a file keeps it, and one that was about to builds it again.
func trim(entry string, limit int64) {
	dir, key := filepath.Split(entry)
	all, _ := os.ReadDir(dir) // what cannot be read or removed now is met again by the next entry
	var files []fs.FileInfo
	for _, e := range all {
		draft := strings.HasPrefix(e.Name(), draftPrefix)
		if !draft && e.Name()[0] != key[0] {
			continue
		}
		switch info, err := e.Info(); {
		case err != nil:
		case !draft:
			files = append(files, info)
		case time.Since(info.ModTime()) > draftLife:
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	const block = 4096
	room := limit / shares
	for _, info := range files {
		if room -= (info.Size()/block + 1) * block; room < 0 && !strings.HasPrefix(info.Name(), key) {
			_ = os.Remove(filepath.Join(dir, info.Name()))
		}
	}
}
