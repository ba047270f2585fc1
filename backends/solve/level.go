package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

// nodesForRank is the least that is worth a rank on a coarse level. Smaller levels are gathered onto fewer ranks.
const nodesForRank = 4096

// vector is a buffer of a level. It is zero outside the level's box.
type vector = engine.ID

// level is an operator and the vectors that it acts on: the problem itself, or a coarser form of it.
type level struct {
	*Engine
	space  engine.Space
	domain domain.Domain
	box    ir.Box

	// A stencil has its coefficients as code, which loads inputs and reads scalars.
	stencil ir.Linear
	inputs  []engine.ID
	scalars []float64
	halved  [ir.Axes][2]bool
	pattern *pattern // the stencil again, if multigrid has found it to be one

	// A matrix keeps its diagonal, and its latest product in case that is wanted again.
	matrix          *matrix
	diagonal, image vector
	imageOf         int       // the stamp of what was multiplied
	centres         []float64 // the diagonal again, on the host
	limits          bounds
	leastRow        float64 // the least sum of a row's sizes

	deferred []assignment
	routines map[string]*routine
	owned    []engine.ID
	idle     []vector
}

func (e *Engine) newLevel(space engine.Space, box ir.Box) *level {
	return &level{Engine: e, space: space, domain: space.Domain(e.Comm().Size()), box: box, routines: map[string]*routine{}, scalars: make([]float64, ir.FixedScalars)}
}

func (e *Engine) newCoarseLevel(g ir.Grid, halo ir.Vec) *level {
	return e.newLevel(engine.Space{ID: e.newID(), Grid: g, Halo: halo, Ranks: max(1, g.Box().Size()/nodesForRank)}, g.Box())
}

func (l *level) release() {
	l.free(l.owned...)
	l.owned, l.idle = nil, nil
}

// own returns the nodes of the box that this rank has.
func (l *level) own() ir.Box { return l.ownOf(l.Comm().Rank()) }

func (l *level) ownOf(rank int) ir.Box {
	if box := l.box.Intersect(l.domain.Share(rank)); !box.Empty() {
		return box
	}
	return ir.Box{}
}

// epsilon returns the spacing of the level's numbers near 1.
func (l *level) epsilon() float64 {
	if l.space.Grid.Single {
		return 0x1p-23
	}
	return 0x1p-52
}

// newVector returns a vector with any finite values in it.
func (l *level) newVector() vector {
	if last := len(l.idle) - 1; last >= 0 {
		v := l.idle[last]
		l.idle = l.idle[:last]
		return v
	}
	v := l.newID()
	l.owned = append(l.owned, v)
	problem := l.Engine.Engine.Handle(l.ctx, &engine.Request{Allocate: &engine.Allocate{Space: l.space, Buffers: []engine.ID{v}}}).Err
	if l.fold(ir.Max, ir.Truth(problem != ""))[0] != 0 {
		must(errors.New("the solver's vectors do not fit: " + cmp.Or(problem, "a rank has no room") + "; use a smaller Restart, a smaller problem or more machines"))
	}
	return v
}

func (l *level) recycle(vectors ...vector) { l.idle = append(l.idle, vectors...) }

// read returns this rank's values of a vector, in the order of own.
func (l *level) read(v vector, into []float64) []float64 {
	into = append(into[:0], make([]float64, l.own().Size())...)
	copyBox(l.Host(v, false), l.own(), into, fromVector)
	return into
}

func (l *level) write(v vector, values []float64) {
	copyBox(l.Host(v, true), l.own(), values, toVector)
}

type direction int

const (
	fromVector direction = iota
	toVector
	addToVector
	clearVector
)

// copyBox moves the nodes of a box between a vector and a list.
func copyBox(v engine.View, box ir.Box, list []float64, d direction) {
	if v.Single {
		copyRows[float32](v, box, list, d)
	} else {
		copyRows[float64](v, box, list, d)
	}
}

func copyRows[T float32 | float64](v engine.View, box ir.Box, list []float64, d direction) {
	width := box.Len(ir.Last)
	for first := 0; first < box.Size(); first += width {
		switch row := engine.Row[T](v, box.Node(first), width); d {
		case fromVector:
			engine.Convert(list[first:], row)
		case toVector:
			engine.Convert(row, list[first:][:width])
		case addToVector:
			for k, x := range list[first:][:width] {
				row[k] += T(x)
			}
		case clearVector:
			clear(row)
		}
	}
}

// useMatrix makes a matrix the level's operator.
func (l *level) useMatrix(m *matrix) {
	if l.diagonal == 0 {
		l.diagonal, l.image = l.newVector(), l.newVector()
	}
	l.matrix, l.imageOf, l.centres = m, 0, m.Diagonal(m.firstRow(), l.Threads())
	l.write(l.diagonal, l.centres)
	norm, radius, least, most := 0.0, 0.0, math.Inf(1), math.Inf(-1)
	leastRow := math.Inf(1)
	for i, size := range m.RowSizes(l.Threads()) {
		d := l.centres[i]
		norm, radius, least, most = max(norm, size), max(radius, size/math.Abs(d)), min(least, d), max(most, d)
		leastRow = min(leastRow, size)
	}
	all := l.fold(ir.Max, norm, radius, -least, most, -leastRow)
	l.limits, l.leastRow = bounds{all[0], all[1], -all[2], all[3]}, -all[4]
}

// product returns the matrix times a vector.
func (l *level) product(v vector) vector {
	if l.imageOf != l.Stamp(v) {
		l.matrix.multiply(v, l.image, false)
		l.imageOf = l.Stamp(v)
	}
	return l.image
}

// taps returns this rank's values of each of the stencil's coefficients.
func (l *level) taps() []sparse.Tap {
	taps := make([]sparse.Tap, len(l.stencil.Terms))
	for i, t := range l.stencil.Terms {
		taps[i].Offset = t.Offset
		coefficient := func(b *builder) int { return b.Apply(ir.Mul, b.weight(), b.coefficient(i)) }
		name := fmt.Sprint("coefficient ", i)
		if l.uniform(coefficient) {
			taps[i].Values = []float64{l.over(ir.Max, name, coefficient)}
			continue
		}
		v := l.newVector()
		l.launch(name, []vector{v}, nil, func(b *builder) { b.set(0, coefficient(b)) })
		taps[i].Values = l.read(v, nil)
		l.recycle(v)
	}
	return taps
}

// block returns the operator's entries among this rank's own nodes.
func (l *level) block() *sparse.CSR {
	if l.matrix == nil {
		return sparse.FromStencil(l.space.Grid, l.own(), l.own(), l.taps(), l.Threads())
	}
	first, end := l.matrix.ownColumns()
	return l.matrix.Block(first, end, l.Threads())
}

// bounds is what the rows of an operator say about it.
type bounds struct {
	norm        float64 // the largest sum of a row's sizes
	radius      float64 // the largest such sum over its diagonal, which bounds the eigenvalues of D⁻¹A
	least, most float64 // on the diagonal
}

func (l *level) bounds() bounds {
	if l.matrix != nil {
		return l.limits
	}
	return bounds{
		l.over(ir.Max, "norm", (*builder).rowSize),
		l.over(ir.Max, "radius", func(b *builder) int { return b.Apply(ir.Quo, b.rowSize(), b.Apply(ir.Abs, b.centre())) }),
		-l.over(ir.Max, "least", func(b *builder) int { return b.Apply(ir.Neg, b.centre()) }),
		l.over(ir.Max, "most", (*builder).centre),
	}
}

// oneSign reports whether the diagonal has no zero, and no change of sign.
func (b bounds) oneSign() bool { return b.least > 0 || b.most < 0 }
