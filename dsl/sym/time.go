package sym

import (
	"math"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// T returns the time at the start of the step.
func T() *Node { return Make(Node{Kind: Time}) }

// Dt returns the time step.
func Dt() *Node { return Make(Node{Kind: TimeStep}) }

// AtTime returns e with another expression for the time.
func AtTime(e, time *Node) *Node {
	if !e.Uses(UsesTime) {
		return e
	}
	return Rewrite(e, func(n *Node) *Node {
		if n.Kind == Time {
			return time
		}
		return n
	})
}

// Ricker returns the wavelet that peaks at time 1/frequency.
func Ricker(frequency *Node) *Node {
	r := Apply(ir.Mul, Num(math.Pi), Apply(ir.Sub, Apply(ir.Mul, frequency, T()), Num(1)))
	square := Apply(ir.Mul, r, r)
	shape := Apply(ir.Mul, Apply(ir.Sub, Num(1), Apply(ir.Mul, Num(2), square)), Apply(ir.Exp, Apply(ir.Neg, square)))
	return Make(Node{Kind: Wavelet, Args: [3]*Node{frequency, shape}})
}

// RateOf returns a time derivative of e, as a difference of its levels.
func RateOf(e *Node, s Stencil) *Node {
	name := rateName(s)
	checkRateOperand(name, e, s)
	var meaning *Node
	switch {
	case s.Degree == 2:
		change := Apply(ir.Sub, Apply(ir.Sub, atLevel(e, Next), e), Apply(ir.Sub, e, atLevel(e, Prev)))
		meaning = Apply(ir.Quo, change, Apply(ir.Mul, Dt(), Dt()))
	case s.Side == Centred:
		meaning = Apply(ir.Quo, Apply(ir.Sub, atLevel(e, Next), atLevel(e, Prev)), Apply(ir.Mul, Num(2), Dt()))
	case s.Side == Backward:
		meaning = Apply(ir.Quo, Apply(ir.Sub, e, atLevel(e, Prev)), Dt())
	default:
		meaning = Apply(ir.Quo, Apply(ir.Sub, atLevel(e, Next), e), Dt())
	}
	return Make(Node{Kind: Rate, Stencil: s, Args: [3]*Node{e, meaning}})
}

func rateName(s Stencil) string {
	if s.Degree == 2 {
		return "Dtt"
	}
	return "Dt"
}

func checkRateOperand(name string, e *Node, s Stencil) {
	moves := false
	Walk(func(n *Node) {
		switch {
		case n.Kind == Column || n.Kind == Value && n.Field.Replayed:
			Fail("%s cannot difference %s, which has one level; record the derivative itself", name, n.Brief())
		case n.Kind != Value || n.Field.TimeOrder == 0:
		case n.Level != Now:
			Fail("%s picks the time levels itself, but was given %s; give it the field, and write Dtt for a second derivative",
				name, n.Brief())
		case n.Field.TimeOrder < 2 && s.Side != Forward:
			Fail("%s needs the previous level of %q, which keeps only one; make it with g.TimeField(%[2]q, TimeOrder(2))",
				name, n.Field.Name)
		default:
			moves = true
		}
	}, e)
	if !moves {
		Fail("%s needs a time field, and %s has none; make it with g.TimeField", name, e.Brief())
	}
}

// atLevel returns e one step later or earlier.
func atLevel(e *Node, level Level) *Node {
	e = AtTime(e, Apply(ir.Add, T(), Apply(ir.Mul, Num(float64(level)), Dt())))
	return Rewrite(e, func(n *Node) *Node {
		if n.Kind == Value && n.Field.TimeOrder > 0 {
			return At(n.Field, level)
		}
		return n
	})
}
