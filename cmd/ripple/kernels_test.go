package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

// TestHandWrittenKernels runs scripts that state, in order, patterns for their output ("// out") and their errors ("// err").
func TestHandWrittenKernels(t *testing.T) {
	for name, backend := range map[string]string{"c": "omptarget", "devices": "omptarget", "ranks": "cuda"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testtool.Need(t, "gcc")
			needCompiler(t, device.Settings{Kind: device.Emulator}, backend)
			if name == "ranks" {
				testtool.Need(t, "mpiexec")
			}
			h := newHome(t).with("RIPPLE_DEVICE=emulator", "RIPPLE_BACKEND=go")
			script, err := os.ReadFile(filepath.Join(testtool.Root(t), "cmd", "ripple", "testdata", "kernels", name+".rpl"))
			h.check(err)
			h.write("k.rpl", string(script))
			patterns := map[string][]string{}
			for _, m := range regexp.MustCompile(`(?m)^// (out|err) (.*)`).FindAllStringSubmatch(string(script), -1) {
				patterns[m[1]] = append(patterns[m[1]], m[2])
			}
			r := h.ripple("run", "--keep-going", "k.rpl")
			r.want(1, "^"+strings.Join(patterns["out"], "\n")+"\n$", strings.Join(patterns["err"], ".*"))
			if failures := regexp.MustCompile(`(?m)^k\.rpl:`).FindAllString(r.stderr, -1); len(failures) != len(patterns["err"]) {
				t.Errorf("%d cells failed, want %d:\n%s", len(failures), len(patterns["err"]), r.stderr)
			}
		})
	}
}
