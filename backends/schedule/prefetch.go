package schedule

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// inflow is where a buffer enters the cache: ahead of the first stage that touches it.
type inflow struct {
	storage, stage int
	lead           ir.Vec
}

func (s *sweep) findInflows() {
	wave, _, _ := s.Roles()
	for i, stage := range s.stages {
		for _, a := range stage.Accesses {
			if s.launch(i).Core >= 0 && !slices.ContainsFunc(s.inflows, func(f inflow) bool { return f.storage == a.Slot }) {
				s.inflows = append(s.inflows, inflow{a.Slot, i, ir.Along(wave, a.Offsets.Hi[wave]-1)})
			}
		}
	}
}

// prefetch spreads the next tile's traffic from memory over this tile's tasks.
// Otherwise a tile's first step would wait for memory, and memory for its other steps.
func (s *sweep) prefetch(tasks []entry, next ir.Vec) {
	wave, _, _ := s.Roles()
	var carriers []*entry
	for i := range tasks {
		if e := &tasks[i]; e.Function == s.launch(e.stage).Core {
			carriers = append(carriers, e)
		}
	}
	// The last steps come first: the earlier ones still miss the cache along the tile's leaning side.
	slices.Reverse(carriers)
	rows := s.unit(wave)
	streams := rows * len(s.inflows)
	for n := 0; n < streams && len(carriers) > 0; n++ {
		f, e := s.inflows[n/rows], carriers[n*len(carriers)/streams]
		target := s.within(f.stage, next).Intersect(s.stages[f.stage].Box).Lo.Plus(f.lead)
		target[wave] += n % rows
		// A task that takes one row at a time covers them all with one stream.
		if free := slices.Index(e.Ahead[:], Ahead{}); free >= 0 && n%rows < s.launch(e.stage).Unit[wave] {
			e.Ahead[free] = Ahead{slices.Index(s.stages[e.stage].Storage, f.storage), s.Layout.Distance(target) - s.Layout.Distance(e.Box.Lo)}
		}
	}
}
