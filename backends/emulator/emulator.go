// Package emulator lets g++ compile CUDA and HIP sources, and runs their kernels on the CPU.
//
// It models blocks, barriers, shared memory, the limits on a launch, and device memory that the host cannot
// touch. It has no warps, streams or concurrency, and says nothing about speed.
package emulator

import (
	_ "embed"
	"regexp"
	"strings"

	"github.com/ripple-hpc/ripple/backends/codegen"
	"github.com/ripple-hpc/ripple/backends/jit"
)

//go:embed emulator.h
var header string

// Recipe returns how g++ builds sources in a dialect.
func Recipe(dialect codegen.Dialect) jit.Recipe {
	// C++ has no <<< >>>. As a product, the kernel meets its launch and its arguments in one operator.
	launch := regexp.MustCompile(`(?s)<<<(.*?)>>>`)
	return jit.Recipe{
		Before: []string{
			"-std=c++17", "-O1", "-fPIC", "-shared", "-pipe", "-ffp-contract=off", "-fno-exceptions", "-Wno-unknown-pragmas",
			"-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", // as a GPU faults on a misaligned access
		},
		After: []string{"-x", "c++"},
		Title: "the emulator's compiler",
		Translate: func(source string) string {
			source = launch.ReplaceAllString(strings.ReplaceAll(source, dialect.Include(), "\n"), " * emulator::Launch($1)")
			return "#define API(name) " + string(dialect) + "##name\n" + header + "#line 1\n" + source
		},
	}
}
