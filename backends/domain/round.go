package domain

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// Round is one rank's part in some steps.
type Round struct {
	// Inner touches nothing that is being received, so it runs during the exchange. Rim is the rest.
	Inner, Rim *ir.Pass
	// Shifts has the shift of each of a step's rows.
	Shifts []ir.Vec
	// Reach is, for each slot, the offsets from the share that must be fresh when the round starts.
	Reach []ir.Box
	// Halo is how far from the share the round touches memory.
	Halo ir.Vec
}

// Round returns a rank's part in a program's set-up, or in some steps of its body.
func (d Domain) Round(rank int, p *ir.Program, setup bool, steps int) *Round {
	pass := p.Unroll(setup, steps)
	r := &Round{Shifts: []ir.Vec{{}}, Reach: make([]ir.Box, len(p.Slots))}
	share, territory := d.Share(rank), d.Territory(rank)
	needs := d.narrow(pass, p, territory)
	for _, s := range pass.Stages {
		for _, a := range s.Accesses {
			if !s.Box.Empty() {
				r.Halo = r.Halo.Max(s.Box.Reach(a.Offsets).Beyond(share))
			}
		}
		for _, part := range s.Parts {
			if !slices.Contains(r.Shifts, part.Shift) {
				r.Shifts = append(r.Shifts, part.Shift)
			}
		}
	}
	for slot, need := range needs {
		if kind := p.Slots[slot].Kind; (kind == ir.FieldSlot || kind == ir.FrameSlot) && d.mustReceive(pass, p, slot, need, territory) {
			need = need.Hull(share)
			r.Reach[slot] = ir.Box{Lo: need.Lo.Plus(share.Lo.Negated()), Hi: need.Hi.Plus(share.Hi.Negated()).Plus(ir.Vec{1, 1, 1})}
		}
	}
	r.divide(pass, territory)
	return r
}

// narrow works back from the end of a pass. Each stage keeps the rank's own nodes,
// and those that a later stage reads. It returns all that is read of each storage.
func (d Domain) narrow(pass *ir.Pass, p *ir.Program, territory ir.Box) []ir.Box {
	needs := make([]ir.Box, len(p.Slots))
	for i := len(pass.Stages) - 1; i >= 0; i-- {
		s := &pass.Stages[i]
		wanted, launch := territory, s.Box
		for _, a := range s.Accesses {
			if a.Writes && !needs[a.Slot].Empty() {
				wanted = wanted.Hull(needs[a.Slot].Less(a.Offsets))
			}
		}
		for a, size := range d.Shape {
			if d.Wraps(a) {
				launch = launch.Intersect(launch.With(a, 0, size))
			}
		}
		s.Box, s.Parts = ir.Box{}, nil
		for _, shift := range d.images(wanted) {
			if part := (ir.Part{Box: launch.Intersect(wanted.Moved(shift.Negated())), Shift: shift}); !part.Box.Empty() {
				s.Box, s.Parts = s.Box.Hull(part.Place()), append(s.Parts, part)
			}
		}
		for _, a := range s.Accesses {
			if !a.Writes {
				needs[a.Slot] = needs[a.Slot].Hull(s.Box.Reach(a.Offsets))
			}
		}
	}
	return needs
}

// mustReceive reports whether a pass reads any of a storage's halo before it has computed it.
func (d Domain) mustReceive(pass *ir.Pass, p *ir.Program, storage int, need, territory ir.Box) bool {
	written := slices.ContainsFunc(pass.Stages, func(s ir.Stage) bool {
		return slices.ContainsFunc(s.Accesses, func(a ir.Access) bool { return a.Slot == storage && a.Writes })
	})
	// What lies beyond a face of a buffer that changes is zero, or is filled before it is read.
	for a, size := range d.Shape {
		if written && !d.Wraps(a) {
			need = need.Intersect(need.With(a, 0, size))
		}
	}
	missing := need.Minus(territory)
	for _, s := range pass.Stages {
		for _, a := range s.Accesses {
			switch {
			case a.Slot != storage:
			case !a.Writes && slices.ContainsFunc(missing, s.Box.Reach(a.Offsets).Meets):
				return true
			case a.Writes && !p.Kernels[s.Kernel].AtSites:
				for _, part := range s.Parts {
					missing = ir.Without(missing, part.Place().Reach(a.Offsets))
				}
			}
		}
	}
	return false
}

// divide splits a pass into what can run before the halos arrive and what cannot.
// A node runs early if it touches only the rank's own memory, and all nodes that it must follow ran early.
func (r *Round) divide(pass *ir.Pass, territory ir.Box) {
	pass.Rows = pass.Steps * len(r.Shifts)
	inner, rim := *pass, *pass
	inner.Stages, rim.Stages, r.Inner, r.Rim = nil, nil, &inner, &rim
	early := make([]ir.Box, len(pass.Stages))
	for i := range pass.Stages {
		s := &pass.Stages[i]
		early[i] = territory
		for _, a := range s.Accesses {
			early[i] = early[i].Intersect(territory.Inset(a.Offsets))
		}
		for j := 0; j < i && territory != ir.Everywhere(); j++ {
			if d := ir.Distances(&pass.Stages[j], s); !d.Empty() {
				early[i] = early[i].Intersect(early[j].Inset(d))
			}
		}
		r.add(&inner, *s, func(place ir.Box) []ir.Box { return []ir.Box{place.Intersect(early[i])} })
		r.add(&rim, *s, func(place ir.Box) []ir.Box { return place.Minus(early[i]) })
	}
}

// add appends what choose keeps of a stage's parts.
func (r *Round) add(to *ir.Pass, s ir.Stage, choose func(place ir.Box) []ir.Box) {
	parts := s.Parts
	s.Box, s.Parts = ir.Box{}, nil
	for _, part := range parts {
		row := s.Step*len(r.Shifts) + slices.Index(r.Shifts, part.Shift)
		for _, place := range choose(part.Place()) {
			if !place.Empty() {
				s.Box, s.Parts = s.Box.Hull(place), append(s.Parts, ir.Part{Box: place.Moved(part.Shift.Negated()), Row: row, Shift: part.Shift})
			}
		}
	}
	if s.Parts != nil {
		to.Stages = append(to.Stages, s)
	}
}
