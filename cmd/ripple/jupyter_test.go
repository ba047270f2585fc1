package main

import (
	"path/filepath"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

// TestJupyter drives the installed kernel with Jupyter's own client and conformance tests.
func TestJupyter(t *testing.T) {
	t.Parallel()
	python := testtool.NeedPython(t, "jupyter_client", "jupyter_kernel_test")
	h := newHome(t)
	h.ripple("install").want(0, ``, `^$`)
	tests := filepath.Join(testtool.Root(t), "cmd", "ripple", "testdata", "drive_kernel.py")
	// A skip would end the report in "OK (skipped=1)".
	h.run(h.command(python, tests)).want(0, ``, `\nOK\n$`)
}
