package schedule

import (
	"math"
	"testing"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// diffusion is a stencil of one radius along every axis, between two buffers that take turns.
func diffusion(shape ir.Vec, radius int) *Work {
	g := ir.NewGraph()
	sum := g.Load(0, ir.Vec{})
	for a, n := range shape {
		if n > 1 {
			sum = g.Apply(ir.Add, sum, g.Apply(ir.Add, g.Load(0, ir.Along(a, -radius)), g.Load(0, ir.Along(a, radius))))
		}
	}
	grid := ir.Grid{Shape: shape, Single: true}
	return &Work{Layout: ir.NewLayout(grid, ir.Vec{radius, radius, radius}), Program: &ir.Program{
		Grid: grid, Slots: make([]ir.Slot, 2), Rotate: []int{1, 0}, Body: []ir.Step{{Box: grid.Box()}},
		Kernels: []ir.Kernel{g.Kernel(ir.Kernel{Stores: []ir.Store{{Slot: 1, Value: sum}}})},
	}}
}

func TestGuessSkewsWhereItPays(t *testing.T) {
	m := Machine{Threads: 2, Private: 512 << 10, Shared: 32 << 20}
	large := diffusion(ir.Vec{400, 400, 400}, 4)
	if slope := large.Slope(); slope != (ir.Vec{4, 4, 4}) {
		t.Errorf("the slope is %v, want the radius", slope)
	}
	smaller := m
	smaller.Shared /= 4
	if roomy, tight := large.Guess(m), large.Guess(smaller); tight.Depth < 2 || roomy.Depth <= tight.Depth {
		t.Errorf("with a quarter of the cache %v became %v", roomy, tight)
	}
	for name, w := range map[string]*Work{
		"a grid that fits in cache": diffusion(ir.Vec{64, 64, 64}, 4),
		"a line":                    diffusion(ir.Vec{1, 1, 1 << 26}, 1),
		"a stencil across the grid": diffusion(ir.Vec{400, 400, 400}, 200),
	} {
		if got := w.Guess(m); got.Depth != 0 {
			t.Errorf("%s gets %v", name, got)
		}
	}
}

func TestTunerFindsAndRemembersABetterTiling(t *testing.T) {
	w, m := diffusion(ir.Vec{400, 400, 400}, 4), Machine{Threads: 2, Private: 512 << 10, Shared: 32 << 20}
	guess := w.Guess(m)
	want := guess
	want.Tile[1] /= 4
	// An imagined machine, on which every factor away from one tiling costs time.
	cost := func(c Tiling) float64 {
		away := func(a, b int) float64 { return math.Abs(math.Log(float64(a+1) / float64(b+1))) }
		return 0.1 * (1 + away(c.Depth, want.Depth) + away(c.Tile[0], want.Tile[0]) + away(c.Tile[1], want.Tile[1]))
	}
	var note []byte
	tuner := NewTuner(w, m, nil, func(text []byte) { note = text })
	for spent := 0.0; spent < 100; {
		next := tuner.Next()
		if spent < patience && next != guess {
			t.Fatalf("it tried %v after only %.1f s", next, spent)
		}
		tuner.Observe(1, cost(next))
		spent += cost(next)
	}
	if later := NewTuner(w, m, note, nil); tuner.Best() != want || later.Next() != want || len(later.Candidates) > 0 {
		t.Errorf("it ended with %v, and starts again with %v and %d to try; want %v and none", tuner.Best(), later.Next(), len(later.Candidates), want)
	}
}
