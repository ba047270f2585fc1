package dsl_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

// trueResidual evaluates an equation as any expression is, with none of the solver's code.
func trueResidual(lhs, rhs Operand, x *Field, region Region) float64 {
	g := x.Grid()
	size := func() float64 {
		r := g.Field("r", staggerOf(x)...)
		NewOperator(Eq(r, Sub(lhs, rhs)).On(region)).Run(1, 1)
		return r.Norm()
	}
	left, values := size(), x.Data()
	NewOperator(Eq(x, 0).On(region)).Run(1, 1)
	defer x.SetData(values)
	return left / size()
}

func staggerOf(x *Field) (options []FieldOption) {
	picture := Sample(x, Window{})
	for a := range picture.Shape {
		if picture.Origin[a] != x.Grid().Origin(a) {
			options = append(options, Staggered(a))
		}
	}
	return options
}

func TestEveryMethodAndPreconditioner(t *testing.T) {
	for _, ranks := range []int{1, 3} {
		rt := onRanks(t, ranks)
		g := rt.NewGrid(Shape(19, 14))
		k := g.Field("k").Set(Add(1, Mul(g.X(), g.Y())))
		p := g.Field("p").Dirichlet(g.Y(), XMin).Neumann(0.5, XMax, YMin).Dirichlet(0, YMax)
		lhs, free := Neg(Div(Mul(k, Grad(p)))), g.Box([]int{1, 0}, []int{19, 13})
		inner := g.Field("q").Dirichlet(0)
		A := Assemble(Neg(Div(Mul(k, Grad(inner)))), inner)
		x, b := A.Vector("x"), A.Vector("b").Set(Noise(1))
		for _, method := range []Method{CG, FCG, CGS, BiCGStab, GMRES, IR} {
			for _, preconditioner := range []Preconditioner{NoPrecond, Jacobi, BlockJacobi, Chebyshev, ILU, Multigrid} {
				if method == IR && preconditioner < Chebyshev {
					continue // they converge, in thousands of iterations
				}
				t.Run(fmt.Sprint(ranks, method, preconditioner), func(t *testing.T) {
					err := Try(func() {
						s := Solve(Eq(lhs, 1), p.Set(0), method, preconditioner)
						near(t, "the grid's residual", trueResidual(lhs, 1, p, free), s.Residual, 1e-12)
						m := Solve(Eq(Mul(A, x), b), x.Set(0), method, preconditioner)
						near(t, "the matrix's residual", Sub(b, Mul(A, x)).Norm()/b.Norm(), m.Residual, 1e-12)
						for _, s := range []Solution{s, m} {
							if s.Residual > 1e-8 || len(s.History) != s.Iterations+1 || s.History[0] != 1 && math.Abs(s.History[0]-1) > 1e-12 {
								t.Errorf("%v, with %d in its history, from %v", s, len(s.History), s.History[0])
							}
						}
					})
					if err != nil {
						t.Error(err)
					}
				})
			}
		}
	}
}

// randomProblem returns a diffusion problem with any shape, order, staggering and conditions, and its unknown nodes.
func randomProblem(rt *Runtime, seed uint64) (lhs, rhs Expr, x *Field, free Region, single bool) {
	random := rand.New(rand.NewPCG(seed, 8))
	dims := 1 + random.IntN(3)
	shape, spacing, lo := make([]int, dims), make([]float64, dims), make([]int, dims)
	options := []GridOption{Order(2 + 2*random.IntN(2))}
	var periodic []int
	var staggered []FieldOption
	for a := range shape {
		shape[a], spacing[a] = 3+random.IntN([]int{300, 30, 10}[dims-1]), math.Pow(3, random.Float64())
		if random.IntN(4) == 0 {
			periodic = append(periodic, a)
		}
		if random.IntN(5) == 0 {
			staggered = append(staggered, Staggered(a))
		}
	}
	if periodic != nil {
		options = append(options, Periodic(periodic...))
	}
	if single = random.IntN(4) == 0; single {
		options = append(options, Float32)
	}
	g := rt.NewGrid(append(options, Shape(shape...), Spacing(spacing...))...)
	x = g.Field("x", staggered...).Set(Noise(2))
	hi, picture := slices.Clone(shape), Sample(x, Window{})
	for face := range 2 * dims {
		a, kind := face/2, random.IntN(3)
		half := picture.Origin[a] != 0
		if slices.Contains(periodic, a) || kind == 0 {
			continue
		}
		if kind == 1 {
			x.Dirichlet(Cos(g.X()), faceNumbered(face))
		} else {
			x.Neumann(0.1, faceNumbered(face))
		}
		if face%2 == 1 && (half || kind == 1) {
			hi[a]--
		} else if !half && kind == 1 {
			lo[a]++
		}
	}
	k := g.Field("k").Set(Add(1, Noise(3)))
	lhs = Sub(Mul(0.01, x), []Expr{Laplace(x), Div(Mul(k, Grad(x))), Add(Mul(k, Laplace(x)), Mul(0.1, Dx(x)))}[random.IntN(3)])
	return lhs, Sin(g.X()), x, g.Box(lo, hi), single
}

func TestRandomSystems(t *testing.T) {
	eachSeed(t, 0, 120, func(t *testing.T, seed uint64) {
		lhs, rhs, x, free, single := randomProblem(onRanks(t, 1+int(seed%4)), seed)
		s := Solve(Eq(lhs, rhs), x)
		tolerance := 1.001e-8
		if single {
			tolerance = 1e-3
		}
		if got := trueResidual(lhs, rhs, x, free); !(got <= tolerance) || s.Iterations > 150 {
			t.Errorf("the residual is %v after %v, for %v on a %v", got, s, lhs, x.Grid())
		}
		if again := Solve(Eq(lhs, rhs), x); again.Iterations != 0 && !single {
			t.Errorf("from the solution: %v", again)
		}
	})
}

func TestMultigridIterations(t *testing.T) {
	inclusion := func(g *Grid, p *Field) Expr {
		inside := Less(Add(Pow(Sub(g.X(), 0.45), 2), Pow(Sub(g.Y(), 0.52), 2)), 0.05)
		return Div(Mul(g.Field("k").Set(Where(inside, 1000, 1)), Grad(p)))
	}
	laplace := func(_ *Grid, p *Field) Expr { return Laplace(p) }
	for _, c := range []struct {
		name     string
		options  []GridOption
		operator func(*Grid, *Field) Expr
		neumann  bool
		most     int
	}{
		{"cube", []GridOption{Shape(33, 33, 33)}, laplace, false, 10},
		{"even shape", []GridOption{Shape(36, 30, 28)}, laplace, false, 10},
		{"square", []GridOption{Shape(200, 131)}, laplace, false, 10},
		{"line", []GridOption{Shape(1000)}, laplace, false, 10},
		{"unequal spacing", []GridOption{Shape(40, 30, 20), Spacing(1, 20, 0.1)}, laplace, false, 12},
		{"order 8", []GridOption{Shape(90, 70), Order(8)}, laplace, false, 15},
		{"inclusion", []GridOption{Shape(38, 43, 30)}, inclusion, false, 30},
		{"pure Neumann", []GridOption{Shape(70, 91)}, laplace, true, 10},
		{"periodic", []GridOption{Shape(27, 20, 31), Periodic(0, 2)}, laplace, true, 11},
	} {
		for _, ranks := range []int{1, 4} {
			g := onRanks(t, ranks).NewGrid(c.options...)
			p, f := g.Field("p").Dirichlet(0), Const(1)
			if c.neumann {
				p, f = p.Neumann(0), Cos(Mul(math.Pi, g.Y()))
			}
			s := Solve(Eq(Neg(c.operator(g, p)), f), p)
			if t.Log(c.name, ranks, s); s.Iterations > c.most || s.Method != "CG + Multigrid" {
				t.Errorf("%s on %d ranks: %v; want at most %d iterations", c.name, ranks, s, c.most)
			}
			if c.neumann {
				near(t, "the mean", p.Sum()/float64(g.Size()), 0, 1e-14)
				near(t, "the error", Abs(Sub(Mul(p, math.Pi*math.Pi), f)).Max(), 0, 3e-3)
			}
		}
	}
}

// A constant stencil's coarse operators are worked out, and those of one that reads a field are probed for.
func TestCoarseOperatorsAreTheSameEitherWay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	runtimes := []*Runtime{onRanks(t, 1), onRanks(t, 3)}
	for n := range 60 {
		dims := 1 + n%3
		var shape, periodic []int
		var spacing []float64
		for axis := range dims {
			shape, spacing = append(shape, 5+random.IntN([]int{400, 50, 16}[dims-1])), append(spacing, float64(int(1)<<random.IntN(3)))
			if random.IntN(3) == 0 {
				periodic = append(periodic, axis)
			}
		}
		options := []GridOption{Shape(shape...), Spacing(spacing...), Order(2 + 2*random.IntN(2))}
		if periodic != nil {
			options = append(options, Periodic(periodic...))
		}
		g := runtimes[n%2].NewGrid(options...)
		p := g.Field("p")
		for i, face := range []Face{XMin, XMax, YMin, YMax, ZMin, ZMax}[:2*dims] {
			switch {
			case slices.Contains(periodic, i/2):
			case random.IntN(2) == 0:
				p.Neumann(0, face)
			default:
				p.Dirichlet(0, face)
			}
		}
		var residuals []float64
		for _, one := range []Operand{1, g.Field("one").Set(1)} {
			eq := Eq(Sub(Add(Mul(0.01, Mul(one, p)), Mul(0.005, Dx(p))), Laplace(p)), Noise(1))
			residuals = append(residuals, Solve(eq, p.Set(0), GMRES, Multigrid, Iterations(2)).Residual)
		}
		near(t, fmt.Sprint("the ratio of the residuals for ", shape, spacing, periodic), residuals[0]/residuals[1], 1, 1e-6)
	}
}

func TestAnotherGridSharesTheSolversCode(t *testing.T) {
	rt := newRuntime(t, Config{Backend: "openmp", Threads: 1, CC: []string{testtool.Need(t, "gcc")}})
	var loaded []int
	for _, shape := range [][]int{{1500, 1400}, {1411, 1622}} {
		g := rt.NewGrid(Shape(shape...))
		p := g.Field("p").Neumann(0)
		want := g.Field("want").Neumann(0).Set(Mul(Cos(Mul(3*math.Pi, g.X())), Cos(Mul(math.Pi, g.Y()))))
		Solve(Eq(Sub(Mul(1e8, p), Laplace(p)), Sub(Mul(1e8, want), Laplace(want))), p)
		near(t, "the error", Abs(Sub(p, want)).Max(), 0, 1e-6)
		after := info(t, rt)
		loaded = append(loaded, after.Compiles+after.CacheHits)
	}
	// Constants that happen to be equal on one grid are one value there, which can change the right side's code.
	if loaded[0] < 10 || loaded[1] > loaded[0]+1 {
		t.Errorf("it had loaded %v objects after each grid; want many, and then at most one more", loaded)
	}
}

func TestAlgebraicMultigridIterations(t *testing.T) {
	for _, ranks := range []int{1, 4} {
		for _, shape := range [][]int{{32, 32, 32}, {180, 150}} {
			p := onRanks(t, ranks).NewGrid(Shape(shape...)).Field("p").Dirichlet(0)
			A := Assemble(Laplace(p), p)
			x := A.Vector("x")
			s := Solve(Eq(Mul(Neg(A), x), 1), x)
			Solve(Eq(Laplace(p), -1), p)
			if t.Log(shape, ranks, s); s.Iterations > 16 || s.Method != "CG + Multigrid" {
				t.Errorf("%v on %d ranks: %v", shape, ranks, s)
			}
			near(t, "the matrix's solution", x.Norm(), p.Norm(), 1e-7*p.Norm())
		}
	}
}

func TestAlgebraicMultigridUnderConvection(t *testing.T) {
	c := onGo(t).NewGrid(Shape(66, 66)).Field("c").Dirichlet(0)
	A := Assemble(Sub(Add(Mul(100, Dx(c, Backward)), Mul(50, Dy(c, Backward))), Laplace(c)), c)
	x := A.Vector("x")
	if s := Solve(Eq(Mul(A, x), 1), x, GMRES, Multigrid); s.Iterations > 40 {
		t.Error(s)
	}
}

func TestImplicitStepsDecayExactly(t *testing.T) {
	for ranks := 1; ranks <= 3; ranks++ {
		g := onRanks(t, ranks).NewGrid(Shape(33, 21))
		u := g.TimeField("u").Dirichlet(0).Set(Mul(Sin(Mul(math.Pi, g.X())), Sin(Mul(math.Pi, g.Y()))))
		nu := Param("nu", 1)
		centre, frames := g.Points([]float64{0.5, 0.5}).Record(u.Next()), Snapshots(u, 2)
		op := NewOperator(frames, Eq(Dt(u), Mul(nu, Mul(0.5, Add(Laplace(u), Laplace(u.Next()))))).For(u.Next(), Tol(1e-12)), centre)
		rate := 0.0
		for a := range 2 {
			rate += math.Pow(2*math.Sin(math.Pi*g.H(a)/2)/g.H(a), 2)
		}
		want := 1.0
		for _, part := range []struct{ nu, dt float64 }{{1, 0.01}, {2, 0.01}, {2, 0.003}} {
			nu.Set(part.nu)
			if report := op.Run(3, part.dt); report.Iterations == 0 || report.Steps != 3 {
				t.Errorf("the report is %v", report)
			}
			z := part.nu * part.dt * rate / 2
			for range 3 {
				want *= (1 - z) / (1 + z)
			}
			near(t, "the centre", u.At(16, 10), want, 1e-10)
			near(t, "its record", centre.At(centre.Len()-1, 0), want, 1e-10)
		}
		if frames.Len() != 5 || centre.Len() != 9 || !math.IsInf(op.StableDt(), 1) || op.Source() == "" {
			t.Errorf("there are %d frames and %d rows, and the stable dt is %v", frames.Len(), centre.Len(), op.StableDt())
		}
	}
}

func TestImplicitStepsFollowAChangingCoefficient(t *testing.T) {
	g := onRanks(t, 2).NewGrid(Shape(40))
	u, v := g.TimeField("u").Neumann(0).Set(Add(1, g.X())), g.Field("v").Neumann(0).Set(Add(1, g.X()))
	NewOperator(Eq(Dt(u), Div(Mul(u, Grad(u.Next())))).For(u.Next(), Tol(1e-12))).Run(4, 0.02)
	old := g.Field("old").Neumann(0)
	for range 4 {
		Solve(Eq(Quo(Sub(v, old.Set(v)), 0.02), Div(Mul(old, Grad(v)))), v, Tol(1e-12))
	}
	near(t, "the difference", Abs(Sub(u, v)).Max(), 0, 1e-10)
	near(t, "the heat", u.Sum()-(u.At(0)+u.At(39))/2, 1.5*39, 1e-9)
}

func TestMatricesInExpressions(t *testing.T) {
	for ranks := 1; ranks <= 4; ranks++ {
		rt := onRanks(t, ranks)
		A := rt.NewMatrix(3, []int{0, 0, 1, 1, 2, 2, 2, 0}, []int{0, 2, 1, 0, 2, 1, 2, 1}, []float64{4, 1, 3, -1, 2, 1, 3, 0})
		B := rt.NewMatrix(3, []int{0, 1, 2}, []int{2, 1, 0}, []float64{1, 1, 1})
		x, y := A.Vector("x").SetData([]float64{1, 2, 3}), B.Vector("y")
		for _, c := range []struct {
			e    Expr
			want []float64
		}{
			{Mul(A, x), []float64{7, 5, 17}},
			{Mul(Sub(Mul(2, A), B), Add(x, 1)), []float64{20, 11, 44}},
			{Mul(B, Mul(A, x)), []float64{17, 5, 7}},
		} {
			if got := y.Set(c.e).Data(); !slices.Equal(got, c.want) {
				t.Errorf("on %d ranks %v is %v, want %v", ranks, c.e, got, c.want)
			}
		}
		if A.NonZeros() != 6 || A.Rows() != 3 || A.At(2, 2) != 5 {
			t.Errorf("A is a %v", A)
		}
		Solve(Eq(Add(Mul(Sub(A, Quo(B, 2)), y), Mul(x, y)), Add(Mul(A, x), Sub(Mul(x, x), Mul(0.5, Mul(B, x))))), y)
		near(t, "the error", Sub(y, x).Norm(), 0, 1e-7)
		if err := rt.SetRanks(5 - ranks); err != nil {
			t.Fatal(err)
		}
		u := A.Grid().TimeField("u").Set(x)
		NewOperator(Eq(u.Next(), Mul(B, u))).Run(3, 1)
		if got := u.Data(); !slices.Equal(got, []float64{3, 2, 1}) {
			t.Errorf("three swaps give %v", got)
		}
	}
}

func TestASolveNeverLies(t *testing.T) {
	var drawn []Solution
	rt := newRuntime(t, Config{Backend: "go", Failed: func(s Solution) { drawn = append(drawn, s) }})
	g := rt.NewGrid(Shape(30, 25))
	p, open := g.Field("p").Dirichlet(0).Set(Noise(1)), g.Field("open").Neumann(0)
	if s := Solve(Eq(Laplace(p), 0), p); s.Iterations != 0 || p.Norm() != 0 {
		t.Errorf("a zero right side gave %v, and a norm of %v", s, p.Norm())
	}
	if s := Solve(Eq(Laplace(p), 1), p, CG, NoPrecond, Iterations(5)); s.Iterations != 5 || s.Residual < 0.1 {
		t.Errorf("five iterations gave %v", s)
	}
	swap := rt.NewMatrix(2, []int{0, 1}, []int{1, 0}, []float64{1, 1})
	x, b := swap.Vector("x"), swap.Vector("b").SetData([]float64{1, 0})
	shift := rt.NewMatrix(4, []int{0, 1, 2, 3}, []int{3, 0, 1, 2}, []float64{1, 1, 1, 1})
	y := shift.Vector("y")
	for pattern, f := range map[string]func(){
		"did not converge.*raise MaxIter": func() { Solve(Eq(Laplace(p), 1), p.Set(0), CG, NoPrecond, MaxIter(3)) },
		"1e-30 is unreachable":            func() { Solve(Eq(Laplace(p), 1), p, Tol(1e-30)) },
		"CG needs a symmetric.*GMRES":     func() { Solve(Eq(Add(Laplace(p), Dx(p)), 1), p, CG) },
		"breakdown.*not definite":         func() { Solve(Eq(Add(Laplace(p), Mul(300, p)), 1), p.Set(0), CG, NoPrecond) },
		`1.5\) is not linear`:             func() { Solve(Eq(Pow(p, 1.5), 8), p) },
		"not linear":                      func() { Solve(Eq(Laplace(Mul(p, p)), 1), p) },
		"incompatible.*mean is -1;":       func() { Solve(Eq(Laplace(open), -1), open) },
		"right side is not finite":        func() { Solve(Eq(Laplace(p), Log(Sub(g.X(), 0.5))), p) },
		"first guess is not finite":       func() { Solve(Eq(Laplace(open), open), open.Set(math.NaN()).Neumann(1)); open.Set(0) },
		"coefficient that is not finite":  func() { Solve(Eq(Quo(Laplace(p), Sub(g.X(), g.X())), 1), p) },
		"ILU has a zero pivot at row 0":   func() { Solve(Eq(Mul(swap, x), b), x.Set(0), GMRES, ILU) },
		"Jacobi.*zero pivot at row 0":     func() { Solve(Eq(Mul(swap, x), b), x.Set(0), GMRES, Jacobi) },
		"BiCGStab.*breakdown":             func() { Solve(Eq(Mul(swap, x), b), x.Set(0), BiCGStab) },
		"stagnated.*larger Restart":       func() { Solve(Eq(Mul(shift, y), Less(y.Grid().X(), 0.5)), y, GMRES, Restart(2)) },
		"one method":                      func() { Solve(Eq(Laplace(p), 1), p, CG, GMRES) },
		"cannot multiply p":               func() { Mul(swap, p) },
		"unknown itself":                  func() { Solve(Eq(Mul(swap, Mul(swap, x)), b), x) },
	} {
		fails(t, pattern, f)
		open.Neumann(0).Set(0)
	}
	if !slices.ContainsFunc(drawn, func(s Solution) bool { return len(s.History) == 4 && strings.Contains(s.Reason, "MaxIter") }) {
		t.Error("the history of the solve that ran out of iterations was not offered")
	}
	if Solve(Eq(Mul(swap, x), b), x); x.At(1) != 1 {
		t.Errorf("with no options x is %v", x.Data())
	}
	s := Solve(Eq(Add(Laplace(p), Mul(300, p)), 1), p.Set(0))
	near(t, "an indefinite problem's residual", trueResidual(Add(Laplace(p), Mul(300, p)), 1, p, g.Interior()), s.Residual, 1e-11)
}

func TestRoundingEndsASolveInFloat32(t *testing.T) {
	for _, scale := range []float64{1, 1e-25, 1e20} {
		g := onGo(t).NewGrid(Shape(129, 129), Float32)
		p := g.Field("p").Dirichlet(0)
		s := Solve(Eq(Neg(Laplace(p)), scale), p)
		if near(t, "the centre", p.At(64, 64)/scale, 0.0736678, 2e-7); !strings.Contains(s.Reason, "rounding") || s.Iterations > 25 {
			t.Errorf("for a source of %v: %v", scale, s)
		}
	}
}

func TestAFailedImplicitStepEndsTheRun(t *testing.T) {
	g := onGo(t).NewGrid(Shape(40, 40))
	u := g.TimeField("u").Dirichlet(0).Set(1)
	record := g.Points([]float64{0.5, 0.5}).Record(u)
	op := NewOperator(Eq(Dt(u), Mul(Greater(g.T(), 2.5), Laplace(u.Next()))).For(u.Next(), CG, NoPrecond, MaxIter(2)), record)
	fails(t, `u.Next\(\) in step 4 failed.*MaxIter`, func() { op.Run(10, 1) })
	if record.Len() != 4 || op.Time() != 4 {
		t.Errorf("it stopped at time %v, with %d rows", op.Time(), record.Len())
	}
}

func TestAnInterruptedSolveKeepsItsWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rt := newRuntime(t, Config{Backend: "go", Progress: func(p Progress) {
		if p.Step > 0 && p.Residual > 0 {
			cancel()
		}
	}})
	p := rt.NewGrid(Shape(200, 200)).Field("p").Dirichlet(0)
	rt.SetContext(ctx)
	err := Try(func() { Solve(Eq(Neg(Laplace(p)), 1), p, IR, Jacobi, MaxIter(1e9)) })
	rt.SetContext(t.Context())
	if !errors.Is(err, context.Canceled) || p.At(100, 100) <= 0 {
		t.Errorf("the error is %v, and the centre %v", err, p.At(100, 100))
	}
}

func TestFloat32SolvesKeepSmallTerms(t *testing.T) {
	for _, rt := range []*Runtime{onGo(t), compiledAlways(t, 1)} {
		g := rt.NewGrid(Shape(129, 129), Float32)
		k := g.Field("k").Set(Add(1, g.X()))
		for _, wave := range []float64{0, 0.01, 1} {
			u := g.TimeField("u").Neumann(0).Set(Add(300, Mul(wave, Cos(Mul(math.Pi, g.Y())))))
			NewOperator(Eq(Dt(u), Div(Mul(k, Grad(u.Next())))).For(u.Next())).Run(5, 100)
			near(t, "what is left of a wave on 300", Abs(Sub(u, 300)).Max(), 0, 2e-4)
		}
		p := g.Field("p").Neumann(0)
		Solve(Eq(Sub(Mul(0.01, p), Laplace(p)), 0.01), p)
		near(t, "the error with a weak reaction", Abs(Sub(p, 1)).Max(), 0, 1e-3)
		if s := Solve(Eq(Neg(Div(Mul(k, Grad(p)))), Cos(Mul(math.Pi, g.Y()))), p.Set(0), CG); s.Iterations > 25 {
			t.Errorf("a pure Neumann problem took %v", s)
		}
		q := rt.NewGrid(Shape(100_001), Float32).Field("q").Dirichlet(0)
		Solve(Eq(Neg(Laplace(q)), 8), q)
		near(t, "the top of a long parabola", q.Max(), 1, 1e-3)
	}
}

func TestASingularSystemIsNeverSolved(t *testing.T) {
	rt := onGo(t)
	for _, options := range [][]GridOption{{Shape(9)}, {Shape(19, 33)}, {Shape(9), Float32}, {Shape(19, 33), Float32}} {
		g := rt.NewGrid(options...)
		u, k := g.Field("u").Dirichlet(0), g.Field("k").Set(Where(Less(g.X(), 0.5), 0, 1))
		fails(t, `singular|stagnated|converge|zero pivot|diverged`, func() { Solve(Eq(Neg(Div(Mul(k, Grad(u)))), 1), u, MaxIter(2000)) })
	}
	a := rt.NewMatrix(2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{1, 1, 1, 1})
	b := a.Vector("b").SetData([]float64{1, 2})
	for _, options := range [][]SolveOption{nil, {GMRES, ILU}} {
		x := a.Vector("x")
		fails(t, `singular|stagnated|converge`, func() { Solve(Eq(Mul(a, x), b), x, options...) })
		if left := Sub(Mul(a, x), b).Norm(); left > 1e9 {
			t.Errorf("a failed solve with %v left the residual %g", options, left)
		}
	}
}
