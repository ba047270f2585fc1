package dsl

import (
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// once runs statements with no clock, and returns the value of a reduction among
// them. It calls done, if there is one, when they have run. The caller has entered.
func (g *Grid) once(name string, done func(), statements ...lower.Statement) float64 {
	lowered := lower.Once(name, g.sym, statements...)
	scratch := make([]*handle, len(lowered.Bindings))
	defer g.rt.release(scratch...)
	return g.run(lowered, scratch, done)
}

func (g *Grid) run(lowered *lower.Result, scratch []*handle, done func()) (value float64) {
	run := &engine.Run{Space: g.space, Program: lowered.Program, Times: []float64{0}}
	run.Slots, run.Scalars = g.bind(lowered, scratch, false), scalarValues(lowered.Scalars, 0, 0)
	run.Matrices = g.rt.matrices(lowered)
	check(g.rt.exchange(&engine.Request{Run: run}, func(reply *engine.Reply) {
		value = reply.Ran.Value
		if done != nil {
			done()
		}
	}))
	return value
}

// bind finds the buffer for each field slot, and makes those that are missing
// in scratch. With share set a field's spare stays with it, for every operator to use.
func (g *Grid) bind(lowered *lower.Result, scratch []*handle, share bool) []engine.Bound {
	bound := make([]engine.Bound, len(lowered.Bindings))
	for i, b := range lowered.Bindings {
		if lowered.Program.Slots[i].Kind != ir.FieldSlot {
			continue
		}
		home := &scratch[i]
		if b.Field != nil {
			switch s := stateOf(b.Field); {
			case b.Copy < b.Field.Stored():
				bound[i].Buffer = s.buffer(b.Copy).id
				continue
			case b.Copy < len(s.buffers):
				home = &s.buffers[b.Copy]
			case share:
				s.buffers = append(s.buffers, nil)
				home = &s.buffers[b.Copy]
			}
		}
		if !g.rt.holds(*home) {
			epoch := g.rt.epoch
			*home = g.rt.mustAllocate(g, 1, "working space for "+lowered.Program.Name)[0]
			if g.rt.epoch != epoch {
				return g.bind(lowered, scratch, share)
			}
		}
		bound[i].Buffer = (*home).id
	}
	return bound
}

func scalarValues(scalars []*sym.Node, t, dt float64) []float64 {
	values := make([]float64, len(scalars))
	for i, n := range scalars {
		values[i] = valueOf(n, t, dt)
	}
	return values
}

// valueOf computes an expression that is the same at every node.
func valueOf(n *sym.Node, t, dt float64) float64 {
	switch n.Kind {
	case sym.Number:
		return n.Value
	case sym.Time:
		return t
	case sym.TimeStep:
		return dt
	case sym.Param:
		return n.Parameter.Owner.(*Parameter).Value()
	case sym.LevelTime:
		return stateOf(n.Field).times[sym.Now-n.Level]
	case sym.Pointwise:
		var args [3]float64
		for i, arg := range n.Operands() {
			args[i] = valueOf(arg, t, dt)
		}
		return n.Op.Apply(args[0], args[1], args[2], 0)
	default:
		return valueOf(n.Meaning()[0], t, dt)
	}
}
