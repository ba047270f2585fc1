package dsl_test

import (
	"fmt"
	"math"

	"github.com/ripple-hpc/ripple/dsl"
)

// Heat leaves a rod whose ends are held at zero. A cell would write Sin(math.Pi * g.X()).
func Example() {
	g := dsl.NewGrid(dsl.Shape(101))
	u := g.TimeField("u").Dirichlet(0).Set(dsl.Sin(dsl.Mul(math.Pi, g.X())))
	op := dsl.NewOperator(dsl.Eq(dsl.Dt(u), dsl.Laplace(u)).For(u.Next()))
	op.Run(2500, 4e-5)
	fmt.Printf("%.3f, and exactly %.3f\n", u.At(50), math.Exp(-math.Pi*math.Pi*op.Time()))
	// Output: 0.373, and exactly 0.373
}

// A pulse that peaks at 0.1 s takes 0.2 s more to reach a receiver 300 m away.
func ExamplePoints_Record() {
	const speed, dt = 1500.0, 0.001
	g := dsl.NewGrid(dsl.Shape(401), dsl.Spacing(5), dsl.Order(8))
	p, v := g.TimeField("p"), g.TimeField("v", dsl.Staggered(0))
	heard := g.Points([]float64{1300}).Record(p)
	dsl.NewOperator(
		dsl.Eq(dsl.Dt(v), dsl.Dx(p)).For(v.Next()),
		dsl.Eq(dsl.Dt(p), dsl.Mul(speed*speed, dsl.Dx(v.Next()))).For(p.Next()),
		g.Points([]float64{1000}).Inject(p.Next(), dsl.Ricker(10)),
		heard,
	).Run(400, dt)
	loudest := 0
	for step := range heard.Len() {
		if heard.At(step, 0) > heard.At(loudest, 0) {
			loudest = step
		}
	}
	fmt.Printf("%.2f s\n", heard.Times()[loudest])
	// Output: 0.30 s
}

// The solution of -Laplace(p) = 2 between two zeros is x(1 - x).
func ExampleSolve() {
	p := dsl.NewGrid(dsl.Shape(11)).Field("p").Dirichlet(0)
	dsl.Solve(dsl.Eq(dsl.Neg(dsl.Laplace(p)), 2), p)
	fmt.Printf("%.2f\n", p.Data()[1:6])
	// Output: [0.09 0.16 0.21 0.24 0.25]
}

func ExampleNewMatrix() {
	a := dsl.NewMatrix(2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{2, 1, 1, 3})
	x, b := a.Vector("x"), a.Vector("b").SetData([]float64{4, 7})
	dsl.Solve(dsl.Eq(dsl.Mul(a, x), b), x)
	fmt.Printf("%.3f\n", x.Data())
	// Output: [1.000 2.000]
}
