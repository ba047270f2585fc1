package viz

import (
	"errors"

	"github.com/ripple-hpc/ripple/internal/atomicfile"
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
	if err := atomicfile.Write(path, data); err != nil {
		// The innermost error is the cause. The others name the temporary file.
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		fail("cannot save %q: %v; name a file in a folder that exists, has room and can be written", path, err)
	}
}
