package schedule

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// slabs gives each thread the same part of the grid in every launch, so a small
// grid stays in its cache. Threads meet only where one needs another's nodes.
func (b *builder) slabs(tile ir.Vec) {
	shape, threads := b.Layout.Shape, len(b.threads)
	axis := slices.IndexFunc(shape[:], func(n int) bool { return n >= 8*threads })
	if axis < 0 {
		axis = slices.Index(shape[:], slices.Max(shape[:]))
	}
	shares := evenCuts(0, shape[axis], threads, b.unit(axis))
	since := 0
	for n := range b.Launches {
		l := &b.Launches[n]
		if slices.ContainsFunc(b.Launches[since:n], func(earlier Launch) bool {
			d := distances(&earlier, l, func(x, y int) bool { return x == y })
			return !d.Empty() && (d.Lo[axis] != 0 || d.Hi[axis] != 1)
		}) {
			b.barrier()
			since = n
		}
		spans := bin(l.Sites, func(node ir.Vec) int { return shares.partOf(node[axis]) })
		for thread := range threads {
			if l.Sites != nil {
				b.sites(thread, n, 0, spans[thread])
			} else {
				b.blocks(thread, n, l.Box.Intersect(l.Box.With(axis, shares[thread], shares[thread+1])), tile)
			}
		}
	}
}

// blocks walks a box with the slowest axis innermost, so that the planes which a stencil rereads are still near.
func (b *builder) blocks(thread, launch int, box ir.Box, tile ir.Vec) {
	if box.Size() <= tile[0]*tile[1]*tile[2] {
		b.box(thread, launch, 0, box)
		return
	}
	for k := box.Lo[2] & -b.Layout.Line(); k < box.Hi[2]; k += tile[2] {
		for j := box.Lo[1]; j < box.Hi[1]; j += tile[1] {
			for i := box.Lo[0]; i < box.Hi[0]; i += tile[0] {
				corner := ir.Vec{i, j, k}
				b.box(thread, launch, 0, box.Intersect(ir.Box{Lo: corner, Hi: corner.Plus(tile)}))
			}
		}
	}
}
