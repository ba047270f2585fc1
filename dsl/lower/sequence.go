package lower

import (
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// fuseBelow keeps a fused kernel small enough to compile quickly.
const fuseBelow = 1000

// action is a step that can still be moved or fused.
type action struct {
	step     ir.Step
	kernel   ir.Kernel
	stores   []ir.Store // the kernel's, as values of the graph
	accesses []ir.Access
	fill     int      // the halo that it helps to fill, or 0
	alone    bool     // it fuses with nothing
	call     *ir.Call // in place of a step
	early    bool     // it prepares for a statement, and moves up out of that one's way
}

// newAction takes a kernel whose stores name values of the graph.
func newAction(g *ir.Graph, step ir.Step, k ir.Kernel) action {
	a := action{step: step, kernel: g.Kernel(k), stores: k.Stores}
	a.accesses = a.kernel.Accesses()
	return a
}

// sequence is actions in an order that keeps their meaning.
type sequence struct {
	graph   *ir.Graph
	nodes   ir.Box // of the grid
	actions []action
}

// add fuses a with the latest action that it can reach and join, or else appends it.
func (s *sequence) add(a action) {
	at := len(s.actions)
	for ; at > 0; at-- {
		earlier := s.actions[at-1]
		depends, atOtherNodes := s.dependence(earlier, a)
		if !atOtherNodes && fits(earlier, a) {
			s.actions[at-1] = s.fuse(earlier, a)
			return
		}
		if depends {
			break
		}
	}
	if !a.early {
		at = len(s.actions)
	}
	s.actions = slices.Insert(s.actions, at, a)
}

// placeFill puts the actions that fill a halo, of which the last is its exchange,
// as early as they can go. If they widen an earlier fill they take its place,
// so that no second fill comes between two statements that could fuse.
func (s *sequence) placeFill(serial int, group []action) {
	for i := range group {
		group[i].fill, group[i].alone = serial, true
	}
	earlier := func(a action) bool { return a.fill == serial }
	at := slices.IndexFunc(s.actions, earlier)
	if at < 0 {
		for at = len(s.actions); at > 0; at-- {
			if depends, _ := s.dependence(s.actions[at-1], group[len(group)-1]); depends {
				break
			}
		}
	}
	s.actions = slices.Insert(slices.DeleteFunc(s.actions, earlier), at, group...)
}

func fits(a, b action) bool {
	return a.step.Kind == ir.Launch && a.step == b.step && !a.alone && !b.alone &&
		len(a.kernel.Code)+len(b.kernel.Code) < fuseBelow
}

// dependence reports whether the order of two actions matters, and whether it matters between different nodes.
func (s *sequence) dependence(a, b action) (depends, atOtherNodes bool) {
	if a.call != nil || b.call != nil {
		return true, true
	}
	if b.step.Kind == ir.Exchange {
		a, b = b, a
	}
	if a.step.Kind == ir.Exchange {
		depends = b.step.Kind == ir.Exchange && b.step.Slot == a.step.Slot ||
			slices.ContainsFunc(b.accesses, func(y ir.Access) bool {
				return y.Slot == a.step.Slot && (y.Writes || !y.Pointwise() || !s.nodes.Covers(b.step.Box))
			})
		return depends, depends
	}
	for _, x := range a.accesses {
		for _, y := range b.accesses {
			if x.Slot == y.Slot && (x.Writes || y.Writes) && a.step.Box.Reach(x.Offsets).Meets(b.step.Box.Reach(y.Offsets)) {
				depends = true
				atOtherNodes = atOtherNodes || !x.Pointwise() || !y.Pointwise()
			}
		}
	}
	return depends, atOtherNodes
}

// fuse returns one kernel that does a and then b at each node.
func (s *sequence) fuse(a, b action) action {
	values := make([]int, len(b.kernel.Code))
	for i, in := range b.kernel.Code {
		for n, arg := range in.Operands() {
			in.Args[n] = values[arg]
		}
		values[i] = s.graph.Add(in)
		for _, stored := range a.stores {
			if in.Op == ir.Load && in.Ref == stored.Slot && in.Offset == stored.Offset {
				values[i] = stored.Value
			}
		}
	}
	stores := slices.Clone(a.stores)
	for _, later := range b.kernel.Stores {
		later.Value = values[later.Value]
		stores = slices.DeleteFunc(stores, func(s ir.Store) bool { return s.Slot == later.Slot && s.Offset == later.Offset })
		stores = append(stores, later)
	}
	name := strings.Join(include(strings.Split(a.kernel.Name, "; "), b.kernel.Name), "; ")
	return newAction(s.graph, a.step, ir.Kernel{Name: name, Stores: stores})
}
