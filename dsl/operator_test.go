package dsl_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/ripple-hpc/ripple/dsl"
)

func info(t *testing.T, rt *Runtime) Info {
	t.Helper()
	i, err := rt.Info()
	if err != nil {
		t.Fatal(err)
	}
	return i
}

func TestSplitRunsAndReset(t *testing.T) {
	onEachBackend(t, func(t *testing.T, rt *Runtime) {
		g := rt.NewGrid(Shape(20, 17), Spacing(1), Order(4))
		u, c := g.TimeField("u", TimeOrder(2)).Neumann(Sin(g.T()), YMin), g.Field("c").Set(1)
		traces, frames := g.Line([]float64{1, 1}, []float64{9.5, 3.3}, 4).Record(u), Snapshots(u, 4)
		op := NewOperator(Eq(Dtt(u), Mul(c, Laplace(u))).For(u.Next()),
			g.Points([]float64{5.5, 4.2}).Inject(u.Next(), Ricker(0.5)), traces, frames)
		outcome := func(parts ...int) []float64 {
			op.Reset()
			if traces.Len() != 0 || frames.Len() != 0 || op.Time() != 0 || u.Norm()+u.Prev().Norm() != 0 || c.Min() != 1 {
				t.Error("Reset left something behind, or took a coefficient")
			}
			for _, steps := range parts {
				if got := op.Run(steps, 0.1).Steps; got != steps {
					t.Errorf("a run of %d steps reports %d", steps, got)
				}
			}
			return slices.Concat(u.Data(), u.Prev().Data(), traces.Data(), traces.Times(), frames.Frame(2).Data(), []float64{op.Time()})
		}
		if whole := outcome(11); !slices.Equal(outcome(3, 0, 1, 7), whole) || u.Norm() == 0 {
			t.Error("a run in parts differs from a whole one")
		}
	})
}

func TestOrderWithinAStep(t *testing.T) {
	g := onGo(t).NewGrid(Shape(4), Spacing(1))
	u, seen := g.TimeField("u").Set(g.X()), g.Field("seen")
	point := g.Points([]float64{1.25})
	early, late, clock := point.Record(u.Next()), point.Record(u.Next()), point.Record(g.T())
	op := NewOperator(
		early,
		Eq(u.Next(), Add(Shift(u.Next(), -1), 10)).On(g.Box([]int{1}, []int{3})),
		Eq(u.Next(), 99).On(g.Box([]int{2}, []int{2})),
		point.Inject(u.Next(), Mul(4, u)),
		late, clock, Eq(seen, u),
	)
	op.Run(1, 0.5)
	holds(t, "u", u.Data(), 0, 13, 13, 3)
	holds(t, "what the last statement saw", seen.Data(), 0, 1, 2, 3)
	holds(t, "the records", slices.Concat(early.Data(), late.Data()), 1.25, 13)
	op.Run(2, 0.25)
	holds(t, "the times", append(clock.Data(), op.Time()), 0, 0.5, 0.75, 1)
}

func TestOperatorsShareFields(t *testing.T) {
	onEachBackend(t, func(t *testing.T, rt *Runtime) {
		g := rt.NewGrid(Shape(9, 8), Spacing(1))
		build := func() (*Field, []Statement) {
			u, k := g.TimeField("u").Set(Noise(3)).Neumann(0), g.Field("k").Set(1)
			return u, []Statement{
				Eq(k, Add(k, Mul(0.1, Shift(u, 3, -2)))),
				Eq(Dt(u), Mul(Exp(Neg(k)), Laplace(u))).For(u.Next()),
			}
		}
		whole, both := build()
		NewOperator(both...).Run(5, 0.1)
		u, parts := build()
		first, second := NewOperator(parts[0]), NewOperator(parts[1])
		for range 5 {
			first.Run(1, 0.1)
			second.Run(1, 0.1)
		}
		holds(t, "the field of two operators", u.Data(), whole.Data()...)
	})
}

func TestSeriesAndReversed(t *testing.T) {
	g := onGo(t).NewGrid(Shape(2), Spacing(1))
	both, u := g.Points([]float64{0}, []float64{1}), g.TimeField("u")
	play := func(series Expr) (*Operator, *Traces) {
		traces := both.Record(u.Next())
		return NewOperator(Eq(u.Next(), 0), both.Inject(u.Next(), series), traces), traces
	}
	rows := [][]float64{{1, 2}, {3, 4}, {5, 6}}
	forward, traces := play(Series(rows))
	rows[0][0] = 99
	backward, reversed := play(traces.Reversed())
	forward.Run(1, 1)
	forward.Run(2, 1)
	holds(t, "the record", traces.Data(), 1, 2, 3, 4, 5, 6)
	fails(t, "covers 3 steps, and the operator for u would need 4", func() { forward.Run(1, 1) })
	backward.Run(2, 1)
	backward.Run(1, 1)
	holds(t, "the reversed record", reversed.Data(), 5, 6, 3, 4, 1, 2)

	kept, again := play(traces.Reversed())
	forward.Reset()
	kept.Run(3, 1)
	holds(t, "a record reversed before a Reset", again.Data(), 5, 6, 3, 4, 1, 2)
}

func TestSnapshots(t *testing.T) {
	onEachBackend(t, func(t *testing.T, rt *Runtime) {
		g := rt.NewGrid(Shape(3))
		u := g.TimeField("u").Set(1)
		frames := Snapshots(Mul(10, u), 3)
		op := NewOperator(Eq(Dt(u), 2).For(u.Next()), frames)
		op.Run(4, 0.5)
		op.Run(4, 0.5)
		var kept []float64
		for k := range frames.Len() {
			kept = append(kept, frames.Time(k), frames.Frame(k).At(1))
		}
		holds(t, "the times and frames", kept, 0, 10, 1.5, 40, 3, 70)
		fails(t, "there are 3 snapshots of 10.u, so no frame 3", func() { frames.Frame(3) })

		f := g.Field("f")
		seen := g.Points([]float64{0.5}).Record(f)
		NewOperator(Eq(f, frames.Reversed()), seen).Run(8, 1)
		holds(t, "the reversed frames", seen.Data(), 0, 70, 0, 0, 40, 0, 0, 10)
	})
}

func TestNewNumbersNeedNoCompiler(t *testing.T) {
	onEachBackend(t, func(t *testing.T, rt *Runtime) {
		g, rate := rt.NewGrid(Shape(8), Spacing(1)), Param("rate", 0)
		u, k := g.TimeField("u").Dirichlet(rate, XMin), g.Field("k").Set(1)
		// The power is computed ahead of the steps, and must follow the parameter too.
		op := NewOperator(Eq(Dt(u), Pow(Mul(rate, k), 1.5)).For(u.Next()))
		op.Run(1, 1)
		before := info(t, rt)
		rate.Set(4)
		op.Run(2, 0.5)
		k.Set(4)
		op.Run(1, 0.25)
		holds(t, "the face and the inside", []float64{u.At(0), u.At(5)}, 4, 8+16)
		if after := info(t, rt); after.Compiles != before.Compiles || after.CacheHits != before.CacheHits {
			t.Errorf("before:\n%v\nafter:\n%v", before, after)
		}
	})
}

func TestConditionAddedLaterCounts(t *testing.T) {
	g := onGo(t).NewGrid(Shape(3), Spacing(1))
	u := g.TimeField("u").Set(1)
	op := NewOperator(diffuse(u))
	op.Run(1, 0.25)
	u.Set(1).Neumann(0)
	op.Run(1, 0.25)
	holds(t, "u", u.Data(), 1, 1, 1)
}

// A compiled program calls the functions that a cell's operators stand for, and takes failures as errors.
func ExampleTry() {
	rt, err := NewRuntime(Config{Backend: "go"})
	if err != nil {
		panic(err)
	}
	defer rt.Close()
	err = Try(func() {
		g := rt.NewGrid(Shape(11))
		u := g.TimeField("u").Dirichlet(0, XMin).Dirichlet(1, XMax)
		op := NewOperator(Eq(Dt(u), Mul(0.5, Laplace(u))).For(u.Next()))
		op.Run(1000, 0.5*op.StableDt())
		fmt.Printf("%.3f\n", u.At(3))
		g.Points([]float64{2})
	})
	fmt.Println(err)
	// Output:
	// 0.300
	// point 0, at [2], is outside the grid, whose x runs from 0 to 1; move the point, or widen the grid
}
