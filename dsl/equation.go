package dsl

import (
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Statement is something that an operator does in each step: an [Equation], an
// injection, [Traces] or [Frames].
type Statement interface {
	String() string
	// statement returns what is to be lowered, and its grid.
	statement() (lower.Statement, *Grid)
	// itself sees through a user's type that embeds a statement.
	itself() Statement
}

// Equation says that two expressions are equal.
type Equation struct {
	lhs, rhs      *sym.Node
	target, value *sym.Node // what For found; with no value, it takes a linear solve
	options       ir.SolveOptions
	region        Region
}

// Eq makes an equation. If lhs is a field or a time level, it assigns rhs to
// that, reading the values from before the statement. Otherwise it needs [Equation.For].
func Eq(lhs, rhs Operand) Equation {
	eq := Equation{lhs: scalarOf(lhs), rhs: scalarOf(rhs)}
	sameGrid(eq.lhs, eq.rhs)
	return eq
}

// targetOf checks that an expression can be assigned to.
func targetOf(what string, e Operand) *sym.Node {
	n := nodeOf(e)
	if n.Kind != sym.Value || n.Field.Replayed {
		fail("%s needs a field or a time level such as u.Next(), and %s is neither", what, n.Brief())
	}
	return n
}

func (eq Equation) check() {
	if eq.lhs == nil {
		fail("the equation is empty; make it with Eq")
	}
}

// For solves the equation for a field or a time level. It must be linear in
// that. If it couples neighbours, each step makes a linear solve with the options, as [Solve] does.
func (eq Equation) For(target Expr, options ...SolveOption) Equation {
	eq.check()
	eq.target, eq.options = targetOf("For", target), solveOptions(options)
	eq.value = sym.Solve(eq.lhs, eq.rhs, eq.target)
	return eq
}

// On restricts the statement to a region. Other nodes keep their values.
func (eq Equation) On(region Region) Equation {
	eq.check()
	if g := sym.Apply(ir.Sub, eq.lhs, eq.rhs).Grid; region.grid == nil || g != nil && g != region.grid.sym {
		fail("the region is not on the grid of %s; make it with that grid's Interior or Box", eq.lhs.Brief())
	}
	if eq.region.grid != nil {
		region.box = region.box.Intersect(eq.region.box)
	}
	eq.region = region
	return eq
}

func (eq Equation) itself() Statement { return eq }

func (eq Equation) statement() (lower.Statement, *Grid) {
	eq.check()
	s := lower.Statement{Kind: lower.Assign, Target: eq.target, Value: eq.value}
	if s.Target != nil && s.Value == nil {
		s.Kind, s.Value, s.Options = lower.Solve, sym.Apply(ir.Sub, eq.lhs, eq.rhs), eq.options
	}
	if s.Target == nil {
		if eq.lhs.Kind != sym.Value {
			fail("the left side of %s = ... is not a field; say what to solve for, as in Eq(...).For(u.Next())", eq.lhs.Brief())
		}
		s.Target, s.Value = targetOf("Eq", formula{eq.lhs}), eq.rhs
	}
	if s.Box = s.Target.Grid.Box(); eq.region.grid != nil {
		s.Box = eq.region.box
	}
	return s, gridOf(s.Target.Grid)
}

// String returns the equation as text.
func (eq Equation) String() string {
	if eq.lhs == nil {
		return "empty equation"
	}
	text := eq.lhs.String() + " = " + eq.rhs.String()
	if eq.target != nil {
		text += ", for " + eq.target.String()
	}
	if eq.region.grid != nil {
		text += ", on " + eq.region.String()
	}
	return text
}

// Latex returns the equation as mathematics, without delimiters.
func (eq Equation) Latex() string {
	if eq.lhs == nil {
		return `\text{empty equation}`
	}
	text := eq.lhs.Latex() + " = " + eq.rhs.Latex()
	if eq.target != nil {
		text += `, \quad \text{for } ` + eq.target.Latex()
	}
	if eq.region.grid != nil {
		text += `, \quad \text{on ` + eq.region.String() + `}`
	}
	return text
}
