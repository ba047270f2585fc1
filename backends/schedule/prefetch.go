package schedule

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// inflow is where a buffer first enters the cache: ahead of the first stage that touches it.
type inflow struct {
	storage int
	stage   stage
	lead    ir.Vec
}

func (w *Work) inflows(stages []stage) (inflows []inflow) {
	wave, _, _ := w.Roles()
	for _, s := range stages {
		l := &w.Launches[s.launch]
		for _, a := range l.Accesses {
			storage := s.storage[a.Slot]
			if l.Core >= 0 && !slices.ContainsFunc(inflows, func(f inflow) bool { return f.storage == storage }) {
				inflows = append(inflows, inflow{storage, s, ir.Along(wave, a.Offsets.Hi[wave]-1)})
			}
		}
	}
	return inflows
}

// prefetch spreads the next tile's traffic from memory over this tile's tasks.
// Otherwise a tile's first step would wait for memory, and memory for its other steps.
func (s *sweep) prefetch(tasks []entry, next ir.Vec) {
	wave, _, _ := s.Roles()
	var carriers []*entry
	for i := range tasks {
		if e := &tasks[i]; e.Function == s.Launches[e.launch].Core {
			carriers = append(carriers, e)
		}
	}
	// The last steps come first: the earlier ones still miss the cache along the tile's leaning side.
	slices.Reverse(carriers)
	rows := s.unit(wave)
	streams := rows * len(s.inflows)
	for n := 0; n < streams && len(carriers) > 0; n++ {
		f, e := s.inflows[n/rows], carriers[n*len(carriers)/streams]
		target := f.stage.within(s.tiles, next).Intersect(s.Launches[f.stage.launch].Box).Lo.Plus(f.lead)
		target[wave] += n % rows
		// A task that takes one row at a time covers them all with one stream.
		free := slices.Index(e.Ahead[:], Ahead{})
		if free >= 0 && n%rows < s.Launches[e.launch].Unit[wave] {
			slot := slices.Index(s.stages[e.Step*len(s.Launches)].storage, f.storage)
			e.Ahead[free] = Ahead{slot, s.Layout.Distance(target) - s.Layout.Distance(e.Box.Lo)}
		}
	}
}
