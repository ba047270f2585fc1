package solve

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// This file deals with rows of very different sizes. A residual's norm sees only the large ones.

// findContrast returns the size of the largest row over that of the least, or 1 if that is zero.
func (s *solver) findContrast() float64 {
	l := s.fine
	least := l.leastRow
	if l.matrix == nil {
		least = -l.over(ir.Max, "least row", func(b *builder) int { return b.Apply(ir.Neg, b.rowSize()) })
	}
	if least == 0 {
		return 1
	}
	return s.norm / least
}

// lopsided reports whether the small rows are lost beside the large ones, in a stencil that has no symmetry
// to keep. That comes of mixing units, as when some nodes have a value and the others a derivative.
func (s *solver) lopsided() bool {
	o, most := s.system.Options, min(1/defaultTol, 0.1/s.fine.epsilon())
	if !s.oneSign() { // which leaves no preconditioner to make up for it
		most = 1 / weakestRow
	}
	const fairDiagonal = 100 // beyond it, the diagonal is no measure of its row
	return o.Tol == 0 && !o.Fixed && s.fine.matrix == nil && !s.symmetric() && s.contrast > most && s.radius < fairDiagonal
}

// overDiagonal returns a stencil with each row divided by its diagonal entry.
func overDiagonal(stencil ir.Linear) ir.Linear {
	centre := slices.IndexFunc(stencil.Terms, func(t ir.Term) bool { return t.Offset == ir.Vec{} })
	if centre < 0 {
		return stencil
	}
	g, known := ir.NewGraph(), map[int]int{}
	value := func(v int) int { return g.Import(stencil.Code, v, known, func(slot int) int { return slot }) }
	var stores []ir.Store
	divide := func(v int) {
		stores = append(stores, ir.Store{Value: g.Apply(ir.Quo, value(v), value(stencil.Terms[centre].Coefficient))})
	}
	for _, t := range stencil.Terms {
		divide(t.Coefficient)
	}
	if stencil.HasSum {
		divide(stencil.Sum)
	}
	k := g.Kernel(ir.Kernel{Stores: stores})
	stencil.Code, stencil.Terms, stencil.Sum = k.Code, slices.Clone(stencil.Terms), k.Stores[len(stores)-1].Value
	for i := range stencil.Terms {
		stencil.Terms[i].Coefficient = k.Stores[i].Value
	}
	return stencil
}
