package solve

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// colouring gives nodes of an axis the same colour only if they are more than two reaches apart, around a period too.
type colouring struct {
	size, reach int
	periodic    bool
}

func (c colouring) of(index int) int {
	width := 2*c.reach + 1
	if whole := c.size / width * width; c.periodic && index >= whole && whole > 0 {
		return width + index - whole
	}
	return index % width
}

func (c colouring) count() int {
	return max(min(c.size, 2*c.reach+1), c.of(c.size-1)+1)
}

// offsets returns, for each node, the offset of the one node of a colour that it reaches, or ir.Far.
func (c colouring) offsets(colour int) []int {
	offsets := slices.Repeat([]int{ir.Far}, c.size)
	for i := range offsets {
		// Around a short period several offsets lead to one node. The nearest takes its entry.
		for n := 2 * c.reach; n >= 0; n-- {
			offset := (n + 1) / 2 * (1 - n%2*2)
			other := i + offset
			if c.periodic {
				other = (other + c.size) % c.size
			}
			if other >= 0 && other < c.size && c.of(other) == colour {
				offsets[i] = offset
			}
		}
	}
	return offsets
}

// entry is one coefficient of a coarse stencil. It gets a value for each node only once two differ.
type entry struct {
	first  float64
	seen   bool
	values []float64
}

// galerkin gives the coarse level the operator R A P. It probes that with the
// nodes of one colour at a time, whose columns do not overlap, so it needs nothing of A but its action.
func (t *gridTransfer) galerkin(reach ir.Vec) {
	fine, coarse := t.fine, t.coarse
	own, taps := coarse.own(), ir.Box{Lo: reach.Negated(), Hi: reach.Plus(ir.Vec{1, 1, 1})}
	// Entries that differ by no more than rounding are the same.
	noise := 16 * fine.epsilon() * fine.bounds().norm
	if fine.pattern != nil {
		coarse.adopt(t.patternEntries(reach, noise), taps, noise)
		return
	}
	var axes [ir.Axes]colouring
	var colours ir.Box
	for a := range axes {
		axes[a] = colouring{coarse.box.Len(a), reach[a], coarse.space.Grid.Periodic[a]}
		colours.Hi[a] = axes[a].count()
	}
	u, v, probe := fine.newVector(), fine.newVector(), coarse.newVector()
	defer fine.recycle(u, v)
	defer coarse.recycle(probe)
	entries, values := make([]entry, taps.Size()), make([]float64, own.Size())
	for n := range colours.Size() {
		var offsets [ir.Axes][]int
		for a, colour := range colours.Node(n) {
			offsets[a] = axes[a].offsets(colour)
		}
		clear(values)
		eachReached(own, offsets, taps, func(row, tap int) { values[row] = ir.Truth(2*tap+1 == len(entries)) })
		coarse.write(probe, values)
		fine.update(set(u))
		t.prolong(probe, u)
		fine.update(set(v, opOf(u)))
		t.restrict(v, probe)
		values = coarse.read(probe, values)
		eachReached(own, offsets, taps, func(row, tap int) { entries[tap].put(row, values, noise) })
	}
	coarse.adopt(entries, taps, noise)
}

// eachReached visits the nodes of a box that reach a node of the colour, with the tap by which they do.
func eachReached(box ir.Box, offsets [ir.Axes][]int, taps ir.Box, visit func(row, tap int)) {
	row := 0
	for _, i := range offsets[0][box.Lo[0]:box.Hi[0]] {
		for _, j := range offsets[1][box.Lo[1]:box.Hi[1]] {
			middle := taps.Place(ir.Vec{i, j, 0})
			for _, k := range offsets[2][box.Lo[2]:box.Hi[2]] {
				if max(i, j, k) != ir.Far {
					visit(row, middle+k)
				}
				row++
			}
		}
	}
}

// patternEntries spares the probes where the fine stencil is a pattern, and leaves the coarse level its own.
func (t *gridTransfer) patternEntries(reach ir.Vec, noise float64) (entries []entry) {
	p := t.fine.pattern
	var axes [ir.Axes]halving
	for a := range axes {
		axes[a] = halving{t.parents[a], t.coarse.box.Len(a), reach[a], t.coarse.space.Grid.Periodic[a]}
		p = p.coarsened(a, axes[a])
	}
	for tap := range p.taps.Size() {
		entries = append(entries, p.entry(tap, axes, t.coarse.own(), noise))
	}
	t.coarse.pattern = p
	return entries
}

func (e *entry) put(row int, values []float64, noise float64) {
	switch x := values[row]; {
	case e.values != nil:
		e.values[row] = x
	case !e.seen:
		e.first, e.seen = x, true
	case math.Abs(x-e.first) > noise:
		e.values = slices.Repeat([]float64{e.first}, len(values))
		e.values[row] = x
	}
}

// adopt makes the entries the level's stencil. One that is the same on all ranks is a scalar, and costs no memory traffic.
func (l *level) adopt(entries []entry, taps ir.Box, noise float64) {
	var extremes []float64
	for _, e := range entries {
		switch {
		case e.values != nil:
			extremes = append(extremes, math.Inf(1), math.Inf(1))
		case e.seen:
			extremes = append(extremes, e.first, -e.first)
		default:
			extremes = append(extremes, math.Inf(-1), math.Inf(-1))
		}
	}
	extremes = l.fold(ir.Max, extremes...)
	for n, e := range entries {
		most, least := extremes[2*n], -extremes[2*n+1]
		code := ir.Instr{Op: ir.Load, Ref: len(l.inputs)}
		switch {
		case least > most || max(most, -least) <= noise:
			continue
		case most-least <= noise:
			code = l.constant(most, noise)
		default:
			if e.values == nil {
				e.values = slices.Repeat([]float64{e.first}, l.own().Size())
			}
			l.clearBeyond(taps.Node(n), e.values)
			l.inputs = append(l.inputs, l.newVector())
			l.write(l.inputs[code.Ref], e.values)
		}
		l.stencil.Terms = append(l.stencil.Terms, ir.Term{Offset: taps.Node(n), Matrix: ir.NoMatrix, Coefficient: len(l.stencil.Code)})
		l.stencil.Code = append(l.stencil.Code, code)
	}
}

// clearBeyond zeroes a coefficient where its tap leads out of the grid. It multiplies nothing there, but would widen the smoother's bounds.
func (l *level) clearBeyond(offset ir.Vec, values []float64) {
	for a, periodic := range l.space.Grid.Periodic {
		if periodic {
			offset[a] = 0
		}
	}
	own := l.own()
	for _, beyond := range own.Minus(l.box.Moved(offset.Negated())) {
		for node := range beyond.Rows() {
			clear(values[own.Place(node):][:beyond.Len(ir.Last)])
		}
	}
}

func (l *level) constant(value, noise float64) ir.Instr {
	known := l.scalars[ir.FixedScalars:]
	i := slices.IndexFunc(known, func(x float64) bool { return math.Abs(x-value) <= noise })
	if i < 0 {
		i, l.scalars = len(known), append(l.scalars, value)
	}
	return ir.Instr{Op: ir.Scalar, Ref: ir.FixedScalars + i}
}
