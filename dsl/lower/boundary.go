package lower

import (
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// MaxReach is how far beyond a face with a condition a statement may read.
const MaxReach = 256

// timeOf returns the time at which a level's conditions are evaluated.
func (l *lowering) timeOf(v levelOf) *sym.Node {
	v = l.canonical(v)
	switch {
	case !l.running || v.field.TimeOrder > 0 && !l.advances(v.field):
		return sym.Make(sym.Node{Kind: sym.LevelTime, Field: v.field, Level: v.level})
	case v.level == sym.Next:
		return sym.Apply(ir.Add, sym.T(), sym.Dt())
	case v.level == sym.Prev:
		return sym.Apply(ir.Max, sym.Apply(ir.Sub, sym.T(), sym.Dt()), sym.Num(0))
	}
	return sym.T()
}

// holds reports whether a condition decides the outermost nodes. A staggered
// field has no nodes on a face, but its last ones lie beyond the high one.
func holds(f *sym.Field, c sym.Condition) bool {
	if f.Stagger[c.Axis] != 0 {
		return c.High
	}
	return !c.Neumann
}

// free returns the nodes that no condition decides.
func (l *lowering) free(f *sym.Field) ir.Box {
	box := l.grid.Box()
	for _, c := range f.Conditions {
		switch {
		case !holds(f, c):
		case c.High:
			box.Hi[c.Axis]--
		default:
			box.Lo[c.Axis]++
		}
	}
	return box
}

// holdAtStart applies the conditions that may have changed since they were last applied.
func (l *lowering) holdAtStart() {
	for _, f := range l.Fields {
		switch {
		case f.TimeOrder == 0 && f.ConditionsUse(sym.UsesTime):
			l.hold(&l.body, levelOf{f, sym.Now})
		case f.ConditionsUse(sym.UsesTime | sym.UsesParam):
			for i := range f.Stored() {
				l.hold(&l.setup, levelOf{f, sym.Now - sym.Level(i)})
			}
		}
	}
}

// hold sets the nodes that conditions decide. Reflections come first, so that Dirichlet wins.
func (l *lowering) hold(to *sequence, v levelOf) {
	f := v.field
	for _, stagger := range []int{1, 0} {
		for _, c := range f.Conditions {
			if holds(f, c) && f.Stagger[c.Axis] == stagger {
				to.add(l.extend(v, c, l.grid.Box(), 0, 0))
				delete(l.halos, l.slotOf(v))
			}
		}
	}
}

// extend returns a kernel that runs over a face and sets the layers from first to last beyond it.
func (l *lowering) extend(v levelOf, c sym.Condition, across ir.Box, first, last int) action {
	g, f, a, slot := l.graph, v.field, c.Axis, l.slotOf(v)
	box := across.With(a, c.Index(l.grid), c.Index(l.grid)+1)
	position := f.Stagger
	position[a] = 0
	given := l.evaluateInline(sym.AtTime(c.Value, l.timeOf(v)), position, box)
	var stores []ir.Store
	for layer := first; layer <= last; layer++ {
		offset := layer * c.Outward()
		halves := (2*offset + f.Stagger[a]) * c.Outward() // from the face
		value := given
		if image := g.Load(slot, ir.Along(a, -offset-f.Stagger[a])); c.Neumann {
			value = g.Apply(ir.Add, image, g.Apply(ir.Mul, g.Const(float64(halves)*l.grid.H[a]), given))
		} else if halves > 0 {
			value = g.Apply(ir.Sub, g.Apply(ir.Mul, g.Const(2), given), image)
		}
		stores = append(stores, ir.Store{Slot: slot, Offset: ir.Along(a, offset), Value: g.Narrow(value)})
	}
	return l.launch("boundary of "+sym.At(f, sym.Now).Brief(), box, stores...)
}

// halo is how much of a slot's surroundings is wanted, or is fresh.
type halo struct {
	ghosts  ir.Box // the nodes themselves
	borders ir.Box // what a share of the grid would read from its neighbours
	corners bool
	level   sym.Level
	serial  int // of the actions that filled it
}

func (h halo) with(other halo) halo {
	return halo{h.ghosts.Hull(other.ghosts), h.borders.Hull(other.borders), h.corners || other.corners, h.level, h.serial}
}

// fillHalos makes fresh whatever the action reads around the grid, or around a share of it.
func (l *lowering) fillHalos(a action) {
	if a.step.Box.Empty() {
		return
	}
	all := l.grid.Box()
	for slot, b := range l.Bindings {
		want := halo{ghosts: all, borders: all}
		for _, in := range a.kernel.Code {
			if in.Op == ir.Load && in.Ref == slot && b.Field != nil {
				read := a.step.Box.Reach(ir.Cell(in.Offset))
				shared := read.Hull(all.Reach(ir.Cell(in.Offset)))
				want = want.with(halo{ghosts: read, borders: shared, corners: axesOutside(shared, all) > 1})
			}
		}
		if want.borders == all {
			continue
		}
		v := l.levelIn(slot)
		fresh, ok := l.halos[slot]
		if !ok || fresh.level != v.level {
			l.fills++
			fresh = halo{level: v.level, serial: l.fills}
		}
		if wider := fresh.with(want); wider != fresh {
			l.halos[slot] = wider
			l.fill(v, wider)
		}
	}
}

func axesOutside(box, all ir.Box) int {
	count := 0
	for a := range ir.Axes {
		if box.Lo[a] < all.Lo[a] || box.Hi[a] > all.Hi[a] {
			count++
		}
	}
	return count
}

// levelIn returns the level that the statement in hand reads in a field's slot.
func (l *lowering) levelIn(slot int) levelOf {
	f := l.Bindings[slot].Field
	for _, level := range []sym.Level{sym.Now, sym.Prev} {
		if v := (levelOf{f, level}); l.reads[l.current][v] && l.slots[v] == slot {
			return v
		}
	}
	return l.canonical(levelOf{f, sym.Next})
}

// fill applies the conditions axis by axis, each across the ghosts of those before, and then exchanges.
func (l *lowering) fill(v levelOf, h halo) {
	to := &l.body
	if l.running && !l.varies(v.field) {
		to = &l.setup
	}
	var group []action
	add := func(a action) { group = append(group, a) }
	across := l.grid.Box()
	for _, a := range l.grid.Axes() {
		size := l.grid.Shape[a]
		depth := map[bool]int{false: -h.ghosts.Lo[a], true: h.ghosts.Hi[a] - size}
		deepest := max(depth[false], depth[true])
		var given []sym.Condition
		for _, face := range faces(a) {
			if c := v.field.Condition(face); c != nil {
				given = append(given, *c)
			}
		}
		if len(given) > 0 && deepest > MaxReach {
			sym.Fail("%q is read %d nodes beyond a face with a condition, and the limit is %d; use a smaller Shift",
				v.field.Name, deepest, MaxReach)
		}
		// On a short axis a ghost's image may be a ghost of the other face.
		for layer := 1; deepest+2 >= size && layer <= deepest; layer++ {
			for _, c := range given {
				add(l.extend(v, c, across, layer, layer))
			}
		}
		for _, c := range given {
			if deepest+2 < size && depth[c.High] > 0 {
				add(l.extend(v, c, across, 1, depth[c.High]))
			}
		}
		for _, c := range given {
			if h.corners && c.High {
				across.Hi[a] = h.ghosts.Hi[a]
			} else if h.corners {
				across.Lo[a] = h.ghosts.Lo[a]
			}
		}
	}
	add(action{step: ir.Step{Kind: ir.Exchange, Slot: l.slotOf(v), Box: h.borders, Corners: h.corners}})
	to.placeFill(h.serial, group)
}
