package solve

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

// gridTransfer interpolates along each axis in turn. A rank works between its fine
// nodes and a window on the coarse grid, and trades that window with the ranks that own it.
type gridTransfer struct {
	fine, coarse     *level
	parents          [ir.Axes][]parent // by index within the fine box
	children         [ir.Last][][]child
	window           ir.Box
	along            []parent        // of one of this rank's rows, counted within the window
	even, pairs      int             // their evenRun
	values           []float64       // of the window
	mine, theirs     [][]ir.Part     // by rank: its nodes in this window, and this rank's in its
	ofMine, ofTheirs [][]float64     // their values
	up, down         *engine.Factors // once a device has needed them
}

type child struct {
	index  int
	weight float64
}

func (t *gridTransfer) windowOf(rank int) (window ir.Box) {
	own := t.fine.ownOf(rank)
	for a := 0; a < ir.Axes && !own.Empty(); a++ {
		first, last := t.parent(a, own.Lo[a]), t.parent(a, own.Hi[a]-1)
		window = window.With(a, first.first, last.first+2)
	}
	return window
}

func (t *gridTransfer) parent(axis, index int) parent {
	return t.parents[axis][index-t.fine.box.Lo[axis]]
}

// overlap returns the parts of a window that a rank owns. Around a periodic axis, the window's end is the start again.
func (t *gridTransfer) overlap(window ir.Box, rank int) (parts []ir.Part) {
	g, turns := t.coarse.space.Grid, ir.Cell(ir.Vec{})
	for a, periodic := range g.Periodic {
		turns.Hi[a] += int(ir.Truth(periodic))
	}
	for n := range turns.Size() {
		shift := turns.Node(n)
		for a := range shift {
			shift[a] *= g.Shape[a]
		}
		if box := t.coarse.ownOf(rank).Intersect(window.Moved(shift.Negated())); !box.Empty() {
			parts = append(parts, ir.Part{Box: box, Shift: shift})
		}
	}
	return parts
}

func (t *gridTransfer) plan() {
	me := t.fine.Comm().Rank()
	t.window = t.windowOf(me)
	t.values = make([]float64, t.window.Size())
	for rank := range t.fine.Comm().Size() {
		t.mine, t.theirs = append(t.mine, t.overlap(t.window, rank)), append(t.theirs, t.overlap(t.windowOf(rank), me))
	}
	t.ofMine, t.ofTheirs = lists(t.mine), lists(t.theirs)
	own := t.fine.own()
	t.along = make([]parent, own.Len(ir.Last))
	for k := range t.along {
		t.along[k] = t.parent(ir.Last, own.Lo[ir.Last]+k)
		t.along[k].first -= t.window.Lo[ir.Last]
	}
	t.even, t.pairs = evenRun(t.along)
	for a := range t.children {
		t.children[a] = make([][]child, t.window.Len(a))
		for i := own.Lo[a]; i < own.Hi[a]; i++ {
			for n, w := range t.parent(a, i).weights {
				if at := t.parent(a, i).first + n - t.window.Lo[a]; w != 0 {
					t.children[a][at] = append(t.children[a][at], child{i, w})
				}
			}
		}
	}
}

// lists returns room for each rank's parts.
func lists(parts [][]ir.Part) [][]float64 {
	all := make([][]float64, len(parts))
	for rank, own := range parts {
		size := 0
		for _, part := range own {
			size += part.Box.Size()
		}
		all[rank] = make([]float64, size)
	}
	return all
}

// evenRun returns how many pairs of nodes, from the first coarse one on, are a coarse node and one midway to the next.
func evenRun(along []parent) (first, pairs int) {
	first = max(0, slices.IndexFunc(along, func(p parent) bool { return p.weights == [2]float64{1} }))
	for at := first; at+1 < len(along) && along[at].weights == [2]float64{1} && along[at+1].weights == [2]float64{0.5, 0.5}; at += 2 {
		pairs++
	}
	return first, pairs
}

// eachPart pairs the parts with their places in the lists.
func eachPart(parts [][]ir.Part, lists [][]float64, visit func(part ir.Part, values []float64)) {
	for rank, list := range lists {
		for _, part := range parts[rank] {
			visit(part, list[:part.Box.Size()])
			list = list[part.Box.Size():]
		}
	}
}

// windowRows pairs the rows of a part's values with those of the window.
func (t *gridTransfer) windowRows(part ir.Part, values []float64, visit func(listed, window []float64)) {
	place := part.Place()
	width := place.Len(ir.Last)
	for first := 0; first < len(values); first += width {
		visit(values[first:][:width], t.values[t.window.Place(place.Node(first)):][:width])
	}
}

func (t *gridTransfer) prolong(coarse, fine vector) {
	if t.fine.HasDevice() {
		t.onDevice(true, coarse, fine).prolong()
		return
	}
	e, out, in := t.fine.Engine, t.ofTheirs, t.ofMine
	source := e.Host(coarse, false)
	eachPart(t.theirs, out, func(part ir.Part, values []float64) { copyBox(source, part.Box, values, fromVector) })
	send(e, out, in)()
	clear(t.values)
	eachPart(t.mine, in, func(part ir.Part, values []float64) {
		t.windowRows(part, values, func(listed, window []float64) { copy(window, listed) })
	})
	if target := e.Host(fine, true); target.Single {
		interpolate[float32](t, target)
	} else {
		interpolate[float64](t, target)
	}
}

func (t *gridTransfer) restrict(fine, coarse vector) {
	if t.fine.HasDevice() {
		t.onDevice(false, fine, coarse).restrict()
		return
	}
	e, out, in := t.fine.Engine, t.ofMine, t.ofTheirs
	if source := e.Host(fine, false); source.Single {
		collect[float32](t, source)
	} else {
		collect[float64](t, source)
	}
	eachPart(t.mine, out, func(part ir.Part, values []float64) {
		t.windowRows(part, values, func(listed, window []float64) { copy(listed, window) })
	})
	send(e, out, in)()
	target := e.Host(coarse, true)
	copyBox(target, t.coarse.own(), nil, clearVector)
	eachPart(t.theirs, in, func(part ir.Part, values []float64) { copyBox(target, part.Box, values, addToVector) })
}

func (t *gridTransfer) threads() int { return min(t.fine.Threads(), 1+t.fine.own().Size()>>16) }

func interpolate[T float32 | float64](t *gridTransfer, fine engine.View) {
	own, width, along := t.fine.own(), t.window.Len(ir.Last), t.along
	even, pairs := t.even, t.pairs
	sparse.Parallel(own.Len(0)*own.Len(1), t.threads(), func(first, end int) {
		line := make([]float64, width)
		for n := first; n < end; n++ {
			node := own.Node(n * len(along))
			clear(line)
			p, q := t.parent(0, node[0]), t.parent(1, node[1])
			for corner := range 4 {
				if w := p.weights[corner/2] * q.weights[corner%2]; w != 0 {
					start := t.window.Place(ir.Vec{p.first + corner/2, q.first + corner%2, t.window.Lo[ir.Last]})
					floats.AddScaled(line, w, t.values[start:][:width])
				}
			}
			row := engine.Row[T](fine, node, len(along))
			for k := 0; k < len(row); k++ {
				p := &along[k]
				if k == even && pairs > 0 {
					spreadEvenly(row[k:][:2*pairs], line[p.first:][:pairs+1])
					k += 2*pairs - 1
				} else {
					row[k] += T(p.weights[0]*line[p.first] + p.weights[1]*line[p.first+1])
				}
			}
		}
	})
}

func spreadEvenly[T float32 | float64](fine []T, coarse []float64) {
	left := coarse[0]
	for c, right := range coarse[1:] {
		pair := fine[2*c:][:2]
		pair[0] += T(left)
		pair[1] += T(0.5 * (left + right))
		left = right
	}
}

func collect[T float32 | float64](t *gridTransfer, fine engine.View) {
	own, width, along := t.fine.own(), t.window.Len(ir.Last), t.along
	even, pairs := t.even, t.pairs
	sparse.Parallel(t.window.Len(0)*t.window.Len(1), t.threads(), func(first, end int) {
		line := make([]float64, len(along))
		for n := first; n < end; n++ {
			clear(line)
			for _, i := range t.children[0][n/t.window.Len(1)] {
				for _, j := range t.children[1][n%t.window.Len(1)] {
					addScaled(line, i.weight*j.weight, engine.Row[T](fine, ir.Vec{i.index, j.index, own.Lo[ir.Last]}, len(line)))
				}
			}
			row := t.values[n*width:][:width]
			clear(row)
			for k := 0; k < len(line); k++ {
				p := &along[k]
				if k == even && pairs > 0 {
					collectEvenly(line[k:][:2*pairs], row[p.first:][:pairs+1])
					k += 2*pairs - 1
				} else {
					row[p.first] += p.weights[0] * line[k]
					row[p.first+1] += p.weights[1] * line[k]
				}
			}
		}
	})
}

func collectEvenly(fine, coarse []float64) {
	carried := 0.0
	for c := range coarse[1:] {
		pair := fine[2*c:][:2]
		coarse[c] += carried + pair[0] + 0.5*pair[1]
		carried = 0.5 * pair[1]
	}
	coarse[len(coarse)-1] += carried
}

func addScaled[T float32 | float64](to []float64, scale float64, values []T) {
	if wide, ok := any(values).([]float64); ok {
		floats.AddScaled(to, scale, wide)
		return
	}
	for k, x := range values {
		to[k] += scale * float64(x)
	}
}
