package dsl_test

import (
	"math"
	"testing"

	. "github.com/ripple-hpc/ripple/dsl"
)

// These tests hold solves and expressions to mathematics in the units that people use.

func TestASolveIsRightNearUnderflow(t *testing.T) {
	onEachBackend(t, func(t *testing.T, rt *Runtime) {
		for precision, tiny := range map[GridOption]float64{Float32: 1e-34, Float64: 1e-304} {
			g := rt.NewGrid(Shape(257, 257), precision)
			p := g.Field("p").Dirichlet(0)
			for _, guess := range []float64{0, 1e10} {
				Solve(Eq(Neg(Laplace(p.Set(guess))), tiny), p)
				near(t, "the centre", p.At(128, 128)/tiny, 0.0736705, 2e-7)
			}
			// The slowest mode loses two thirds in each step, all the way down to nothing.
			u := g.TimeField("u").Dirichlet(0).Set(Mul(1e6*tiny, Mul(Sin(Mul(math.Pi, g.X())), Sin(Mul(math.Pi, g.Y())))))
			op := NewOperator(Eq(Dt(u), Laplace(u.Next())).For(u.Next()))
			op.Run(10, 0.1)
			near(t, "the decay", u.At(128, 128)/(1e6*tiny)*math.Pow(1+0.8*math.Pow(256*math.Sin(math.Pi/512), 2), 10), 1, 1e-5)
			if op.Run(25, 0.1); Abs(u).Max() > 1e-3*tiny {
				t.Errorf("the field stopped decaying at %v", Abs(u).Max())
			}
		}
	})
}

func TestAnImplicitStepFarSmallerThanItsField(t *testing.T) {
	const air, steps, dt = 101325, 200, 1e-4
	g := onGo(t).NewGrid(Shape(65))
	u := g.TimeField("u").Dirichlet(air).Set(Add(air, Sin(Mul(math.Pi, g.X()))))
	NewOperator(Eq(Dt(u), Laplace(u.Next())).For(u.Next())).Run(steps, dt)
	near(t, "the amplitude", u.At(32)-air, math.Pow(1+dt*math.Pow(128*math.Sin(math.Pi/128), 2), -steps), 1e-7)
}

func TestAFrontRunsIntoValuesFarBelowTheTolerance(t *testing.T) {
	g := onGo(t).NewGrid(Shape(1001), Extent(500))
	u := g.TimeField("u").Neumann(0).Set(Less(g.X(), 5))
	NewOperator(Eq(Dt(u), Add(Laplace(u.Next()), Mul(u, Sub(1, u)))).For(u.Next())).Run(200, 0.5)
	near(t, "the front's place", u.Sum()/2, 190.633016, 1e-5) // by the Thomas algorithm
}

func TestRowsOfVeryDifferentSizes(t *testing.T) {
	rt := onGo(t)
	g := rt.NewGrid(Shape(101, 21), Spacing(10))
	for _, seal := range []float64{1e-15, 1e-19, 1e-21} {
		k := g.Field("k").Set(Where(Less(Abs(Sub(Abs(Sub(g.X(), 500)), 200)), 55), seal, 1e-12))
		p := g.Field("p").Neumann(0).Dirichlet(3e7, XMin).Dirichlet(2e7, XMax)
		Solve(Eq(Div(Mul(k, Grad(p))), 0), p)
		near(t, "the pressure between two seals", p.At(50, 10), 2.5e7, 1e3)
	}
	// Between an electrode and the ground the potential is a straight line, however the electrode is held.
	for _, precision := range []GridOption{Float32, Float64} {
		for _, h := range []float64{1, 1e-6, 1e-9} {
			g := rt.NewGrid(Shape(41, 9), Spacing(h), precision, Order(4))
			q := g.Field("q").Neumann(0).Dirichlet(0, XMin)
			in, curvature := Greater(g.X(), 31.5*h), Div(Grad(q))
			var values []float64
			for _, eq := range []Equation{
				Eq(Where(in, q, Neg(curvature)), in),
				Eq(Where(in, q, curvature), in),
				Eq(Sub(Mul(Mul(1e12, in), q), Mul(h*h, curvature)), Mul(1e12, in)),
			} {
				Solve(eq, q.Set(0))
				values = append(values, q.At(16, 4))
				near(t, "the potential halfway", q.At(16, 4), 0.5, 5e-3) // the stencil reaches across the kink
				near(t, "the potential, held another way,", q.At(16, 4), values[0], 1e-5)
			}
		}
	}
	// A diagonal that dwindles says nothing of its rows.
	g = rt.NewGrid(Shape(100))
	w := g.Field("w").Dirichlet(0)
	lhs := Add(Dx(w), Mul(Exp(Mul(-60, g.X())), w))
	near(t, "the residual", Solve(Eq(lhs, 1), w).Residual, trueResidual(lhs, 1, w, g.Interior()), 1e-12)
	// Float32 cannot tell where so good a conductor floats, and must not pretend to.
	g = rt.NewGrid(Shape(101, 101), Float32)
	k := g.Field("k").Set(Where(Less(Add(Pow(Sub(g.X(), 0.5), 2), Pow(Sub(g.Y(), 0.5), 2)), 0.04), 1e6, 1))
	p := g.Field("p").Neumann(0).Dirichlet(0, XMin).Dirichlet(1, XMax)
	fails(t, "Float32", func() { Solve(Eq(Neg(Div(Mul(k, Grad(p)))), 0), p, MaxIter(400)) })
}

func TestAnImbalanceThatIsOnlyRounding(t *testing.T) {
	for ranks := 1; ranks <= 2; ranks++ {
		rt := onRanks(t, ranks)
		for _, precision := range []GridOption{Float32, Float64} {
			g := rt.NewGrid(Shape(32, 32), Periodic(), Extent(2*math.Pi), precision)
			p, n := g.Field("p"), g.Field("n")
			u := g.Field("u", Staggered(0)).Set(Add(Mul(Sin(g.X()), Cos(g.Y())), Mul(0.02, Sin(g.Y()))))
			v := g.Field("v", Staggered(1)).Set(Neg(Mul(Cos(g.X()), Sin(g.Y()))))
			Solve(Eq(Laplace(p), Add(Dx(u), Dy(v))), p)
			near(t, "the pressure of a flow with no divergence", Abs(p).Max(), 0, 1e-5)
			for size := 1e-30; size > 1e-45 && precision == Float32; size /= 10 {
				Solve(Eq(Laplace(p), Add(Dx(u.Set(Mul(size, Noise(1)))), Dy(v.Set(Mul(size, Noise(2)))))), p)
				near(t, "the pressure of a flow that has died away", Abs(p).Max(), 0, size)
			}
			for _, wave := range []float64{0, 1e-3} {
				n.Set(Add(0.1, Mul(wave, Sin(g.X()))))
				Solve(Eq(Laplace(p), Sub(n, n.Sum()/1024+1e-17)), p)
				near(t, "the potential of a neutral charge", p.At(8, 0), -wave*math.Pow(math.Pi/32/math.Sin(math.Pi/32), 2), 1e-7)
			}
			fails(t, "incompatible", func() { Solve(Eq(Laplace(p), Sub(n, 0.09999)), p) })
		}
	}
}

func TestConstantsBeyondFloat32(t *testing.T) {
	const planck, mass = 1.0546e-34, 9.109e-31
	g := onGo(t).NewGrid(Shape(5), Float32)
	m := g.Field("m").Set(mass)
	for want, e := range map[float64]Expr{
		planck * planck / mass: Quo(planck*planck, m),
		mass / planck / planck: Quo(m, planck*planck),
		-1e60 * mass:           Mul(-1e60, m),
		1e-50 / mass:           Mul(Quo(1, m), 1e-50),
	} {
		near(t, e.String()+", over its true value,", g.Field("a").Set(e).At(0)/want, 1, 1e-6)
	}
}
