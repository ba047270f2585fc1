package dsl

import (
	"cmp"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// matrixSum is multiples of matrices that wait for a vector, as in (2*A - B)*x.
// Go's grammar makes it an expression, but it has no value at a node.
type matrixSum []scaledMatrix

type scaledMatrix struct {
	scale  *sym.Node
	matrix *sym.Matrix
}

func (s matrixSum) terms() matrixSum { return s }

func (s matrixSum) node() *sym.Node {
	fail("a matrix can be scaled, added to another, and multiplied by a vector, as in (2*A - B)*x; for a shifted one write A*x + 2*x")
	return nil
}

// Sum fails, as a sum of matrices has no nodes.
func (s matrixSum) Sum() float64 { return formula{s.node()}.Sum() }

// Norm fails likewise.
func (s matrixSum) Norm() float64 { return s.Sum() }

// Min fails likewise.
func (s matrixSum) Min() float64 { return s.Sum() }

// Max fails likewise.
func (s matrixSum) Max() float64 { return s.Sum() }

func (s matrixSum) String() string { return "a combination of matrices" }

// Latex returns the same as String.
func (s matrixSum) Latex() string { return `\text{` + s.String() + `}` }

func (s matrixSum) scaled(op ir.Op, by *sym.Node) matrixSum {
	s = slices.Clone(s)
	for i := range s {
		s[i].scale = sym.Apply(op, s[i].scale, by)
	}
	return s
}

func (s matrixSum) times(x *sym.Node) Expr {
	var total *sym.Node
	for _, term := range s {
		m := matrixOf(term.matrix)
		product := sym.Node{Kind: sym.Product, Matrix: term.matrix, Args: [3]*sym.Node{x}, Grid: cmp.Or(x.Grid, m.grid.sym)}
		switch g := gridOf(product.Grid); {
		case g.sym.Dims != 1 || g.Size() != m.Rows():
			fail("a matrix of %d rows cannot multiply %s, which has %s nodes; make the vector with the matrix's Vector", m.Rows(), x.Brief(), g.shapeText())
		case g.rt != m.grid.rt:
			fail("the matrix and %s belong to different runtimes; make both with one Runtime", x.Brief())
		}
		n := sym.Make(product)
		if term.scale.Kind != sym.Number || term.scale.Value != 1 {
			n = sym.Apply(ir.Mul, term.scale, n)
		}
		if total != nil {
			n = sym.Apply(ir.Add, total, n)
		}
		total = n
	}
	return formula{total}
}

// applyToMatrices returns the result of an operation that matrices allow, and nil for any other.
func applyToMatrices(op ir.Op, operands []Operand) Expr {
	var sums [3]matrixSum
	for i, operand := range operands {
		if m, ok := operand.(interface{ terms() matrixSum }); ok && operand != (*Matrix)(nil) {
			sums[i] = m.terms()
		}
	}
	switch a, b := sums[0], sums[1]; {
	case a != nil && op == ir.Neg:
		return a.scaled(ir.Mul, sym.Num(-1))
	case a != nil && b != nil && op == ir.Add:
		return slices.Concat(a, b)
	case a != nil && b != nil && op == ir.Sub:
		return slices.Concat(a, b.scaled(ir.Mul, sym.Num(-1)))
	case a != nil && op == ir.Mul && scalarOf(operands[1]).Uses(sym.UsesPosition):
		return a.times(nodeOf(operands[1]))
	case a != nil && (op == ir.Mul || op == ir.Quo) && !scalarOf(operands[1]).Uses(sym.UsesPosition):
		return a.scaled(op, nodeOf(operands[1]))
	case b != nil && op == ir.Mul:
		return b.scaled(op, scalarOf(operands[0]))
	}
	return nil
}
