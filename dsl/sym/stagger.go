package sym

import "github.com/ripple-hpc/ripple/backends/ir"

// anchor says where an expression lies along one axis. Where its parts
// disagree the strongest decides, and the others are averaged to it.
type anchor struct {
	strength    int
	whole, half bool
}

// A first derivative is as exact on half points as on whole ones, so it holds
// least. A coefficient gives way to the field that is being advanced.
const (
	derivativeStrength = iota + 1
	coefficientStrength
	timeFieldStrength
)

func (n *Node) findAnchors() (anchors [ir.Axes]anchor) {
	if n.Kind == Value {
		for a, stagger := range n.Field.Stagger {
			anchors[a] = anchor{coefficientStrength, stagger == 0, stagger != 0}
			if n.Field.TimeOrder > 0 {
				anchors[a].strength = timeFieldStrength
			}
		}
		return anchors
	}
	for _, arg := range n.Meaning() {
		for a, other := range arg.anchors {
			switch own := &anchors[a]; {
			case other.strength > own.strength:
				*own = other
			case other.strength == own.strength:
				own.whole, own.half = own.whole || other.whole, own.half || other.half
			}
		}
	}
	if n.Kind == Derivative && n.Stencil.Degree == 1 && n.Grid != nil {
		own := &anchors[n.Grid.Axis(n.Axis)]
		own.strength = min(own.strength, derivativeStrength)
	}
	return anchors
}

// Stagger returns where the expression is evaluated when nothing is assigned
// from it, in half cells.
func (n *Node) Stagger() (stagger ir.Vec) {
	for a, own := range n.anchors {
		if own.half && !own.whole {
			stagger[a] = 1
		}
	}
	return stagger
}

// HalfAway reports whether the expression lies half a cell from a position,
// given in half cells along one axis of the IR.
func (n *Node) HalfAway(axis, position int) bool {
	if position&1 == 0 {
		return n.anchors[axis].half
	}
	return n.anchors[axis].whole
}
