package dsl_test

import (
	"testing"

	. "github.com/ripple-hpc/ripple/dsl"
)

func TestTheDefaultSolvesIndefiniteProblems(t *testing.T) {
	g := onGo(t).NewGrid(Shape(41, 30))
	for name, shift := range map[string]Operand{"many waves": 1600, "a diagonal of both signs": Mul(9000, g.X())} {
		field := func() *Field { return g.Field("u").Neumann(0).Dirichlet(0, XMin) }
		helmholtz := func(u Expr) Expr { return Add(Laplace(u), Mul(shift, u)) }
		want, x := field().Set(Noise(1)), field()
		if s := Solve(Eq(helmholtz(x), g.Field("b").Set(helmholtz(want))), x); s.Method != "MINRES" || s.Residual > 1e-8 {
			t.Errorf("%s: %v", name, s)
		}
		near(t, name, Abs(Sub(x, want)).Max(), 0, 1e-3)
	}
}
