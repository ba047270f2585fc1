package dsl

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// DerivativeOption is [Order], or a [Side].
type DerivativeOption interface{ applyToStencil(*sym.Stencil) }

// Side says where a difference takes its points from.
type Side string // not a number, so that the slip Dt(u, 2) does not compile

// The sides. A one-sided difference is of first order, unless Order says more.
const (
	Centred  Side = "Centred"
	Forward  Side = "Forward"
	Backward Side = "Backward"
)

func (s Side) applyToStencil(stencil *sym.Stencil) {
	i := slices.Index([]Side{sym.Centred: Centred, sym.Forward: Forward, sym.Backward: Backward}, s)
	if i < 0 {
		fail("there is no side %q; use Centred, Forward or Backward", s)
	}
	stencil.Side = sym.Side(i)
}

func (a Accuracy) applyToStencil(stencil *sym.Stencil) {
	if a.order < 1 || a.order > maxOrder {
		fail("a derivative cannot have Order(%d); use 1 to %d", a.order, maxOrder)
	}
	stencil.Order = a.order
}

func differentiate(name string, kind sym.Kind, axis, degree int, e Operand, options []DerivativeOption) Expr {
	operand := nodeOf(e)
	stencil := sym.Stencil{Degree: degree}
	for _, option := range options {
		if option == nil {
			fail("%s was given a nil option; leave it out", name)
		}
		option.applyToStencil(&stencil)
	}
	if operand.Grid == nil {
		if operand.Uses(sym.UsesPosition) || kind == sym.Gradient || kind == sym.Divergence {
			fail("%s needs a grid, and %s belongs to none; keep it in a field first", name, operand.Brief())
		}
		return Const(0)
	}
	axisOf(operand.Grid, name, axis)
	checkScale(name, operand.Grid, kind, axis, degree)
	switch centred := stencil.Side == sym.Centred; {
	case !centred && kind != sym.Derivative:
		fail("%s is always centred; take one-sided differences with Dx, Dy and Dz", name)
	case centred && stencil.Order%2 != 0:
		fail("a centred %s cannot have Order(%d); use an even order, or add Forward or Backward", name, stencil.Order)
	case stencil.Order == 0 && centred:
		stencil.Order = operand.Grid.Order
	case stencil.Order == 0:
		stencil.Order = 1
	}
	return build(sym.Node{Kind: kind, Axis: axis, Stencil: stencil, Args: [3]*sym.Node{operand}})
}

// checkScale refuses weights that float32 would take as zero or infinite. The smallest is about 1e-6/h².
func checkScale(name string, g *sym.Grid, kind sym.Kind, axis, degree int) {
	axes := g.Axes()
	if kind == sym.Derivative {
		axes = axes[axis : axis+1]
	} else {
		degree = 2
	}
	for _, a := range axes {
		if scale := math.Pow(g.H[a], -float64(degree)); g.Single && (scale < 1e-31 || scale > 1e37) {
			fail("%s has weights near %.0e at the spacing %g, which Float32 cannot compute with; "+
				"use units in which the spacing is nearer 1, or leave out Float32", name, scale, g.H[a])
		}
	}
}

// Dx returns the derivative along axis 0, centred and at the grid's order unless options say otherwise.
func Dx(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Dx", sym.Derivative, 0, 1, e, options)
}

// Dy returns the derivative along axis 1.
func Dy(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Dy", sym.Derivative, 1, 1, e, options)
}

// Dz returns the derivative along axis 2.
func Dz(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Dz", sym.Derivative, 2, 1, e, options)
}

// Dxx returns the second derivative along axis 0.
func Dxx(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Dxx", sym.Derivative, 0, 2, e, options)
}

// Dyy returns the second derivative along axis 1.
func Dyy(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Dyy", sym.Derivative, 1, 2, e, options)
}

// Dzz returns the second derivative along axis 2.
func Dzz(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Dzz", sym.Derivative, 2, 2, e, options)
}

// Laplace returns the sum of the second derivatives along all axes.
func Laplace(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Laplace", sym.Laplacian, 0, 2, e, options)
}

// Grad returns the gradient, on half points. It can be scaled, added to another, and given to [Div].
func Grad(e Operand, options ...DerivativeOption) Expr {
	return differentiate("Grad", sym.Gradient, 0, 1, e, options)
}

// Div returns the divergence of a vector such as k*Grad(u), in conservative form.
func Div(vector Operand, options ...DerivativeOption) Expr {
	return differentiate("Div", sym.Divergence, 0, 1, vector, options)
}

// Dt returns (next - u)/dt. With Centred it is (next - prev)/(2dt), and with Backward (u - prev)/dt.
func Dt(u Operand, side ...Side) Expr {
	stencil := sym.Stencil{Degree: 1, Side: sym.Forward}
	for _, s := range side {
		s.applyToStencil(&stencil)
	}
	return formula{sym.RateOf(scalarOf(u), stencil)}
}

// Dtt returns (next - 2u + prev)/dt². The field needs TimeOrder(2).
func Dtt(u Operand) Expr { return formula{sym.RateOf(scalarOf(u), sym.Stencil{Degree: 2})} }

// Shift returns e at a neighbouring index, with one offset for each axis.
func Shift(e Operand, offsets ...int) Expr {
	operand := scalarOf(e)
	if operand.Grid == nil {
		if operand.Uses(sym.UsesPosition) {
			fail("Shift needs a grid, and %s belongs to none; keep it in a field first", operand.Brief())
		}
		return formula{operand}
	}
	gridOf(operand.Grid).index("Shift", offsets, 0)
	var offset [ir.Axes]int
	for i, n := range offsets {
		if offset[i] = n; n < -maxNodes || n > maxNodes {
			fail("Shift by %d leads outside any grid; use a smaller offset", n)
		}
	}
	return build(sym.Node{Kind: sym.Shifted, Offset: offset, Args: [3]*sym.Node{operand}})
}
