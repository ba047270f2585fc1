package lower

import (
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Formula is an assignment as it is far from the edges, for analysis.
type Formula struct {
	Target int // an index of Formulas.Levels
	Box    ir.Box
	Code   []ir.Instr // its value is the last; a load's slot is an index of Formulas.Levels
}

// Formulas is a step's assignments, with no storage decided and nothing fused or set aside.
type Formulas struct {
	List    []Formula
	Levels  []*sym.Node
	Scalars []*sym.Node
}

// Unfold returns the formulas of an operator's assignments.
func Unfold(name string, grid *sym.Grid, statements []Statement) Formulas {
	l := newLowering(name, grid, statements, true)
	l.Advanced = l.Fields // so that Next is never taken for Now
	var all Formulas
	for _, f := range l.Fields {
		for level := sym.Next - sym.Level(f.Stored()); level <= sym.Next; level++ {
			l.slots[levelOf{f, level}] = len(all.Levels)
			all.Levels = append(all.Levels, sym.At(f, level))
		}
	}
	for _, s := range l.statements {
		if s.Kind != Assign {
			continue
		}
		e := l.newEvaluator(ir.Box{}) // no node, so none is near an edge
		e.inline = true
		value := e.at(s.Value, s.Target.Field.Stagger)
		kernel := l.graph.Kernel(ir.Kernel{Stores: []ir.Store{{Value: value}}})
		all.List = append(all.List, Formula{l.slots[levelOf{s.Target.Field, s.Target.Level}], s.Box, kernel.Code})
	}
	all.Scalars = l.Scalars
	return all
}
