package viz

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ripple-hpc/ripple/viz/figure"
	"github.com/ripple-hpc/ripple/viz/paint"
)

func stillExtensions() []string { return []string{".png", ".svg", ".pdf"} }

func saveStill(f *figure.Figure, paths []string) {
	for _, path := range paths {
		switch extension(path) {
		case ".svg":
			save(path, must(paint.SVG(f)))
		case ".pdf":
			save(path, must(paint.PDF(f)))
		default:
			save(path, must(paint.EncodePNG(paint.Rasterize(f, paint.PrintDensity).Pixels)))
		}
	}
}

func save(path string, data []byte) {
	if err := replaceFile(path, data); err != nil {
		// The innermost error is the cause. The others name the temporary file.
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		fail("cannot save %q: %v; name a file in a folder that exists, has room and can be written", path, err)
	}
}

// replaceFile writes a file whole or not at all. It follows a link, and keeps an old file's permissions.
func replaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return errors.New("it is not a plain file")
	}
	temporary := filepath.Join(filepath.Dir(path), ".ripple-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	if old != nil {
		_ = file.Chmod(old.Mode() & fs.ModePerm) // Some file systems have no permissions.
	}
	_, err = file.Write(data)
	if err == nil {
		err = file.Sync()
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
