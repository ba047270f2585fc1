// Package verify holds a back end to the go back end on the machine at hand, and times it against a copy.
package verify

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/ripple-hpc/ripple/dsl"
)

// A Case is a small simulation. Together the cases use every kind of statement, in both precisions.
type Case struct {
	Name      string
	tolerance float64
	run       func(rt *dsl.Runtime, scale int) [][]float64
}

// Cases returns them all.
func Cases() []Case {
	return []Case{
		{"3-D waves in float32, with sources, receivers and snapshots", 1e-4, waves},
		{"2-D diffusion in float64, with boundaries, reductions and a blow-up", 1e-11, diffusion},
	}
}

// Check runs the case on a runtime and on the judge, and returns the greatest difference relative to a result's size.
// From a scale of 3, its grids are large enough for a GPU's streaming kernels.
func (c Case) Check(rt, judge *dsl.Runtime, scale int) (worst float64, err error) {
	var got, want [][]float64
	if err := dsl.Try(func() { want, got = c.run(judge, scale), c.run(rt, scale) }); err != nil {
		return 0, err
	}
	for i := range want {
		if len(got[i]) != len(want[i]) {
			return 0, fmt.Errorf("result %d has %d values, and %d on the go back end", i+1, len(got[i]), len(want[i]))
		}
		size, difference := math.SmallestNonzeroFloat64, 0.0
		for n, x := range want[i] {
			size, difference = max(size, math.Abs(x)), max(difference, math.Abs(got[i][n]-x))
		}
		worst = max(worst, difference/size)
		if near := worst <= c.tolerance; !near {
			return worst, fmt.Errorf("result %d differs from the go back end's by %.2g of its size", i+1, worst)
		}
	}
	return worst, nil
}

func acoustic(g *dsl.Grid, width int) (*dsl.Field, dsl.Statement) {
	c := g.Field("c").Set(dsl.Where(dsl.Less(g.Z(), 150), 1500, 2500))
	damping := g.Sponge(width, c)
	u := g.TimeField("u", dsl.TimeOrder(2)).Set(dsl.Noise(1))
	return u, dsl.Eq(dsl.Add(dsl.Dtt(u), dsl.Mul(damping, dsl.Dt(u))), dsl.Mul(dsl.Mul(c, c), dsl.Laplace(u))).For(u.Next())
}

// waves has a shape that no tile divides, and two sources that share their nodes.
func waves(rt *dsl.Runtime, scale int) [][]float64 {
	g := rt.NewGrid(dsl.Shape(22*scale*scale-1, 19*scale+2, 37*scale), dsl.Spacing(10), dsl.Order(8), dsl.Float32)
	u, wave := acoustic(g, 4)
	shot, frames := g.Line([]float64{5, 5, 5}, []float64{195, 180, 333}, 40).Record(u), dsl.Snapshots(u, 7)
	sources := g.Points([]float64{101, 92, 153}, []float64{104, 95, 157})
	dsl.NewOperator(wave, sources.Inject(u.Next(), dsl.Ricker(100)), shot, frames).Run(20, 0.001)
	slice := dsl.Sample(u, dsl.Window{Lo: []int{0, 0, 9}, Hi: []int{20, 20, 10}})
	return [][]float64{slice.Values, u.Data(), shot.Data(), frames.Frame(2).Data()}
}

func diffusion(rt *dsl.Runtime, scale int) [][]float64 {
	g := rt.NewGrid(dsl.Shape(41*scale*scale*scale, 130*scale*scale), dsl.Spacing(1), dsl.Periodic(1))
	k := g.Field("k").Set(dsl.Add(1, dsl.Mul(0.5, dsl.Sin(dsl.Mul(g.X(), g.Y())))))
	u := g.TimeField("u").Set(dsl.Noise(2)).Dirichlet(dsl.Cos(g.T()), dsl.XMin).Neumann(0.1, dsl.XMax).SetAt(3, 5, 7)
	op := dsl.NewOperator(dsl.Eq(dsl.Dt(u), dsl.Div(dsl.Mul(k, dsl.Grad(u)))).For(u.Next()))
	op.Run(20, 0.1)
	results := [][]float64{{u.Sum()}, {u.Norm()}, {u.Min(), u.Max()}, u.Data()}
	// Far past the stable step it must fail, and name the step in which it did.
	step := math.NaN()
	if err := dsl.Try(func() { op.Run(8, 1e70) }); err != nil {
		if m := regexp.MustCompile(`in step (\d+)`).FindStringSubmatch(err.Error()); m != nil {
			step, _ = strconv.ParseFloat(m[1], 64)
		}
	}
	return append(results, []float64{step})
}

// A Rate is how fast a stencil ran.
type Rate struct {
	Name  string
	GPts  float64
	Bytes float64 // that each point must move
}

// Rates times two stencils in float32 on a cube of n nodes a side.
func Rates(rt *dsl.Runtime, n, steps int) (rates []Rate, err error) {
	measure := func(name string, bytes float64, s dsl.Statement) {
		op, best := dsl.NewOperator(s), 0.0
		for range 3 { // the first also tunes the launch
			best = max(best, op.Run(steps, 0.001).GPts)
		}
		rates = append(rates, Rate{name, best, bytes})
	}
	err = dsl.Try(func() {
		_, wave := acoustic(rt.NewGrid(dsl.Shape(n, n, n), dsl.Spacing(10), dsl.Order(8), dsl.Float32), n/16)
		measure("acoustic, order 8", 20, wave)
		u := rt.NewGrid(dsl.Shape(n, n, n), dsl.Spacing(1), dsl.Float32).TimeField("u").Set(dsl.Noise(3))
		measure("heat, order 2", 8, dsl.Eq(dsl.Dt(u), dsl.Laplace(u)).For(u.Next()))
	})
	return rates, err
}
