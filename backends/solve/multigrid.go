package solve

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

const (
	// directBelow is the size from which a level is inverted rather than coarsened.
	directBelow    = 65
	smootherDegree = 2
)

// transfer moves vectors between a level and the next coarser one. Restricting is the transpose of prolonging.
type transfer interface {
	restrict(fine, coarse vector)
	// prolong adds to the fine vector.
	prolong(coarse, fine vector)
}

// coarsening is a level's way down.
type coarsening struct {
	transfer
	coarse    *level  // nil if there is none
	low, high float64 // the eigenvalues of D⁻¹A that are left to the smoother
}

// rung is a level of a V-cycle.
type rung struct {
	*smoother
	coarsening
	coarseB vector
}

type multigrid struct {
	rungs  []rung
	bottom preconditioner
	made   []*level
}

// multigrid builds a V-cycle with Galerkin coarse operators, which follow any
// coefficients and conditions. Grids are coarsened by their geometry, and matrices by their entries.
func (s *solver) multigrid() preconditioner {
	m := &multigrid{}
	l, coarsen := s.fine, newAggregation(s.asymmetry).coarsen
	// A failure must not leave half a hierarchy behind.
	s.inverse.release = m.release
	if l.matrix == nil {
		if s.system.Compact != nil {
			l = s.newLevel(l.space, l.box)
			l.stencil, l.halved, l.inputs, l.scalars = *s.system.Compact, s.fine.halved, slices.Clone(s.fine.inputs), s.fine.scalars
			if m.made = append(m.made, l); s.fine != s.given {
				l.stencil = overDiagonal(l.stencil)
			}
		}
		coarsen = newGeometry(l, s.system).coarsen
	}
	for l != nil && l.box.Size() >= directBelow {
		c := coarsen(l)
		r := rung{smoother: l.newSmoother(smootherDegree, c.low, c.high), coarsening: c}
		if l = c.coarse; l != nil {
			m.made, r.coarseB = append(m.made, l), l.newVector()
		}
		m.rungs = append(m.rungs, r)
	}
	if l != nil {
		m.bottom = l.direct()
	}
	return preconditioner{func(r vector) term {
		x := m.cycle(0, r)
		if len(m.rungs) > 0 && m.rungs[0].level != s.fine {
			m.rungs[0].update()
		}
		return of(x)
	}, m.release}
}

func (m *multigrid) release() {
	if len(m.rungs) > 0 {
		m.rungs[0].release()
	} else if m.bottom.release != nil {
		m.bottom.release()
	}
	for _, l := range m.made {
		l.release()
	}
}

func (m *multigrid) cycle(depth int, b vector) vector {
	if depth == len(m.rungs) {
		return m.bottom.apply(b).v
	}
	r := m.rungs[depth]
	x := r.fromZero(b)
	if r.coarse != nil {
		r.update(set(r.spare, of(b), opOf(x).times(-1)))
		r.restrict(r.spare, r.coarseB)
		correction := m.cycle(depth+1, r.coarseB)
		r.coarse.update()
		r.prolong(correction, x)
	}
	return r.improve(b, r.steps)
}

// direct inverts a small level, on every rank.
func (l *level) direct() preconditioner {
	var rows *sparse.CSR
	if l.matrix != nil {
		rows = l.matrix.CSR
	} else {
		rows = sparse.FromStencil(l.space.Grid, l.own(), l.box, l.taps(), 1)
	}
	var own []int32
	var entries sparse.Entries
	for i := range rows.Rows() {
		own = append(own, int32(l.box.Place(l.own().Node(i))))
		columns, values := rows.Row(i)
		entries.Rows = append(entries.Rows, slices.Repeat(own[i:], len(columns))...)
		entries.Columns, entries.Values = append(entries.Columns, columns...), append(entries.Values, values...)
	}
	n, order := l.box.Size(), share(l.Engine, own)
	entries = sparse.Entries{Rows: share(l.Engine, entries.Rows), Columns: share(l.Engine, entries.Columns), Values: share(l.Engine, entries.Values)}
	// Rounding on the way down leaves a singular operator's least value well above ε.
	inverse := sparse.FromEntries(n, n, 1, entries).PseudoInverse(max(1e-11, 30*l.epsilon()))
	b, x := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	return l.onHost(func(values []float64) {
		for i, value := range share(l.Engine, values) {
			b.SetVec(int(order[i]), value)
		}
		x.MulVec(inverse, b)
		for i, row := range own {
			values[i] = x.AtVec(int(row))
		}
	})
}

// largestEigenvalue estimates that of D⁻¹A from above, by a few steps of the power method, within what the rows allow.
func (l *level) largestEigenvalue() float64 {
	const steps, margin = 8, 1.2
	u, v := l.newVector(), l.newVector()
	defer l.recycle(u, v)
	size, growth := l.norm(of(u), set(u, term{1, 0, random})), 0.0
	for range steps {
		growth = l.norm(of(v), set(v, opOf(u).with(divided).times(1/size)))
		u, v, size = v, u, growth
	}
	return ir.Min.Combine(l.bounds().radius, margin*growth)
}
