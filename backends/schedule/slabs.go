package schedule

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// slabs gives each thread the same part of the grid in every launch, so a small
// grid stays in its cache. Threads meet only where one needs another's nodes.
func (b *builder) slabs(tile ir.Vec) {
	extent, threads := b.extent(), len(b.threads)
	axis := slices.IndexFunc(extent[:], func(n int) bool { return n >= 8*threads })
	if axis < 0 {
		axis = slices.Index(extent[:], slices.Max(extent[:]))
	}
	slabs := evenCuts(b.Layout.Share.Lo[axis], extent[axis], threads, b.unit(axis))
	since := 0
	for n := range b.stages {
		s := &b.stages[n]
		if slices.ContainsFunc(b.stages[since:n], func(earlier ir.Stage) bool {
			d := ir.Distances(&earlier, s)
			return !d.Empty() && (d.Lo[axis] != 0 || d.Hi[axis] != 1)
		}) {
			b.barrier()
			since = n
		}
		spans := bin(b, n, func(node ir.Vec) int { return slabs.partOf(node[axis]) })
		for thread := range threads {
			if spans != nil {
				b.sites(thread, n, spans[thread])
			} else {
				b.blocks(thread, n, s.Box.Intersect(s.Box.With(axis, slabs[thread], slabs[thread+1])), tile)
			}
		}
	}
}

// blocks walks a box with the slowest axis innermost, so that the planes which a stencil rereads are still near.
func (b *builder) blocks(thread, stage int, box ir.Box, tile ir.Vec) {
	if box.Size() <= tile[0]*tile[1]*tile[2] {
		b.box(thread, stage, box)
		return
	}
	for k := box.Lo[2] & -b.Layout.Line(); k < box.Hi[2]; k += tile[2] {
		for j := box.Lo[1]; j < box.Hi[1]; j += tile[1] {
			for i := box.Lo[0]; i < box.Hi[0]; i += tile[0] {
				corner := ir.Vec{i, j, k}
				b.box(thread, stage, box.Intersect(ir.Box{Lo: corner, Hi: corner.Plus(tile)}))
			}
		}
	}
}
