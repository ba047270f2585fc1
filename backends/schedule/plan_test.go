package schedule

import (
	"testing"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// BenchmarkPlan times what a large grid's first pass waits for.
func BenchmarkPlan(b *testing.B) {
	w := diffusion(ir.Vec{512, 512, 512}, 1)
	w.Body = []Launch{{Core: 1, Interior: ir.Everywhere(), Unit: ir.Vec{2, 1, 8}}}
	tiling := w.Guess(Machine{Threads: 2, Private: 512 << 10, Shared: 32 << 20})
	pass := w.Program.Unroll(false, tiling.Depth)
	for b.Loop() {
		w.Plan(pass, tiling, 2)
	}
}
