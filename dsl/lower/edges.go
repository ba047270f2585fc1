package lower

import (
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// nearFace returns usual, except at the kernel's nodes from index edge outward,
// where it returns what special gives for that index.
func (e *evaluator) nearFace(face sym.Face, edge, usual int, special func(index int) int) int {
	a, value := face.Axis, usual
	lo, hi := e.box.Lo[a], e.box.Hi[a]-1
	first := min(edge, hi)
	if face.High {
		first = max(edge, lo)
	}
	for i := first; i >= lo && i <= hi; i += face.Outward() {
		inward := ir.Vec{i + 1, ir.Far}
		if face.High {
			inward = ir.Vec{-ir.Far, i}
		}
		value = e.graph.Apply(ir.Select, e.graph.Add(ir.Instr{Op: ir.Within, Ref: a, Offset: inward}), value, special(i))
	}
	return value
}

func faces(axis int) [2]sym.Face { return [2]sym.Face{{Axis: axis}, {Axis: axis, High: true}} }

// index returns the index of the node at an offset, wrapped on a periodic axis.
func (e *evaluator) index(axis, offset int) int {
	g, n := e.graph, e.grid.Shape[axis]
	node := g.Add(ir.Instr{Op: ir.Index, Ref: axis})
	if !e.grid.Periodic[axis] {
		return g.Apply(ir.Add, node, g.Const(float64(offset)))
	}
	offset %= n
	value := g.Apply(ir.Add, node, g.Const(float64(offset)))
	choose := func(lo, hi, shift int) {
		within := g.Add(ir.Instr{Op: ir.Within, Ref: axis, Offset: ir.Vec{lo, hi}})
		value = g.Apply(ir.Select, within, value, g.Apply(ir.Add, node, g.Const(float64(offset+shift))))
	}
	for turn := 0; e.box.Lo[axis]+offset < -turn; turn += n {
		choose(-turn-offset, ir.Far, turn+n)
	}
	for turn := n; e.box.Hi[axis]+offset > turn; turn += n {
		choose(-ir.Far, turn-offset, -turn)
	}
	return value
}

// field returns a level's value at a position. Half a cell away it is the mean of its neighbours.
func (e *evaluator) field(n *sym.Node, position ir.Vec) int {
	var offset ir.Vec
	var between []int
	for a := range ir.Axes {
		halves := position[a] - n.Field.Stagger[a]
		offset[a] = halves >> 1
		if halves&1 != 0 {
			between = append(between, a)
		}
	}
	scale := e.graph.Const(1 / float64(int(1)<<len(between)))
	return e.graph.Apply(ir.Mul, scale, e.neighbours(n, offset, between))
}

// neighbours sums the nodes at offset and one further along each of the axes.
func (e *evaluator) neighbours(n *sym.Node, offset ir.Vec, axes []int) int {
	if len(axes) == 0 {
		return e.load(n, offset)
	}
	a := axes[0]
	one := func(along int) int {
		at := func(along int) int {
			offset[a] = along
			return e.neighbours(n, offset, axes[1:])
		}
		value := at(along)
		for _, face := range faces(a) {
			if !e.grid.Periodic[a] && n.Field.Condition(face) == nil {
				edge := face.Index(e.grid) + face.Outward() - along
				value = e.nearFace(face, edge, value, func(i int) int { return at(mirror(n.Field, a, i+along) - i) })
			}
		}
		return value
	}
	first := offset[a]
	return e.graph.Apply(ir.Add, one(first), one(first+1))
}

// mirror reflects an index about the faces until it is in the grid, or beyond a face with a condition.
func mirror(f *sym.Field, axis, index int) int {
	last, stagger := f.Grid.Shape[axis]-1, f.Stagger[axis]
	for last > 0 {
		face := sym.Face{Axis: axis, High: index > last}
		if index >= 0 && index <= last || f.Condition(face) != nil {
			return index
		}
		index = 2*face.Index(f.Grid) - stagger - index
	}
	return 0
}

// load reads a level. An offset that leaves the grid from every node needs no halo.
func (e *evaluator) load(n *sym.Node, offset ir.Vec) int {
	for a, size := range e.grid.Shape {
		face := sym.Face{Axis: a, High: offset[a] > 0}
		switch beyond := e.box.Lo[a]+offset[a] >= size || e.box.Hi[a]+offset[a] <= 0; {
		case e.grid.Periodic[a]:
			offset[a] %= size
		case beyond && max(offset[a], -offset[a]) > size && n.Field.Condition(face) == nil:
			return e.graph.Narrow(e.graph.Const(0))
		}
	}
	if e.unknown != nil && *e.unknown == (levelOf{n.Field, n.Level}) {
		return e.unknownAt(offset, 0)
	}
	return e.graph.Load(e.slotOf(levelOf{n.Field, n.Level}), offset)
}

// divergence differences a vector's components, which lie on half points.
func (e *evaluator) divergence(vector *sym.Node, s sym.Stencil, position ir.Vec) int {
	g := e.graph
	// Each term of a sum has the conditions of its own field.
	if vector.Kind == sym.Pointwise && (vector.Op == ir.Add || vector.Op == ir.Sub) {
		return g.Apply(vector.Op, e.divergence(vector.Args[0], s, position), e.divergence(vector.Args[1], s, position))
	}
	total := g.Const(0)
	for _, a := range e.grid.Axes() {
		flux := e.component(vector, a)
		taps := e.tapsAlong(a, s, true)
		sum := func(at func(halves int) int) int {
			terms := make([]term, len(taps))
			for i, t := range taps {
				terms[i] = term{t.weight, at(position[a] + t.offset)}
			}
			return e.weightedSum(terms)
		}
		plain := func(halves int) int {
			p := position
			p[a] = halves
			return e.operand(flux, p, len(taps))
		}
		value := sum(plain)
		var through [2]reflection
		for side, face := range faces(a) {
			through[side] = reflection{e.faceFlux(vector, face), lacksCoefficient(vector, face, position[a]+1)}
		}
		for side, face := range faces(a) {
			if through[side] == (reflection{}) {
				continue
			}
			edge := face.Index(e.grid) - position[a]/2 - face.Outward()*(len(taps)/2-1)
			value = e.nearFace(face, edge, value, func(i int) int {
				return sum(func(halves int) int { return e.reflectedFlux(through, a, i, position, halves, plain) })
			})
		}
		total = g.Apply(ir.Add, total, value)
	}
	return total
}

// reflection says how a flux goes on beyond a face. With neither member set, it is computed there from the fields.
type reflection struct {
	given *sym.Node // it is odd about this value
	even  bool
}

// lacksCoefficient reports whether Dirichlet conditions extend a vector's gradients beyond a face, where a
// coefficient would read zero: one that lies on the flux's own points, and so is not mirrored as a mean is.
func lacksCoefficient(vector *sym.Node, face sym.Face, halves int) bool {
	extended, lacks := true, false
	coefficients := replaceGradients(vector, func(n *sym.Node) *sym.Node {
		extended = extended && n.Args[0].Kind == sym.Value && n.Args[0].Field.Condition(face) != nil &&
			!n.Args[0].Field.Condition(face).Neumann
		return sym.Num(1)
	})
	sym.Walk(func(n *sym.Node) {
		lacks = lacks || n.Kind == sym.Value && n.Field.Stagger[face.Axis] == halves&1 && n.Field.Condition(face) == nil
	}, coefficients)
	return extended && lacks
}

// reflectedFlux continues a flux oddly about its given value at a Neumann face.
// That conserves exactly, and keeps second order where the coefficient varies.
func (e *evaluator) reflectedFlux(through [2]reflection, axis, node int, position ir.Vec, halves int, plain func(int) int) int {
	for side, face := range faces(axis) {
		position[axis] = 2 * (face.Index(e.grid) - node)
		if through[side] == (reflection{}) || (halves-position[axis])*face.Outward() <= 0 {
			continue
		}
		image := e.reflectedFlux(through, axis, node, position, 2*position[axis]-halves, plain)
		if through[side].even {
			return image
		}
		twice := e.graph.Apply(ir.Mul, e.graph.Const(2), e.inlineAt(through[side].given, position))
		return e.graph.Apply(ir.Sub, twice, image)
	}
	return plain(halves)
}

func (e *evaluator) inlineAt(n *sym.Node, position ir.Vec) int {
	defer func(before bool) { e.inline = before }(e.inline)
	e.inline = true
	return e.at(n, position)
}

// component returns one component of a vector expression.
func (e *evaluator) component(vector *sym.Node, axis int) *sym.Node {
	key := component{vector, axis}
	if e.parts[key] == nil {
		e.parts[key] = replaceGradients(vector, func(n *sym.Node) *sym.Node {
			return sym.Make(sym.Node{Kind: sym.Derivative, Axis: axis - e.grid.Axis(0), Stencil: n.Stencil, Args: n.Args, Grid: n.Grid})
		})
	}
	return e.parts[key]
}

// faceFlux returns a vector's component across a face, if Neumann conditions give every gradient in it.
func (e *evaluator) faceFlux(vector *sym.Node, face sym.Face) *sym.Node {
	given := true
	flux := replaceGradients(vector, func(n *sym.Node) *sym.Node {
		u := n.Args[0]
		if u.Kind == sym.Value {
			if c := u.Field.Condition(face); c != nil && c.Neumann {
				outward := sym.AtTime(c.Value, e.timeOf(levelOf{u.Field, u.Level}))
				return sym.Apply(ir.Mul, sym.Num(float64(face.Outward())), outward)
			}
		}
		given = false
		return u
	})
	if !given {
		return nil
	}
	return flux
}

// replaceGradients makes a scalar of a vector. A gradient inside an inner Div is not the vector's own.
func replaceGradients(n *sym.Node, with func(*sym.Node) *sym.Node) *sym.Node {
	switch {
	case !n.Vector:
		return n
	case n.Kind == sym.Gradient:
		return with(n)
	}
	made := *n
	for i, arg := range n.Operands() {
		made.Args[i] = replaceGradients(arg, with)
	}
	return sym.Make(made)
}
