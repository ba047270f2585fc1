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

// NeedPython returns a Python that can import the modules: the one that `make test` installs, the one on PATH,
// or the system's.
func NeedPython(tb testing.TB, modules ...string) string {
	tb.Helper()
	names := strings.Join(modules, ", ")
	own := filepath.Join(Root(tb), ".tools", "jupyter", "bin", "python")
	for _, python := range []string{own, "python3", "/usr/bin/python3"} {
		if exec.Command(python, "-c", "import "+names).Run() == nil {
			return python
		}
	}
	Missing(tb, "Python with "+names)
	return ""
}
