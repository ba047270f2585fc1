package dsl_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/backends/testranks"
	. "github.com/ripple-hpc/ripple/dsl"
)

func onRanks(t *testing.T, ranks int) *Runtime {
	t.Helper()
	return newRuntime(t, Config{Backend: "go", Ranks: ranks, Start: testranks.Start})
}

func TestReadsAndReductionsDoNotDependOnRanks(t *testing.T) {
	observe := func(rt *Runtime, shape []int) []float64 {
		g := rt.NewGrid(Shape(shape...))
		f := g.Field("f").Set(Add(Noise(3), g.X()))
		last := make([]int, len(shape))
		for i, n := range shape {
			last[i] = n - 1
		}
		f.SetAt(-2, last...)
		picture := Sample(Laplace(f), Window{Max: slices.Repeat([]int{3}, len(shape))})
		return slices.Concat(f.Data(), picture.Values, []float64{picture.Min, picture.Max, f.At(last...), f.Sum(), f.Norm(), f.Min(), Dx(f).Max()})
	}
	for _, shape := range [][]int{{1}, {3}, {1000}, {2, 2}, {31, 17}, {3, 50, 7}, {300, 301}} {
		want := observe(onGo(t), shape)
		for ranks := 2; ranks <= 6; ranks++ {
			for i, got := range observe(onRanks(t, ranks), shape) {
				if near(t, "a value", got, want[i], 1e-11*max(1, want[i], -want[i])); t.Failed() {
					t.Fatalf("that was value %d, for %v on %d ranks", i, shape, ranks)
				}
			}
		}
	}
}

func TestFieldsAndOperatorsOutliveAChangeOfRanks(t *testing.T) {
	for seed := range uint64(12) {
		want := newScenario(onGo(t), seed, 20).run(scenarioSteps)
		rt := onRanks(t, 1)
		s := newScenario(rt, seed, 20)
		op := NewOperator(s.statements...)
		for _, ranks := range []int{3, 3, 2, 1, 4, 5, 1} {
			op.Run(1, scenarioDt)
			if err := rt.SetRanks(ranks); err != nil {
				t.Fatal(err)
			}
		}
		s.agree(t, "after changes of ranks", s.run(), want, true)
	}
}

func TestOnlyStaleHalosAreExchanged(t *testing.T) {
	rt := onRanks(t, 3)
	before := 0
	expect := func(what string, want int) {
		t.Helper()
		info, err := rt.Info()
		if err != nil || info.Exchanges-before != want {
			t.Errorf("%s made %d exchanges (%v), want %d", what, info.Exchanges-before, err, want)
		}
		before = info.Exchanges
	}
	g := rt.NewGrid(Shape(30, 20))
	k, u := g.Field("k").Set(Add(1, Noise(1))), g.TimeField("u").Set(Noise(2))
	Mul(k, u).Sum()
	expect("pointwise work", 0)
	Laplace(u).Max()
	Dx(u).Max()
	expect("two reads of one halo", 1)
	u.SetAt(1, 0, 0)
	op := NewOperator(Eq(Dt(u), Div(Mul(k, Grad(u)))).For(u.Next()))
	op.Run(4, 1e-5)
	report := op.Run(6, 1e-5)
	expect("ten steps with a fixed coefficient", 1+10)
	if len(report.Ranks) != 3 || !strings.Contains(report.String(), "rank 2: compute") {
		t.Errorf("the report does not show three ranks:\n%v", report)
	}
	if info, _ := rt.Info(); !strings.Contains(info.String(), "30×20 nodes in 3×1 shares") {
		t.Errorf("the decomposition is missing from:\n%v", info)
	}
	fails(t, `"u" blew up`, func() { op.Run(2000, 1) })
}

func TestReplayedFramesHaveHalosOnRanks(t *testing.T) {
	image := func(rt *Runtime) []float64 {
		g := rt.NewGrid(Shape(12, 9), Periodic(0))
		u, sum := g.TimeField("u").Set(Noise(1)), g.Field("sum")
		frames := Snapshots(u, 2)
		NewOperator(Eq(Dt(u), Laplace(u)).For(u.Next()), frames).Run(7, 1e-3)
		NewOperator(Eq(sum, Add(Mul(0.5, sum), Laplace(frames.Reversed())))).Run(7, 1)
		return sum.Data()
	}
	if want := image(onGo(t)); !slices.Equal(image(onRanks(t, 4)), want) || want[0] == 0 {
		t.Error("the image on 4 ranks differs from that on 1")
	}
}
