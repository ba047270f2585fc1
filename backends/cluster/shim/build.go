package shim

import (
	"context"
	_ "embed" // for the C sources
	"errors"
	"fmt"

	"github.com/ripple-hpc/ripple/backends/jit"
)

var (
	//go:embed shim.h
	shimSource string
	//go:embed loopback.h
	loopbackSource string
)

// Build compiles the shim with an MPI's own compiler, unless the cache has it, and returns its key.
func Build(ctx context.Context, cache *jit.Cache, mpicc []string) (string, error) {
	return build(ctx, cache, mpicc, shimSource)
}

// BuildLoopback compiles a library which, when it is preloaded, keeps a program from listening beyond this machine.
func BuildLoopback(ctx context.Context, cache *jit.Cache, mpicc []string) (string, error) {
	return build(ctx, cache, mpicc, loopbackSource)
}

func build(ctx context.Context, cache *jit.Cache, mpicc []string, source string) (string, error) {
	key, err := cache.Build(ctx, jit.Portable(mpicc), "the MPI shim", source)
	if failed, ok := errors.AsType[*jit.CompileError](err); ok {
		return "", fmt.Errorf("%s cannot build the MPI shim (%w); install gcc and MPI's headers (libopenmpi-dev or libmpich-dev), "+
			"or name another compiler in RIPPLE_MPICC\n%s", mpicc[0], failed.Err, failed.Output)
	}
	return key, err
}
