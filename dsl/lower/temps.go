package lower

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Costs are in operations at one node. A temporary's traffic through the
// caches is worth about this many.
const (
	hoistAbove = 16 // computed once for a run, and read in each step
	storeAbove = 90 // written and read in each step
	costlyCall = 20
)

// maxHoisted keeps an operator's working space from growing with the length of its formulas.
const maxHoisted = 64

type tempKey struct {
	node    *sym.Node
	stagger ir.Vec
}

// temp is a subexpression that is kept in a buffer.
type temp struct {
	tempKey
	slot  int
	valid ir.Box
}

// demand is where a kernel reads a temporary.
type demand struct {
	temp *temp
	box  ir.Box
}

// isSteady reports whether n has the same value in every step of a run.
func (l *lowering) isSteady(n *sym.Node) bool {
	steady, ok := l.steady[n]
	if !ok {
		steady = l.running && !n.Uses(sym.UsesTime|sym.UsesSeries|sym.UsesProduct) && (n.Kind != sym.Value || !l.varies(n.Field))
		for _, arg := range n.Meaning() {
			steady = steady && l.isSteady(arg)
		}
		l.steady[n] = steady
	}
	return steady
}

// cost estimates the operations that n takes at each node of a row.
func (l *lowering) cost(n *sym.Node) float64 {
	cost, ok := l.costs[n]
	if ok || !n.Uses(sym.UsesLastAxis) {
		return cost
	}
	for _, arg := range n.Meaning() {
		if l.worthHoisting(arg) && !l.isSteady(n) {
			cost++
		} else {
			cost += l.cost(arg)
		}
	}
	points := float64(n.Stencil.Order + n.Stencil.Degree - 1)
	_, whole := n.WholePower()
	switch {
	case n.Kind == sym.Derivative || n.Kind == sym.Gradient:
		cost = points * (cost + 1)
	case n.Kind == sym.Laplacian || n.Kind == sym.Divergence:
		cost = float64(l.grid.Dims) * points * (cost + 1)
	case n.Kind == sym.Noise || n.Kind == sym.Pointwise && n.Op.Costly() && !whole:
		cost += costlyCall
	case n.Kind == sym.Pointwise && n.Op == ir.Sqrt:
		cost += costlyCall / 2
	case n.Kind == sym.Pointwise:
		cost++
	}
	l.costs[n] = cost
	return cost
}

func (l *lowering) worthHoisting(n *sym.Node) bool {
	return !n.Vector && l.isSteady(n) && l.cost(n) > hoistAbove
}

// hoists reports whether n is computed before the time loop. Cheap arithmetic
// is not: another buffer would cost more than it saves.
func (e *evaluator) hoists(n *sym.Node) bool {
	return !e.inline && len(e.temps) < maxHoisted && (e.root == nil || !e.isSteady(e.root)) && e.worthHoisting(n)
}

// operand evaluates one of a difference's points. Neighbouring nodes need the
// same values, so an inner derivative that costs enough is computed once and kept.
func (e *evaluator) operand(n *sym.Node, position ir.Vec, points int) int {
	if !e.inline && n.Uses(sym.UsesDerivative|sym.UsesCostly) && e.cost(n)*float64(points-1) > storeAbove {
		return e.temporary(n, position)
	}
	return e.at(n, position)
}

func (e *evaluator) temporary(n *sym.Node, position ir.Vec) int {
	key := tempKey{node: n}
	var offset ir.Vec
	for a, halves := range position {
		key.stagger[a], offset[a] = halves&1, halves>>1
	}
	t := e.temps[key]
	if t == nil {
		t = &temp{tempKey: key, slot: e.addScratch(n.Brief())}
		e.temps[key] = t
	}
	i := slices.IndexFunc(e.wanted, func(d demand) bool { return d.temp == t })
	if i < 0 {
		i, e.wanted = len(e.wanted), append(e.wanted, demand{temp: t})
	}
	e.wanted[i].box = e.wanted[i].box.Hull(e.box.Reach(ir.Cell(offset)))
	return e.graph.Load(t.slot, offset)
}

// supply computes the temporaries that the kernel reads, beyond the grid's edge too.
func (e *evaluator) supply() {
	for _, d := range e.wanted {
		t := d.temp
		if t.valid.Covers(d.box) {
			continue
		}
		if t.node.Kind == sym.Product {
			e.multiply(t)
			continue
		}
		box := t.valid.Hull(d.box)
		inner := e.newEvaluator(box)
		inner.root = t.node
		value := e.graph.Narrow(inner.compute(t.node, t.stagger))
		inner.supply()
		fill := e.launch(t.node.Brief(), box, ir.Store{Slot: t.slot, Value: value})
		fill.early = true
		if e.isSteady(t.node) {
			e.add(&e.setup, fill)
		} else {
			e.add(&e.body, fill)
		}
		t.valid = box
	}
}

// forget drops the temporaries that were computed from a level.
func (l *lowering) forget(written levelOf) {
	for _, t := range l.temps {
		sym.Walk(func(n *sym.Node) {
			if n.Kind == sym.Value && l.canonical(levelOf{n.Field, n.Level}) == written {
				t.valid = ir.Box{}
			}
		}, t.node)
	}
}
