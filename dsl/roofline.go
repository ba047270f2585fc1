package dsl

import (
	"fmt"
	"slices"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/engine"
)

// Roofline is the most that this machine and back end were measured to do.
type Roofline struct {
	GBs    float64 // streaming through memory
	GFlops float64 // on values in cache, in the grid's precision
}

func (r Roofline) String() string { return fmt.Sprintf("%.3g GB/s, %.3g GFLOP/s", r.GBs, r.GFlops) }

// Roofline measures the limits that the run can be held against, which takes
// about half a second. The best figures ever seen on this machine are kept, since a busy one measures low.
func (r Report) Roofline() Roofline {
	if r.grid == nil {
		fail("this report is empty; take the one that Run returns")
	}
	return r.grid.roofline(true)
}

// KnownRoofline is the [Report.Roofline] that was last measured here. It measures only if there is none.
func (r Report) KnownRoofline() Roofline {
	if r.grid != nil {
		if known := r.grid.roofline(false); known.GBs > 0 {
			return known
		}
	}
	return r.Roofline()
}

func (g *Grid) roofline(measure bool) Roofline {
	note := func(values ...float64) []float64 {
		defer g.rt.enter()()
		return g.rt.call(&engine.Request{Note: &engine.Note{Name: fmt.Sprint("roofline ", g.sym.Single), Values: values}}).Values
	}
	var known Roofline
	if values := note(); len(values) == 2 {
		known = Roofline{values[0], values[1]}
	}
	if !measure {
		return known
	}
	info, err := g.rt.Info()
	check(err)
	precision := Float64
	if g.sym.Single {
		precision = Float32
	}
	threads := info.Threads * len(info.Hosts)
	var streaming float64
	if slices.Contains(device.Backends(), info.Backend) {
		// A step on a GPU is over before its launch has paid, so the device times a copy itself.
		bytes := 1 << 24
		if !info.Devices[0].OnCPU {
			const fillsGPU = 256 // as so many threads' work
			bytes, threads = 1<<28, fillsGPU*len(info.Hosts)
		}
		streaming, err = g.rt.CopyRate(bytes)
		check(err)
		streaming *= float64(len(info.Hosts)) / 1e9
	} else {
		streaming = g.rt.streamingRate(threads)
	}
	roof := Roofline{max(known.GBs, streaming), max(known.GFlops, g.rt.peakRate(threads, precision))}
	note(roof.GBs, roof.GFlops)
	_, err = g.rt.Info() // frees the fields that were measured on
	check(err)
	return roof
}

// streamingRate adds one large field to another, a step at a time so that nothing stays in cache.
func (rt *Runtime) streamingRate(threads int) (best float64) {
	g := rt.NewGrid(Shape(min(max(threads, 2), 16) << 23))
	a, b := g.Field("a").Set(1), g.Field("b").Set(1)
	op := NewOperator(Eq(a, Add(a, Mul(0.5, b))))
	for range 5 {
		best = max(best, op.Run(1, 1).GBs)
	}
	return best
}

// peakRate runs many short chains of multiply-adds, which the processor can overlap.
func (rt *Runtime) peakRate(threads int, precision Precision) (best float64) {
	g := rt.NewGrid(Shape(threads<<13), precision)
	a := g.Field("a").Set(0.5)
	total := Const(0)
	for chain := range 24 {
		e := Const(float64(chain) / 4096)
		for range 4 {
			e = Add(Mul(e, a), 1.0/64)
		}
		total = Add(total, Mul(e, a))
	}
	op := NewOperator(Eq(a, Add(Mul(total, 0.125), 0.25)))
	for steps, seconds := 4, 0.0; seconds < 0.02; steps *= 2 {
		report := op.Run(steps, 1)
		best, seconds = max(best, report.GFlops), report.Seconds
	}
	return best
}
