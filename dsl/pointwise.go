package dsl

import (
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

func apply(op ir.Op, operands ...Operand) Expr {
	if e := applyToMatrices(op, operands); e != nil {
		return e
	}
	args := make([]*sym.Node, len(operands))
	for i, operand := range operands {
		args[i] = nodeOf(operand)
	}
	return formula{sym.Apply(op, args...)}
}

// Add returns a + b.
func Add(a, b Operand) Expr { return apply(ir.Add, a, b) }

// Sub returns a - b.
func Sub(a, b Operand) Expr { return apply(ir.Sub, a, b) }

// Mul returns a * b.
func Mul(a, b Operand) Expr { return apply(ir.Mul, a, b) }

// Quo returns a / b.
func Quo(a, b Operand) Expr { return apply(ir.Quo, a, b) }

// Neg returns -a.
func Neg(a Operand) Expr { return apply(ir.Neg, a) }

// Less returns 1 where a < b, and 0 elsewhere.
func Less(a, b Operand) Expr { return apply(ir.Less, a, b) }

// LessEq returns 1 where a <= b, and 0 elsewhere.
func LessEq(a, b Operand) Expr { return apply(ir.LessEq, a, b) }

// Greater returns 1 where a > b, and 0 elsewhere.
func Greater(a, b Operand) Expr { return apply(ir.Less, b, a) }

// GreaterEq returns 1 where a >= b, and 0 elsewhere.
func GreaterEq(a, b Operand) Expr { return apply(ir.LessEq, b, a) }

// And returns 1 where neither a nor b is 0, and 0 elsewhere.
func And(a, b Operand) Expr { return apply(ir.And, a, b) }

// Or returns 0 where both a and b are 0, and 1 elsewhere.
func Or(a, b Operand) Expr { return apply(ir.Or, a, b) }

// Not returns 1 where a is 0, and 0 elsewhere.
func Not(a Operand) Expr { return apply(ir.Not, a) }

// Sin returns the sine of a, in radians.
func Sin(a Operand) Expr { return apply(ir.Sin, a) }

// Cos returns the cosine of a, in radians.
func Cos(a Operand) Expr { return apply(ir.Cos, a) }

// Tan returns the tangent of a, in radians.
func Tan(a Operand) Expr { return apply(ir.Tan, a) }

// Tanh returns the hyperbolic tangent of a.
func Tanh(a Operand) Expr { return apply(ir.Tanh, a) }

// Exp returns e to the power a.
func Exp(a Operand) Expr { return apply(ir.Exp, a) }

// Log returns the natural logarithm of a.
func Log(a Operand) Expr { return apply(ir.Log, a) }

// Sqrt returns the square root of a.
func Sqrt(a Operand) Expr { return apply(ir.Sqrt, a) }

// Abs returns the absolute value of a.
func Abs(a Operand) Expr { return apply(ir.Abs, a) }

// Pow returns a to the power b.
func Pow(a, b Operand) Expr { return apply(ir.Pow, a, b) }

// Min returns the least of its operands at each node.
func Min(a, b Operand, more ...Operand) Expr { return chain(ir.Min, a, b, more) }

// Max returns the greatest of its operands at each node.
func Max(a, b Operand, more ...Operand) Expr { return chain(ir.Max, a, b, more) }

func chain(op ir.Op, a, b Operand, more []Operand) Expr {
	e := apply(op, a, b)
	for _, next := range more {
		e = apply(op, e, next)
	}
	return e
}

// Where returns a where the condition is not 0, and b elsewhere.
func Where(condition, a, b Operand) Expr { return apply(ir.Select, condition, a, b) }

// Noise is uniform on [0, 1). Its value depends only on the seed and the node's index.
func Noise(seed int) Expr { return build(sym.Node{Kind: sym.Noise, Seed: seed}) }

// Ricker returns the wavelet (1 - 2r²) exp(-r²), with r = πf(T - 1/f). Its peak
// frequency f is in cycles for each unit of time.
func Ricker(f Operand) Expr {
	frequency := scalarOf(f)
	if frequency.Kind == sym.Number {
		checkFrequency(frequency.Value)
	}
	return formula{sym.Ricker(frequency)}
}

func checkFrequency(f float64) {
	if f <= 0 || !finite(f) {
		fail("a Ricker wavelet cannot have the frequency %v; it must be above 0", f)
	}
}
