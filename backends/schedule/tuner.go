package schedule

import "github.com/ripple-hpc/ripple/backends/ir"

// Machine is what tile sizes depend on.
type Machine struct {
	Threads         int
	Private, Shared int // bytes of cache
}

// Blocked returns the tiling for work that gains nothing from skewing.
func (w *Work) Blocked() Tiling {
	if w.Layout.Shape[0] == 1 {
		return Tiling{Tile: ir.Vec{1, 64, 1 << 14}}
	}
	return Tiling{Tile: ir.Vec{32, 16, 1 << 14}}
}

// Tuner picks tilings.
type Tuner struct{ best Tiling }

// Fixed returns a tuner that keeps to one tiling.
func Fixed(t Tiling) *Tuner { return &Tuner{t} }

// NewTuner returns a tuner.
func NewTuner(w *Work, _ Machine, _ []byte, _ func([]byte)) *Tuner { return Fixed(w.Blocked()) }

// Next returns the tiling for the next batch.
func (t *Tuner) Next() Tiling { return t.best }

// Best returns the fastest tiling so far.
func (t *Tuner) Best() Tiling { return t.best }

// Observe takes the time of some steps.
func (t *Tuner) Observe(int, float64) {}
