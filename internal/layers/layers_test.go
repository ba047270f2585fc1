// Package layers tests the shape of the repository.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

const module = "github.com/ripple-hpc/ripple/"

// layer returns a path's place in the order of imports, counted from the top.
func layer(path string) int {
	top, _, _ := strings.Cut(path, "/")
	return slices.Index([]string{"bench", "cmd", "notebooks", "kernel", "session", "viz", "dsl", "backends", "internal"}, top)
}

func TestImportsRunDownward(t *testing.T) {
	repository := os.DirFS(testtool.Root(t))
	checked := 0
	err := fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") {
			return nil
		}
		source, err := fs.ReadFile(repository, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			switch {
			case imported == "C":
				t.Errorf("%s uses cgo", path)
			case !ours:
			case layer(imported) < 0:
				t.Errorf("%s imports %s, which is in no layer", path, imported)
			case layer(imported) < layer(path):
				t.Errorf("%s imports %s, which is above it", path, imported)
			case strings.HasPrefix(path, "backends/ir/") && !strings.HasPrefix(imported, "backends/ir") &&
				!strings.HasSuffix(path, "_test.go"):
				t.Errorf("%s imports %s, but the IR must depend on nothing of ours", path, imported)
			default:
				checked++
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
