package ir

import "unsafe"

// Pass is what a back end runs: some steps of a program, unrolled, and cut down to one rank's work.
type Pass struct {
	Setup  bool // it comes from the program's set-up rather than its body
	Steps  int
	Rows   int // of the batch, that one round of the pass uses
	Stages []Stage
}

// Stage is a launch in one of a pass's steps.
type Stage struct {
	Index  int // in the program's set-up or body
	Kernel int
	Step   int
	Box    Box // around the places of its parts
	Parts  []Part
	// Storage says, for each slot, which slot had its memory when the pass began.
	Storage []int
	// Accesses are the kernel's, by storage.
	Accesses []Access
}

// Part is some nodes of a launch, or the sites among them.
type Part struct {
	Box Box
	Row int
	// Shift is how far from their own place the nodes are kept: a period, for the
	// images around a periodic axis. The row's pointers already allow for it.
	Shift Vec
}

// Place returns where the part's nodes are kept.
func (p Part) Place() Box { return p.Box.Moved(p.Shift) }

// Unroll returns the pass for some steps on the whole grid. The program's exchanges must already be launches.
func (p *Program) Unroll(setup bool, steps int) *Pass {
	pass, list := &Pass{Setup: setup, Steps: steps, Rows: steps}, p.Body
	if setup {
		list = p.Setup
	}
	storage := make([]int, len(p.Slots))
	for slot := range storage {
		storage[slot] = slot
	}
	accesses := make([][]Access, len(list))
	for i, launch := range list {
		accesses[i] = p.Kernels[launch.Kernel].Accesses()
	}
	for step := range steps {
		for i, launch := range list {
			s := Stage{Index: i, Kernel: launch.Kernel, Step: step, Box: launch.Box, Parts: []Part{{Box: launch.Box, Row: step}}, Storage: storage}
			for _, a := range accesses[i] {
				s.Accesses = append(s.Accesses, Access{storage[a.Slot], a.Writes, a.Offsets})
			}
			pass.Stages = append(pass.Stages, s)
		}
		storage = Rotated(storage, p.Rotate)
	}
	return pass
}

// Rotated returns what each slot holds after a step.
func Rotated[T any](held []T, rotate []int) []T {
	next := make([]T, len(held))
	for slot, from := range rotate {
		next[slot] = held[from]
	}
	return next
}

// Distances returns the range of (the earlier stage's node - the later one's)
// over all pairs of nodes that touch the same memory, when at least one writes it.
func Distances(earlier, later *Stage) (all Box) {
	for _, x := range earlier.Accesses {
		for _, y := range later.Accesses {
			if x.Slot == y.Slot && (x.Writes || y.Writes) && earlier.Box.Reach(x.Offsets).Meets(later.Box.Reach(y.Offsets)) {
				all = all.Hull(y.Offsets.Less(x.Offsets).Intersect(earlier.Box.Less(later.Box)))
			}
		}
	}
	return all
}

// Batch binds a program's slots and scalars. Both lists hold one row after
// another. A buffer is given by the address that the grid's node 0 has, or would have.
type Batch struct {
	Pointers []unsafe.Pointer
	Scalars  []float64
}

// Outcome is what running a pass found.
type Outcome struct {
	Fold    Op        // of the reduction, if any node of one was run
	Value   float64   // of that reduction
	Fault   *Fault    // the first value that was not finite
	Seconds []float64 // for each kernel
}

// Fault says where a checked store met a value that was not finite.
type Fault struct{ Step, Index, Kernel int }

// Reduce folds in the value of some more nodes.
func (o *Outcome) Reduce(fold Op, value float64) {
	if o.Fold != Const {
		value = fold.Combine(o.Value, value)
	}
	o.Fold, o.Value = fold, value
}

// Fail notes a fault, if it is the earliest.
func (o *Outcome) Fail(f Fault) {
	if o.Fault == nil || f.Step < o.Fault.Step || f.Step == o.Fault.Step && f.Index < o.Fault.Index {
		o.Fault = &f
	}
}

// Add takes in the outcome of other work, which began some steps later.
func (o *Outcome) Add(other Outcome, later int) {
	if other.Fold != Const {
		o.Reduce(other.Fold, other.Value)
	}
	if f := other.Fault; f != nil {
		o.Fail(Fault{f.Step + later, f.Index, f.Kernel})
	}
	if len(o.Seconds) == 0 {
		o.Seconds = make([]float64, len(other.Seconds))
	}
	for i, seconds := range other.Seconds {
		o.Seconds[i] += seconds
	}
}
