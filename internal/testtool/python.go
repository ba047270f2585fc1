package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the repository's root folder.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("the test runs outside the repository")
	return ""
}

// NeedPython returns a Python that can import the modules: the one that `make test` installs, or the one on PATH.
func NeedPython(tb testing.TB, modules ...string) string {
	tb.Helper()
	names := strings.Join(modules, ", ")
	for _, python := range []string{filepath.Join(Root(tb), ".tools", "jupyter", "bin", "python"), "python3"} {
		if exec.Command(python, "-c", "import "+names).Run() == nil {
			return python
		}
	}
	Missing(tb, "Python with "+names)
	return ""
}
