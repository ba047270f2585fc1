package schedule

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

const (
	maxDepth = 16
	// Processors stream best through long runs of memory: this much of a plane, or of a row in 2-D.
	planeBytes = 64 << 10
	rowBytes   = 8 << 10
	// sharers is the most cores that are taken to share the last cache.
	sharers = 8

	// A run must have taken this many seconds before another tiling is tried in it,
	// and then only one batch in every few is a trial.
	patience      = 2.0
	trialEvery    = 4
	shortestBatch = 0.005
	// gain is how much faster a trial must be, twice over, to be believed.
	gain = 1.04
)

// Machine is what tile sizes depend on.
type Machine struct {
	Threads, Ranks  int // each of the ranks on this machine has that many threads
	Private, Shared int // bytes of cache
}

// Blocked returns the tiling for work that gains nothing from skewing.
func (w *Work) Blocked() Tiling {
	// Where the later axes are short, a block takes more of the first, or it would cost more to plan than to run.
	const leastNodes = 1 << 13
	shape := w.Layout.Shape
	if shape[0] == 1 {
		return Tiling{Tile: ir.Vec{1, max(64, leastNodes/shape[ir.Last]&^15), 1 << 14}}
	}
	rows := ir.RoundUp(1+planeBytes/(shape[ir.Last]*w.Layout.ElementBytes()), 16)
	return Tiling{Tile: ir.Vec{max(32, leastNodes/(shape[1]*shape[ir.Last])&^15), rows, 1 << 14}}
}

// traffic counts the buffers that pass through the cache in each step, and finds how far from a node they are read.
func (w *Work) traffic() (buffers int, reach ir.Vec) {
	var slots []int
	for _, step := range w.Program.Body {
		if 8*w.Program.Nodes(step) <= w.Layout.Box().Size() {
			continue
		}
		for _, a := range w.Program.Kernels[step.Kernel].Accesses() {
			if reach = reach.Max(a.Offsets.Beyond(ir.Cell(ir.Vec{}))); !slices.Contains(slots, a.Slot) {
				slots = append(slots, a.Slot)
			}
		}
	}
	return len(slots), reach
}

// Guess returns a tiling from the cache sizes: as many steps as keep a thread's wavefront in its share.
func (w *Work) Guess(m Machine) Tiling {
	wave, shared, outer := w.Roles()
	shape, element := w.extent(), w.Layout.ElementBytes()
	buffers, reach := w.traffic()
	budget := m.Private + m.Shared/2/min(m.Threads*max(1, m.Ranks), sharers)
	if buffers*w.Layout.Bytes() <= budget*m.Threads || shape[wave] < 16 || shape[shared] < 4*m.Threads {
		return w.Blocked()
	}
	slope := w.Slope()
	if 8*slope[wave] > shape[wave] || 4*slope[shared] > shape[shared] {
		return w.Blocked()
	}
	t := Tiling{Tile: shape}
	if shared == ir.Last {
		t.Tile[wave], t.Tile[shared] = 16, rowBytes/element
	} else {
		if 4*slope[outer] < shape[outer] {
			t.Tile[outer] = min(shape[outer], rowBytes/element)
		}
		t.Tile[wave], t.Tile[shared] = 2, max(16*slope[shared], 2*planeBytes/(t.Tile[outer]*element), 16)
	}
	t.Tile[shared] = min(t.Tile[shared], ceilDiv(shape[shared], m.Threads))
	best, least := t, math.Inf(1)
	for {
		// The first step holds some slices of the wavefront, and each further one leans over more. Two steps that
		// spill lose less than one that fits.
		room := float64(6*budget/5) / float64((t.Tile[shared]+2*reach[shared])*t.Tile[outer]*element*buffers)
		first, lean := t.Tile[wave]+2*reach[wave], max(1, slope[wave])
		t.Depth = min(maxDepth, max(2, 1+(int(room)-first)/lean))
		spill := max(0, float64(first+lean)/room-1)
		// A round recomputes a rim of its neighbours' nodes, which must stay a small part of the share.
		for a, n := range shape {
			if n < w.Layout.Shape[a] {
				t.Depth = min(t.Depth, n/(8*max(1, slope[a])))
			}
		}
		t.Depth = max(1, t.Depth)
		// A step takes from memory its part of the round, and the side on which the tile leans. Each run of it starts slowly.
		lost := slope[shared] + rowBytes/(t.Tile[outer]*element)
		if cost := spill + 1/float64(t.Depth) + float64(lost)/float64(t.Tile[shared]); cost < least {
			best, least = t, cost
		}
		if t.Tile[shared] < 16 {
			return best
		}
		t.Tile[shared] = t.Tile[shared] * 3 / 4
	}
}

// Tuner refines a tiling during long runs, by trying its neighbours.
type Tuner struct {
	work     *Work
	remember func([]byte)
	memory
	seconds float64 // for one step with Tiling, in its latest batch
	spent   float64
	since   int // batches since the last trial
	wins    int // of the candidate in hand
}

// memory is what outlasts the process.
type memory struct {
	Tiling     Tiling
	Candidates []Tiling // still to be tried
	Tried      []Tiling
}

// Fixed returns a tuner that keeps to one tiling.
func Fixed(t Tiling) *Tuner { return &Tuner{Tiling: t} }

// NewTuner starts from a note that remember was given before, or else from a guess.
func NewTuner(w *Work, m Machine, note []byte, remember func([]byte)) *Tuner {
	t := &Tuner{work: w, remember: remember}
	if json.Unmarshal(note, &t.memory) != nil {
		t.adopt(w.Guess(m))
	}
	return t
}

func (t *Tuner) adopt(best Tiling) {
	t.Tiling, t.Candidates, t.Tried = best, nil, append(t.Tried, best)
	wave, shared, _ := t.work.Roles()
	propose := func(c Tiling) {
		if c.Depth <= 4*maxDepth && !slices.Contains(t.Tried, c) && !slices.Contains(t.Candidates, c) {
			t.Candidates = append(t.Candidates, c)
		}
	}
	if best.Depth > 0 {
		propose(Tiling{best.Depth + (best.Depth+1)/2, best.Tile})
		propose(Tiling{max(1, best.Depth*2/3), best.Tile})
	}
	for _, axis := range []int{shared, wave} {
		for _, size := range []int{best.Tile[axis] * 2, best.Tile[axis] / 2} {
			if size >= 2*t.work.unit(axis)-2 && size > 0 && min(size, best.Tile[axis]) < t.work.extent()[axis] {
				c := best
				c.Tile[axis] = size
				propose(c)
			}
		}
	}
	propose(t.work.Blocked())
}

func (t *Tuner) trying() bool {
	return len(t.Candidates) > 0 && t.spent >= patience && t.since >= trialEvery-1
}

// Next returns the tiling for the next batch.
func (t *Tuner) Next() Tiling {
	if t.trying() {
		return t.Candidates[0]
	}
	return t.Tiling
}

// Best returns the fastest tiling so far.
func (t *Tuner) Best() Tiling { return t.Tiling }

// Observe takes the time that some steps took with the tiling that Next gave.
func (t *Tuner) Observe(steps int, seconds float64) {
	if seconds < shortestBatch {
		t.since = 0
		return
	}
	each := seconds / float64(steps)
	if !t.trying() {
		// Other work on the machine only ever slows a batch, so the fastest of a few is the truest.
		if t.since == 0 || each < t.seconds {
			t.seconds = each
		}
		t.spent, t.since = t.spent+seconds, t.since+1
		return
	}
	t.since = 0
	switch candidate := t.Candidates[0]; {
	case each*gain > t.seconds:
		t.Candidates, t.Tried, t.wins = t.Candidates[1:], append(t.Tried, candidate), 0
	case t.wins == 0:
		t.wins++
		return
	default:
		t.adopt(candidate)
		t.wins = 0
	}
	if note, err := json.Marshal(t.memory); err == nil {
		t.remember(note)
	}
}
