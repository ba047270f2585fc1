package solve

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// weakAxis is the share of the strongest coupling below which an axis waits for the others to be coarsened.
const weakAxis = 0.4

// geometry coarsens grids by dropping every second node along their strongly
// coupled axes. It follows where the nodes are, so any shape will do.
type geometry struct {
	axes     [ir.Axes]ruler
	strength [ir.Axes]float64
}

// ruler is the positions of a level's nodes along one axis, and of the ends beyond them.
type ruler struct {
	nodes    []float64
	ends     [2]float64
	open     [2]bool // the solution is not held to zero at that end
	periodic bool
}

func newGeometry(l *level, system *ir.System) *geometry {
	g := &geometry{}
	l.pattern = l.findPattern()
	for a := range g.axes {
		n := l.box.Len(a)
		g.axes[a] = ruler{ends: [2]float64{-1, float64(n)}, open: system.Open[a], periodic: l.space.Grid.Periodic[a] && n == l.space.Grid.Shape[a]}
		g.axes[a].nodes = make([]float64, n)
		for i := range n {
			g.axes[a].nodes[i] = float64(i)
		}
		if n > 1 {
			g.strength[a] = l.coupling(a)
		}
	}
	return g
}

// coupling returns the mean size of the second derivative along an axis, against the diagonal.
func (l *level) coupling(axis int) float64 {
	moment := func(b *builder) int {
		return b.Apply(ir.Quo, b.sumOfTerms(func(i int) int {
			distance := b.Const(0)
			for a, offset := range l.stencil.Terms[i].Offset {
				distance = b.Apply(ir.Add, distance, b.Apply(ir.Mul, b.Const(float64(offset*offset)), b.scalar(a)))
			}
			return b.Apply(ir.Mul, distance, b.Apply(ir.Abs, b.coefficient(i)))
		}), b.Apply(ir.Abs, b.centre()))
	}
	along := make([]float64, ir.Axes)
	along[axis] = 1
	if l.uniform(moment) {
		return l.over(ir.Max, "coupling", moment, along...)
	}
	return l.over(ir.Add, "coupling", moment, along...) / float64(l.box.Size())
}

func (g *geometry) coarsen(l *level) coarsening {
	top := l.bounds().radius
	strongest, total := slices.Max(g.strength[:]), g.strength[0]+g.strength[1]+g.strength[2]
	c := coarsening{low: top / 2, high: top}
	if coupled := strongest > 0; !coupled {
		return c
	}
	t := &gridTransfer{fine: l}
	grid := l.space.Grid
	var reach ir.Vec
	for a := range g.axes {
		halve := g.strength[a] >= weakAxis*strongest
		t.parents[a], g.axes[a] = g.axes[a].coarsen(halve)
		grid.Shape[a], grid.Periodic[a] = len(g.axes[a].nodes), g.axes[a].periodic
		for _, term := range l.stencil.Terms {
			reach[a] = max(reach[a], term.Offset[a], -term.Offset[a])
		}
		if halve {
			// A wave that the coarse grid cannot hold has at least this share of the top eigenvalue.
			c.low = min(c.low, top*g.strength[a]/total/2)
			g.strength[a], reach[a] = g.strength[a]/4, reach[a]/2+1
		}
		if reach[a] = min(reach[a], grid.Shape[a]-1); grid.Shape[a] == 1 {
			g.strength[a] = 0
		}
	}
	t.coarse = l.newCoarseLevel(grid, reach)
	t.plan()
	t.galerkin(reach)
	c.transfer, c.coarse = t, t.coarse
	return c
}

// parent is the two coarse nodes that a fine one is interpolated from. The second is one further, and may be a period on.
type parent struct {
	first   int
	weights [2]float64
}

// coarsen returns each node's parents, and the coarse ruler. It keeps every
// second node, or all. The node at an open end is kept where it can be.
func (r ruler) coarsen(halve bool) ([]parent, ruler) {
	step, start := 1, 0
	if halve {
		step = 2
		if !r.open[0] && !r.periodic {
			start = 1
		}
	}
	coarse := r
	coarse.nodes = make([]float64, 0, len(r.nodes)/step+1)
	for i := start; i < len(r.nodes); i += step {
		coarse.nodes = append(coarse.nodes, r.nodes[i])
	}
	parents, last := make([]parent, len(r.nodes)), len(coarse.nodes)-1
	for i, at := range r.nodes {
		first := max(0, i-start) / step
		from := coarse.nodes[first]
		between := func(to float64) float64 { return math.Abs((at - from) / (to - from)) }
		switch {
		case at == from, at > from && first == last && r.open[1]:
			parents[i] = parent{first, [2]float64{1}}
		case at < from:
			parents[i] = parent{first, [2]float64{1 - between(r.ends[0])}}
		case first < last:
			w := between(coarse.nodes[first+1])
			parents[i] = parent{first, [2]float64{1 - w, w}}
		case r.periodic:
			w := between(r.ends[1])
			parents[i] = parent{first, [2]float64{1 - w, w}}
		default:
			parents[i] = parent{first, [2]float64{1 - between(r.ends[1])}}
		}
	}
	return parents, coarse
}
