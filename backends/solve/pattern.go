package solve

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// pattern is a stencil that reads no field and no coordinate, so it changes only near faces. Each axis falls into a few
// runs of like nodes, and the coefficients are kept once for each combination of runs. Its Galerkin operator is
// a pattern again, and takes no pass over the grid to find.
type pattern struct {
	runs   [ir.Axes][]int // of each index within the level's box
	taps   ir.Box
	values []float64 // by combination, and then by tap
}

func (p *pattern) combinations() (all ir.Box) {
	for a, runs := range p.runs {
		all.Hi[a] = runs[len(runs)-1] + 1
	}
	return all
}

func (p *pattern) at(combination ir.Vec) []float64 {
	return p.values[p.combinations().Place(combination)*p.taps.Size():][:p.taps.Size()]
}

// first returns the first node of a combination.
func (p *pattern) first(combination ir.Vec) (node ir.Vec) {
	for a, run := range combination {
		node[a], _ = slices.BinarySearch(p.runs[a], run)
	}
	return node
}

// findPattern returns nil if the level's stencil is not one.
func (l *level) findPattern() *pattern {
	b, p := l.newBuilder(0), &pattern{}
	for i, t := range l.stencil.Terms {
		b.stores = append(b.stores, ir.Store{Value: b.Apply(ir.Mul, b.weight(), b.coefficient(i))})
		p.taps = p.taps.Hull(ir.Cell(t.Offset))
	}
	k := b.Kernel(ir.Kernel{Stores: b.stores})
	var edges [ir.Axes][]int
	for _, in := range k.Code {
		switch in.Op {
		case ir.Load, ir.Index:
			return nil
		case ir.Within:
			edges[in.Ref] = append(edges[in.Ref], in.Offset[0], in.Offset[1])
		default:
		}
	}
	for a := range p.runs {
		// Around a period that the box does not fill, a neighbour may lie at either end.
		if l.space.Grid.Periodic[a] && l.box.Len(a) != l.space.Grid.Shape[a] {
			return nil
		}
		p.runs[a] = make([]int, l.box.Len(a))
		for i := 1; i < len(p.runs[a]); i++ {
			p.runs[a][i] = p.runs[a][i-1] + int(ir.Truth(slices.Contains(edges[a], l.box.Lo[a]+i)))
		}
	}
	all := p.combinations()
	p.values = make([]float64, all.Size()*p.taps.Size())
	for n := range all.Size() {
		node := p.first(all.Node(n)).Plus(l.box.Lo)
		values := ir.Evaluate(k.Code, l.scalars, func(in *ir.Instr) float64 { return in.WithinAt(node[in.Ref]) })
		for i, t := range l.stencil.Terms {
			p.at(all.Node(n))[p.taps.Place(t.Offset)] += values[k.Stores[i].Value]
		}
	}
	return p
}

// halving is how one axis is coarsened.
type halving struct {
	parents     []parent
	size, reach int // on the coarse level
	periodic    bool
}

// parent also returns the index within the box. Its coarse nodes lie as many periods on as the fine one does.
func (h halving) parent(index int) (p parent, within int) {
	n := len(h.parents)
	if within = (index%n + n) % n; within == index || h.periodic {
		p = h.parents[within]
		p.first += (index - within) / n * h.size
	}
	return p, within
}

// A route leads from a coarse node to a fine one in some run, along a fine tap, and back to a coarse neighbour.
type route struct {
	run, fine, coarse int
	weight            float64
}

// routes appends those of a coarse node. A neighbour that exists has at least one, so that nodes at a face are unlike others.
func (h halving) routes(list []route, node int, runs []int, low, high int) []route {
	for offset := -h.reach; offset <= h.reach; offset++ {
		if h.has(node + offset) {
			list = append(list, route{fine: low, coarse: offset})
		}
	}
	near := node
	if h.size < len(h.parents) {
		near *= 2
	}
	for i := near - 1; i <= near+2; i++ {
		from, within := h.parent(i)
		share := node - from.first
		if share < 0 || share > 1 || from.weights[share] == 0 {
			continue
		}
		for tap := low; tap < high; tap++ {
			to, _ := h.parent(i + tap)
			for n, weight := range to.weights {
				if weight != 0 {
					list = append(list, route{runs[within], tap, h.nearest(to.first + n - node), from.weights[share] * weight})
				}
			}
		}
	}
	return list
}

// nearest returns the shortest of the offsets that lead to one node around a period.
func (h halving) nearest(offset int) int {
	if !h.periodic {
		return offset
	}
	return ((offset+h.size/2)%h.size+h.size)%h.size - h.size/2
}

func (h halving) has(node int) bool { return h.periodic || node >= 0 && node < h.size }

// coarsened returns the pattern of R A P, for a transfer along one axis.
func (p *pattern) coarsened(axis int, h halving) *pattern {
	c := &pattern{runs: p.runs, taps: p.taps.With(axis, -h.reach, h.reach+1)}
	c.runs[axis] = make([]int, h.size)
	var kinds [][]route
	var list []route
	for node := range h.size {
		list = h.routes(list[:0], node, p.runs[axis], p.taps.Lo[axis], p.taps.Hi[axis])
		if node == 0 || !slices.Equal(list, kinds[len(kinds)-1]) {
			kinds = append(kinds, slices.Clone(list))
		}
		c.runs[axis][node] = len(kinds) - 1
	}
	all, across := c.combinations(), c.taps.With(axis, 0, 1)
	c.values = make([]float64, all.Size()*c.taps.Size())
	for n := range all.Size() {
		combination := all.Node(n)
		to := c.at(combination)
		for _, r := range kinds[combination[axis]] {
			combination[axis] = r.run
			from := p.at(combination)
			for tap := range across.Size() {
				offset := across.Node(tap)
				to[c.taps.Place(offset.Plus(ir.Along(axis, r.coarse)))] += r.weight * from[p.taps.Place(offset.Plus(ir.Along(axis, r.fine)))]
			}
		}
	}
	return c
}

// entry returns a tap's coefficient at some nodes. Where the tap leads out of the grid, any value will do.
func (p *pattern) entry(tap int, axes [ir.Axes]halving, own ir.Box, noise float64) entry {
	all, offset := p.combinations(), p.taps.Node(tap)
	values, even := make([]float64, all.Size()), true
	var e entry
	for n := range values {
		to := p.first(all.Node(n)).Plus(offset)
		if values[n] = p.values[n*p.taps.Size()+tap]; axes[0].has(to[0]) && axes[1].has(to[1]) && axes[2].has(to[2]) {
			if !e.seen {
				e.first, e.seen = values[n], true
			}
			even = even && math.Abs(values[n]-e.first) <= noise
		}
	}
	if !even {
		e.values = make([]float64, 0, own.Size())
		for node := range own.Rows() {
			row := values[all.Place(ir.Vec{p.runs[0][node[0]], p.runs[1][node[1]], 0}):]
			for _, run := range p.runs[ir.Last][own.Lo[ir.Last]:own.Hi[ir.Last]] {
				e.values = append(e.values, row[run])
			}
		}
	}
	return e
}
