package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// evaluator turns expressions into instructions for one kernel. Positions are
// in half cells from the kernel's node.
type evaluator struct {
	*lowering
	box     ir.Box    // the nodes at which the kernel runs
	inline  bool      // it may use no temporaries
	unknown *levelOf  // whose coefficients it finds, if it does
	lumped  bool      // it takes the unknown to be the same at all offsets
	root    *sym.Node // of the temporary that it computes, if it does
	values  map[placed]int
	parts   map[component]*sym.Node
	wanted  []demand
}

type placed struct {
	node     *sym.Node
	position ir.Vec
}

type component struct {
	vector *sym.Node
	axis   int
}

func (l *lowering) newEvaluator(box ir.Box) *evaluator {
	return &evaluator{lowering: l, box: box, values: map[placed]int{}, parts: map[component]*sym.Node{}}
}

// evaluate returns n's value for a kernel over box, and first computes the temporaries that it reads.
func (l *lowering) evaluate(n *sym.Node, position ir.Vec, box ir.Box) int {
	e := l.newEvaluator(box)
	value := e.at(n, position)
	e.supply()
	return value
}

// evaluateInline is evaluate for a kernel over few nodes, where a temporary would not pay.
func (l *lowering) evaluateInline(n *sym.Node, position ir.Vec, box ir.Box) int {
	e := l.newEvaluator(box)
	e.inline = true
	defer e.supply() // a sparse product is never inline
	return e.at(n, position)
}

func (e *evaluator) at(n *sym.Node, position ir.Vec) int {
	if !n.Uses(sym.UsesPosition) {
		position = ir.Vec{}
	}
	key := placed{n, position}
	value, ok := e.values[key]
	if ok {
		return value
	}
	if e.hoists(n) {
		value = e.temporary(n, position)
	} else {
		value = e.compute(n, position)
	}
	if e.graph.Len() > MaxInstructions {
		sym.Fail("%s needs more than %d operations at each node; keep parts of it in fields of their own",
			e.Program.Name, MaxInstructions)
	}
	e.values[key] = value
	return value
}

func (e *evaluator) compute(n *sym.Node, position ir.Vec) int {
	g := e.graph
	switch n.Kind {
	case sym.Number:
		return g.Const(n.Value)
	case sym.Coordinate:
		a := e.grid.Axis(n.Axis)
		cells := g.Apply(ir.Add, e.index(a, position[a]>>1), g.Const(float64(position[a]&1)/2))
		return g.Apply(ir.Add, g.Const(e.grid.Origin[a]), g.Apply(ir.Mul, cells, g.Const(e.grid.H[a])))
	case sym.Value:
		return e.field(n, position)
	case sym.Column:
		return g.Add(ir.Instr{Op: ir.PointColumn, Ref: e.seriesSlot(n.Series)})
	case sym.Noise:
		in := ir.Instr{Op: ir.Noise, Ref: n.Seed, Args: [3]int{g.Const(0), g.Const(0), g.Const(0)}}
		for i, a := range e.grid.Axes() {
			in.Args[i] = e.index(a, position[a]>>1)
		}
		return g.Add(in)
	case sym.Pointwise:
		return e.pointwise(n, position)
	case sym.Derivative:
		return e.weightedSum(e.difference(n, e.grid.Axis(n.Axis), position))
	case sym.Laplacian:
		var terms []term
		for _, a := range e.grid.Axes() {
			terms = append(terms, e.difference(n, a, position)...)
		}
		return e.weightedSum(terms)
	case sym.Divergence:
		return e.divergence(n.Args[0], n.Stencil, position)
	case sym.Shifted:
		for i, a := range e.grid.Axes() {
			position[a] += 2 * n.Offset[i]
		}
		return e.at(n.Args[0], position)
	case sym.Product:
		return e.product(n, position)
	case sym.Rate, sym.Wavelet:
		return e.at(n.Args[1], position)
	default:
		return e.scalar(n)
	}
}

func (e *evaluator) pointwise(n *sym.Node, position ir.Vec) int {
	g := e.graph
	args := make([]int, len(n.Operands()))
	for i, arg := range n.Operands() {
		args[i] = e.at(arg, position)
	}
	if power, whole := n.WholePower(); whole {
		return e.power(args[0], power)
	}
	if value, ok := e.inTwoFactors(n.Op, args); ok {
		return value
	}
	switch {
	case n.Op == ir.Pow && n.Args[1].Kind == sym.Number && n.Args[1].Value == 0.5:
		return g.Apply(ir.Sqrt, args[0])
	case n.Op == ir.Quo && e.running && g.Trait(args[0]).Narrow && g.Trait(args[1]).Loop == 0:
		return g.Apply(ir.Mul, args[0], g.Apply(ir.Quo, g.Const(1), args[1]))
	}
	return g.Apply(n.Op, args...)
}

// inTwoFactors multiplies or divides a field's value and a constant that float32 cannot hold, such as the square of
// Planck's. With the constant's root taken twice, the result is right whenever it is in range itself.
func (e *evaluator) inTwoFactors(op ir.Op, args []int) (value int, ok bool) {
	if g := e.graph; e.grid.Single && (op == ir.Mul || op == ir.Quo) {
		for side, arg := range args {
			c := g.Instr(arg)
			size := math.Abs(c.Value)
			if c.Op != ir.Const || size >= 0x1p-126 && size <= 0x1p126 || size < 0x1p-252 || size > 0x1p252 || !g.Trait(args[1-side]).Narrow {
				continue
			}
			root, first := math.Sqrt(size), slices.Clone(args)
			if first[side] = g.Const(math.Copysign(root, c.Value)); op == ir.Quo && side == 1 {
				root = 1 / root
			}
			return g.Apply(ir.Mul, g.Apply(op, first...), g.Const(root)), true
		}
	}
	return 0, false
}

func (e *evaluator) power(base, n int) int {
	g := e.graph
	switch {
	case n < 0:
		return g.Apply(ir.Quo, g.Const(1), e.power(base, -n))
	case n == 0:
		return g.Const(1)
	case n%2 == 1:
		return g.Apply(ir.Mul, e.power(base, n-1), base)
	}
	root := e.power(base, n/2)
	return g.Apply(ir.Mul, root, root)
}

type term struct {
	weight float64
	value  int
}

type tap struct {
	offset int // in half cells
	weight float64
}

type tapsKey struct {
	stencil sym.Stencil
	axis    int
	half    bool
}

// tapsAlong returns a difference's weights for the grid's spacing.
func (l *lowering) tapsAlong(axis int, s sym.Stencil, half bool) []tap {
	key := tapsKey{s, axis, half}
	if l.taps[key] == nil {
		for _, t := range s.Taps(half) {
			w, _ := t.Weight.Float64()
			l.taps[key] = append(l.taps[key], tap{t.Offset, w / math.Pow(l.grid.H[axis], float64(s.Degree))})
		}
	}
	return l.taps[key]
}

// difference returns the terms of the derivative n along one axis.
func (e *evaluator) difference(n *sym.Node, axis int, position ir.Vec) []term {
	operand := n.Args[0]
	taps := e.tapsAlong(axis, n.Stencil, operand.HalfAway(axis, position[axis]))
	terms := make([]term, len(taps))
	for i, t := range taps {
		terms[i] = term{t.weight, e.operand(operand, position.Plus(ir.Along(axis, t.offset)), len(taps))}
	}
	return terms
}

// weightedSum adds values of equal weight before it scales them. That takes
// fewer constants, and a constant's first derivative comes out as exactly zero.
func (e *evaluator) weightedSum(terms []term) int {
	var merged []term
	for _, t := range terms {
		if i := slices.IndexFunc(merged, func(m term) bool { return m.value == t.value }); i >= 0 {
			merged[i].weight += t.weight
		} else {
			merged = append(merged, t)
		}
	}
	slices.SortStableFunc(merged, func(a, b term) int { return cmp.Compare(math.Abs(a.weight), math.Abs(b.weight)) })
	g := e.graph
	total := g.Const(0)
	for len(merged) > 0 {
		weight, count := merged[0].weight, 1
		for count < len(merged) && math.Abs(merged[count].weight) == math.Abs(weight) {
			count++
		}
		total = g.Apply(ir.Add, total, g.Apply(ir.Mul, g.Const(weight), e.signedSum(merged[:count], weight < 0)))
		merged = merged[count:]
	}
	return total
}

// signedSum adds the values whose weight has one sign, and subtracts the others. It works in pairs, which can overlap.
func (e *evaluator) signedSum(terms []term, negative bool) int {
	if half := len(terms) / 2; half > 0 {
		return e.graph.Apply(ir.Add, e.signedSum(terms[:half], negative), e.signedSum(terms[half:], negative))
	}
	if terms[0].weight < 0 != negative {
		return e.graph.Apply(ir.Neg, terms[0].value)
	}
	return terms[0].value
}
