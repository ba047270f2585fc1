// Package notebooks holds the course, so that the program can hand it out.
package notebooks

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed *.ipynb
var lessons embed.FS

// Write puts the lessons in dir, which it makes if need be. It never replaces a file:
// kept names the lessons that were there already.
func Write(dir string) (written, kept []string, err error) {
	entries, err := lessons.ReadDir(".")
	if err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		switch err := create(dir, entry.Name()); {
		case errors.Is(err, fs.ErrExist):
			kept = append(kept, entry.Name())
		case err != nil:
			return written, kept, err
		default:
			written = append(written, entry.Name())
		}
	}
	return written, kept, nil
}

func create(dir, name string) error {
	content, err := lessons.ReadFile(name)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(f.Name()) // The next call would take half a lesson for a student's work.
	}
	return err
}
