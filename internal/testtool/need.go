// Package testtool finds the outside programs that tests use. A test whose
// tool is missing is skipped by name; under CI=true it fails instead, so that
// continuous integration cannot pass by testing less.
package testtool

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of program, looked up on PATH.
func Need(tb testing.TB, program string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(tb, program)
	}
	return path
}

// Missing ends a test that cannot run without the named tool.
func Missing(tb testing.TB, tool string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("needs %s, which is not installed", tool)
	}
	tb.Skipf("needs %s, which is not installed", tool)
}
