package dsl_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/backends/schedule"
	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

func TestAWornWorkerIsReplacedAndNothingIsLost(t *testing.T) {
	worker, pid := notedWorker(t)
	rt := newRuntime(t, Config{Backend: "openmp", CC: []string{testtool.Need(t, "gcc")}, CFlags: []string{"-O0"}, Worker: worker})
	rt.RenewAfter(2)
	u := rt.NewGrid(Shape(4)).TimeField("u", TimeOrder(2))
	frames := Snapshots(u, 1)
	falling := NewOperator(Eq(Dtt(u), 2).For(u.Next()), frames)
	A := rt.NewMatrix(2, []int{0, 1}, []int{1, 0}, []float64{2, 3})
	count := A.Vector("count")
	var workers []int
	for i := range 3 {
		falling.Run(1, 1)
		NewOperator(Eq(count, Add(count, i+1))).Run(1, 1)
		count.SetAt(count.At(1)+1, 1)
		workers = append(workers, pid())
	}
	holds(t, "the results", []float64{u.At(1), frames.Frame(2).At(3), Mul(A, count).Sum()}, 12, 6, 2*9+3*6)
	if len(slices.Compact(workers)) != 3 {
		t.Errorf("the workers were %v", workers)
	}
}

// sines is long enough to be printed in pieces, and has values for each loop.
func sines(g *Grid, u Expr, terms int) Expr {
	sum := Const(0)
	for i := range terms {
		phase := []Operand{g.X(), g.Y(), Add(u, Param("p", 0.5))}[i%3]
		sum = Add(sum, Mul(Sin(Mul(float64(i+1), phase)), Shift(u, i%2, 0)))
	}
	return Quo(sum, terms)
}

func TestLongKernelsMatchTheReference(t *testing.T) {
	t.Parallel()
	run := func(config Config) []float64 {
		g := newRuntime(t, config).NewGrid(Shape(5, 40))
		u := g.TimeField("u").Neumann(1).Set(Noise(1))
		long := sines(g, u, 540)
		traces := g.Points([]float64{0.3, 0.4}).Record(long)
		NewOperator(Eq(u.Next(), long), traces).Run(1, 1)
		return slices.Concat(u.Data(), traces.Data(), []float64{long.Sum()})
	}
	want := run(Config{Backend: "go"})
	got := run(Config{Backend: "openmp", CC: []string{testtool.Need(t, "gcc")}, CFlags: []string{"-O0"},
		Tiling: &schedule.Tiling{Tile: [3]int{1, 8, 64}}}) // with which even Sum is compiled
	for i := range want {
		near(t, "a value", got[i], want[i], 1e-9*(1+math.Abs(want[i])))
	}
}

// A compiler's time is in proportion to the source only if no function grows with it.
func TestLongFormulasGiveShortFunctionsAndLittleWorkingSpace(t *testing.T) {
	t.Parallel()
	g := newRuntime(t, Config{Backend: "openmp", CC: []string{testtool.Need(t, "gcc")}}).NewGrid(Shape(21, 21))
	u := g.TimeField("u")
	source := NewOperator(Eq(u.Next(), sines(g, u, 3000))).Source()
	for function := range strings.SplitSeq(source, "\n}") {
		if strings.Contains(function, "_kept {") {
			continue // a struct
		}
		if lines, loops := strings.Count(function, "\n"), strings.Count(function, "EACH_LANE v"); lines > 3000 || loops > 12 {
			t.Fatalf("a function has %d lines and %d loops over lanes:\n%.200s", lines, loops, function)
		}
	}
	if strings.Contains(source, "slot[100]") {
		t.Error("the operator has over 100 buffers")
	}
}
