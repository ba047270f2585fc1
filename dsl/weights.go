package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/stability"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Tap is one term of a stencil: a weight times a field at an offset.
type Tap struct {
	Field  string
	Offset []int
	Weight float64
}

// Stencil is the terms of a linear expression.
type Stencil []Tap

// Weights returns the stencil that a linear expression, such as Dx(u) or
// Laplace(u), has away from the edges. The weights include the grid's spacing,
// and take dt as 1. With a field given, the expression is evaluated at that field's positions.
func Weights(e Expr, at ...*Field) Stencil {
	n := scalarOf(e)
	varying := !n.LinearIn(func(*sym.Field) bool { return true })
	sym.Walk(func(m *sym.Node) {
		varying = varying || m.Kind == sym.Coordinate || m.Kind == sym.Noise || m.Kind == sym.Column
	}, n)
	if varying || n.Grid == nil {
		fail("%s has no fixed weights; give Weights a derivative of a field, with numbers or parameters as coefficients", n.Brief())
	}
	target := sym.At(&sym.Field{Grid: n.Grid, Stagger: n.Stagger()}, sym.Now)
	for _, f := range at {
		target = nodeOf(f)
		sameGrid(n, target)
	}
	formulas := lower.Unfold("Weights", n.Grid, []lower.Statement{{Target: target, Value: n}})
	scalars := scalarValues(formulas.Scalars, 0, 1)
	var stencil Stencil
	for _, slope := range stability.Slopes(formulas.List[0].Code, ir.Vec{}, make([]float64, len(formulas.Levels)), scalars) {
		stencil = append(stencil, Tap{formulas.Levels[slope.Level].String(), gridOf(n.Grid).userIndex(slope.Offset), slope.Value})
	}
	slices.SortFunc(stencil, func(a, b Tap) int { return cmp.Or(cmp.Compare(a.Field, b.Field), slices.Compare(a.Offset, b.Offset)) })
	return stencil
}

// String lists the terms, one to a line.
func (s Stencil) String() string {
	lines := make([]string, len(s))
	for i, tap := range s {
		lines[i] = fmt.Sprintf("%s%2d  % .15g", tap.Field, tap.Offset, tap.Weight)
	}
	return strings.Join(lines, "\n")
}
