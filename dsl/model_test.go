package dsl_test

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/dsl/sym"
)

// The model is the language's rules written out node by node, with no halos,
// no shared storage and no lowering. It judges the pipeline that all back ends share.

type index [3]int

type modelGrid struct {
	dims     int
	shape    index
	h        [3]float64
	periodic [3]bool
	order    int
	t, dt    float64
	step     int
}

func (g *modelGrid) size() int { return g.shape[0] * g.shape[1] * g.shape[2] }

func (g *modelGrid) flat(i index) int { return (i[0]*g.shape[1]+i[1])*g.shape[2] + i[2] }

func (g *modelGrid) each(visit func(index)) {
	for n := range g.size() {
		visit(index{n / g.shape[2] / g.shape[1], n / g.shape[2] % g.shape[1], n % g.shape[2]})
	}
}

func wrap(i, n int) int { return (i%n + n) % n }

// coordinate takes a position in half cells, as all of the model does.
func (g *modelGrid) coordinate(axis int, p index) float64 {
	if g.periodic[axis] {
		p[axis] = wrap(p[axis], 2*g.shape[axis])
	}
	return float64(p[axis]) / 2 * g.h[axis]
}

type value func(p index) float64

type modelCondition struct {
	axis, side int
	neumann    bool
	given      func(p index, t float64) float64
}

type modelField struct {
	*modelGrid
	timeOrder  int
	stagger    index
	levels     map[int][]float64
	conditions []modelCondition
	advanced   bool
}

func (f *modelField) position(i index) index {
	return index{2*i[0] + f.stagger[0], 2*i[1] + f.stagger[1], 2*i[2] + f.stagger[2]}
}

func (f *modelField) condition(axis, side int) *modelCondition {
	if i := slices.IndexFunc(f.conditions, func(c modelCondition) bool { return c.axis == axis && c.side == side }); i >= 0 {
		return &f.conditions[i]
	}
	return nil
}

func (f *modelField) timeOf(level int) float64 {
	if f.timeOrder > 0 && !f.advanced {
		return 0
	}
	return max(0, f.t+float64(level)*f.dt)
}

// outside returns the side of the grid that an index is beyond, or -1.
func (g *modelGrid) outside(axis, i int) int {
	switch {
	case g.periodic[axis] || i >= 0 && i < g.shape[axis]:
		return -1
	case i < 0:
		return 0
	}
	return 1
}

func (f *modelField) read(level int, i index) float64 {
	for a := range f.dims {
		if side := f.outside(a, i[a]); side >= 0 && f.condition(a, side) == nil {
			return 0
		}
	}
	for a := f.dims - 1; a >= 0; a-- {
		if side := f.outside(a, i[a]); side >= 0 {
			return f.reflect(level, i, f.condition(a, side))
		}
		i[a] = wrap(i[a], f.shape[a])
	}
	if level == 1 && !f.advanced {
		level = 0
	}
	return f.levels[level][f.flat(i)]
}

func (f *modelField) reflect(level int, i index, c *modelCondition) float64 {
	a, p := c.axis, f.position(i)
	face := 2 * c.side * (f.shape[a] - 1)
	halves := math.Abs(float64(p[a] - face))
	i[a] = (2*face - p[a] - f.stagger[a]) / 2
	p[a] = face
	given := c.given(p, f.timeOf(level))
	switch {
	case c.neumann:
		return f.read(level, i) + halves*f.h[a]*given
	case halves == 0:
		return given
	}
	return 2*given - f.read(level, i)
}

func (f *modelField) hold(level int) {
	for _, stagger := range []int{1, 0} {
		for _, c := range f.conditions {
			if f.stagger[c.axis] != stagger || stagger == 1 && c.side == 0 || stagger == 0 && c.neumann {
				continue
			}
			f.each(func(i index) {
				if i[c.axis] == c.side*(f.shape[c.axis]-1) {
					f.levels[level][f.flat(i)] = f.reflect(level, i, &c)
				}
			})
		}
	}
}

func (f *modelField) at(level int) value {
	var mean func(p index, axis int, i index) float64
	mean = func(p index, axis int, i index) float64 {
		if axis == f.dims {
			return f.read(level, i)
		}
		halves := p[axis] - f.stagger[axis]
		if i[axis] = halves >> 1; halves&1 == 0 {
			return mean(p, axis+1, i)
		}
		total := 0.0
		for _, n := range []int{halves >> 1, halves>>1 + 1} {
			for side := f.outside(axis, n); side >= 0 && f.condition(axis, side) == nil; side = f.outside(axis, n) {
				if n = 2*side*(f.shape[axis]-1) - f.stagger[axis] - n; f.shape[axis] == 1 {
					n = 0
				}
			}
			i[axis] = n
			total += mean(p, axis+1, i) / 2
		}
		return total
	}
	return func(p index) float64 { return mean(p, 0, index{}) }
}

// difference differentiates something that lies where home does, or on half points if home is nil.
func (g *modelGrid) difference(v value, home *modelField, axis int, s sym.Stencil) value {
	var offsets [2][]int
	var weights [2][]float64
	for half := range 2 {
		for _, tap := range s.Taps(half == 1) {
			w, _ := tap.Weight.Float64()
			offsets[half], weights[half] = append(offsets[half], tap.Offset), append(weights[half], w/math.Pow(g.h[axis], float64(s.Degree)))
		}
	}
	return func(p index) (total float64) {
		half := 1
		if home != nil {
			half = (p[axis] - home.stagger[axis]) & 1
		}
		for n, offset := range offsets[half] {
			q := p
			q[axis] += offset
			total += weights[half][n] * v(q)
		}
		return total
	}
}

// diffusion is Div(k*Grad(u)).
func (f *modelField) diffusion(coefficient *modelField, k value, level int) value {
	s := sym.Stencil{Degree: 1, Order: f.order}
	var terms []value
	for a := range f.dims {
		gradient := f.difference(f.at(level), f, a, s)
		var flux value
		flux = func(p index) float64 {
			for side := range 2 {
				q, outward := p, 2*side-1
				q[a] = 2 * side * (f.shape[a] - 1)
				switch c := f.condition(a, side); {
				case c == nil || (p[a]-q[a])*outward <= 0:
				case c.neumann:
					p[a] = 2*q[a] - p[a]
					return 2*k(q)*float64(outward)*c.given(q, f.timeOf(level)) - flux(p)
				case coefficient.stagger[a] == p[a]&1 && coefficient.condition(a, side) == nil:
					p[a] = 2*q[a] - p[a]
					return flux(p)
				}
			}
			return k(p) * gradient(p)
		}
		terms = append(terms, f.difference(flux, nil, a, s))
	}
	return func(p index) (total float64) {
		for _, term := range terms {
			total += term(p)
		}
		return total
	}
}

func (f *modelField) assign(level int, lo, hi index, v value) {
	next := slices.Clone(f.levels[level])
	f.each(func(i index) {
		if i[0] >= lo[0] && i[0] < hi[0] && i[1] >= lo[1] && i[1] < hi[1] && i[2] >= lo[2] && i[2] < hi[2] {
			next[f.flat(i)] = v(f.position(i))
		}
	})
	f.levels[level] = next
	f.hold(level)
}

// around visits the nodes around a point, with their weights.
func (f *modelField) around(point []float64, ghosts bool, visit func(index, float64)) {
	for corner := range 1 << f.dims {
		i, weight := index{}, 1.0
		for a := range f.dims {
			at := point[a]/f.h[a] - float64(f.stagger[a])/2
			if !f.periodic[a] && (!ghosts || f.condition(a, 0) == nil) {
				at = max(at, 0)
			}
			i[a] = int(math.Floor(at)) + corner>>a&1
			weight *= 1 - math.Abs(at-float64(i[a]))
			if f.periodic[a] {
				i[a] = wrap(i[a], f.shape[a])
			}
		}
		if weight > 1e-13 {
			visit(i, weight)
		}
	}
}

func (f *modelField) inject(level int, points [][]float64, v func(p index, point int) float64) {
	next := slices.Clone(f.levels[level])
	for n, point := range points {
		f.around(point, false, func(i index, weight float64) { next[f.flat(i)] += weight * v(f.position(i), n) })
	}
	f.levels[level] = next
	f.hold(level)
}

func (f *modelField) beginStep() {
	f.levels[1] = slices.Clone(f.levels[0])
	if f.timeOrder == 0 {
		f.hold(0)
	}
}

func (f *modelField) endStep() {
	if f.advanced {
		f.levels[-1], f.levels[0] = f.levels[0], f.levels[1]
	}
}
