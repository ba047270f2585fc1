package dsl

import (
	"math"
	"reflect"
	"sync/atomic"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Expr is a formula with a value at each node. Nothing is computed until it is
// assigned, reduced or drawn. Fields and parameters are expressions.
type Expr interface {
	// Sum adds the values at all nodes, in float64.
	Sum() float64
	// Norm returns the root of the sum of squares.
	Norm() float64
	// Min returns the least value, or NaN if any is NaN.
	Min() float64
	// Max returns the greatest value, or NaN if any is NaN.
	Max() float64
	// String returns the formula as it would be typed.
	String() string
	// Latex returns the formula as mathematics, without delimiters.
	Latex() string

	node() *sym.Node
}

// Operand is an [Expr] or a Go number.
type Operand = any

type formula struct{ n *sym.Node }

func build(n sym.Node) Expr { return formula{sym.Make(n)} }

func (f formula) node() *sym.Node { return f.n }

// String returns the formula as it would be typed.
func (f formula) String() string { return f.n.String() }

// Latex returns the formula as mathematics, without delimiters.
func (f formula) Latex() string { return f.n.Latex() }

func nodeOf(v Operand) *sym.Node {
	value := reflect.ValueOf(v)
	if v == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		fail("an operand is nil; give the variable a value first, as in var sum Expr = 0")
	}
	switch e, isExpr := v.(Expr); {
	case isExpr && e.node() != nil:
		return e.node()
	case value.CanFloat():
		return sym.Num(value.Float())
	case value.CanInt():
		return sym.Num(float64(value.Int()))
	case value.CanUint():
		return sym.Num(float64(value.Uint()))
	}
	fail("a %T cannot be part of an expression; use a number, a Param, or a field made by a grid", v)
	return nil
}

// scalarOf is nodeOf for a value that is to be stored or sampled.
func scalarOf(v Operand) *sym.Node {
	n := nodeOf(v)
	if n.Vector {
		fail("%s is a vector; give it to Div, or take one component with Dx, Dy or Dz", n.Brief())
	}
	return n
}

// Const returns a Go number as an expression, and an expression as it is.
func Const(v Operand) Expr {
	n := nodeOf(v)
	if e, ok := v.(Expr); ok {
		return e
	}
	return formula{n}
}

// timeless refuses what has a value only inside a running operator.
func timeless(what string, n *sym.Node) {
	switch {
	case n.Uses(sym.UsesSeries | sym.UsesReplay):
		fail("%s cannot use a recording as a series, which follows an operator's steps; use traces.At or frames.Frame", what)
	case n.Uses(sym.UsesNext):
		fail("%s cannot use a next level, which only a running operator has; between runs the field itself is the newest", what)
	case n.Uses(sym.UsesRun):
		fail("%s cannot use the time or dt, which only a running operator has; use a number, such as op.Time()", what)
	}
}

// standalone returns the grid on which an expression can be evaluated now.
func standalone(what string, n *sym.Node) *Grid {
	timeless(what, n)
	if n.Grid == nil {
		fail("%s needs nodes, and %s belongs to no grid; use a field or a coordinate in it", what, n.Brief())
	}
	return gridOf(n.Grid)
}

func (f formula) reduce(what string, fold ir.Op, squares bool) float64 {
	g := standalone(what, scalarOf(f))
	defer g.rt.enter()()
	return g.once(what+" of "+f.n.Brief(), nil, lower.Statement{Kind: lower.Reduce, Value: f.n, Fold: fold, Squares: squares})
}

// Sum adds the values at all nodes, in float64.
func (f formula) Sum() float64 { return f.reduce("Sum", ir.Add, false) }

// Min returns the least value, or NaN if any is NaN.
func (f formula) Min() float64 { return f.reduce("Min", ir.Min, false) }

// Max returns the greatest value, or NaN if any is NaN.
func (f formula) Max() float64 { return f.reduce("Max", ir.Max, false) }

// Norm returns the root of the sum of squares.
func (f formula) Norm() float64 {
	squares := f.reduce("Norm", ir.Add, true)
	if !math.IsInf(squares, 0) && squares >= 1e-280 || math.IsNaN(squares) {
		return math.Sqrt(squares)
	}
	// The squares left float64's range, which the norm itself need not.
	scale := Abs(f).Max()
	if scale == 0 || !finite(scale) {
		return scale
	}
	return scale * math.Sqrt(formula{nodeOf(Quo(f, scale))}.reduce("Norm", ir.Add, true))
}

// Parameter is a number in expressions that can change between runs with no new compilation.
type Parameter struct {
	formula
	bits atomic.Uint64
}

// Param makes a parameter. The name is only a label.
func Param(name string, value float64) *Parameter {
	p := &Parameter{}
	p.n = sym.Make(sym.Node{Kind: sym.Param, Parameter: &sym.Parameter{Name: name, Owner: p}})
	return p.Set(value)
}

// Set changes the value.
func (p *Parameter) Set(value float64) *Parameter {
	if math.IsNaN(value) {
		fail("the parameter %q cannot be NaN; check how its value was computed", p.n.Parameter.Name)
	}
	p.bits.Store(math.Float64bits(value))
	return p
}

// Value returns the value.
func (p *Parameter) Value() float64 { return math.Float64frombits(p.bits.Load()) }
