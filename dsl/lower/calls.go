package lower

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// expand numbers the statements, and puts before each solve the one that sets its guess aside.
func expand(statements []Statement) (all []Statement) {
	for i, s := range statements {
		if s.place = i; s.Kind == Solve {
			all = append(all, Statement{Kind: keepGuess, Target: s.Target, Value: s.Target, Box: s.Box})
		}
		all = append(all, s)
	}
	return all
}

func (l *lowering) addScratch(name string) int {
	return l.addSlot(ir.Slot{Name: name}, Binding{Statement: -1})
}

// keepGuess moves the unknown nodes to the solver's vector, and leaves zeros.
// What then remains of the equation is its right side, with all boundary terms.
func (l *lowering) keepGuess(s Statement) {
	target := levelOf{s.Target.Field, s.Target.Level}
	l.guess = l.addScratch("unknown")
	l.add(&l.body, l.copy(l.guess, l.slotOf(target), s.Box.Intersect(l.free(target.field))))
	s.Value = sym.Num(0)
	l.assign(s)
}

func (l *lowering) solve(s Statement) {
	f := s.Target.Field
	target, box := levelOf{f, s.Target.Level}, s.Box.Intersect(l.free(f))
	system := &ir.System{Box: box, Options: s.Options}
	right := l.addScratch("right side")
	if !box.Empty() {
		value := l.graph.Apply(ir.Neg, l.evaluate(s.Value, f.Stagger, box))
		l.add(&l.body, l.launch("right side for "+s.Target.Brief(), box, ir.Store{Slot: right, Value: l.graph.Narrow(value)}))
		system.Exact = l.linear(s.Value, target, box)
		if compact := secondOrder(s.Value, s.Target); compact != s.Value {
			system.Compact = new(l.linear(compact, target, box))
		}
	}
	if slices.ContainsFunc(system.Exact.Terms, func(t ir.Term) bool { return t.Matrix != ir.NoMatrix }) && (box != l.grid.Box() || f.Conditions != nil) {
		sym.Fail("a solve with a matrix is for all of %q, with no conditions or region; put those in the matrix's rows", f.Name)
	}
	for _, c := range f.Conditions {
		side, reaches := 0, box.Lo[c.Axis] == l.free(f).Lo[c.Axis]
		if c.High {
			side, reaches = 1, box.Hi[c.Axis] == l.free(f).Hi[c.Axis]
		}
		system.Open[c.Axis][side] = c.Neumann && reaches
		system.Halved[c.Axis][side] = c.Neumann && reaches && f.Stagger[c.Axis] == 0
	}
	l.call(&ir.Call{In: right, Out: l.guess, System: system}, s.Target)
	l.write(target, box, ir.Store{Value: l.graph.Load(l.guess, ir.Vec{})}, s.Target.Brief())
	l.hold(&l.body, target)
}

func (l *lowering) call(c *ir.Call, solved *sym.Node) {
	l.body.add(action{call: c})
	l.Solved = append(l.Solved, solved)
}

// secondOrder returns the expression with the shortest stencils for the target's derivatives.
func secondOrder(n, target *sym.Node) *sym.Node {
	return sym.Rewrite(n, func(m *sym.Node) *sym.Node {
		if m.Stencil.Order <= 2 || !m.Reads(target.Field) {
			return m
		}
		short := *m
		short.Stencil.Order = 2
		return sym.Make(short)
	})
}

// product reads a matrix's product with a vector, which a call computes beforehand.
func (e *evaluator) product(n *sym.Node, position ir.Vec) int {
	e.Matrices = include(e.Matrices, n.Matrix)
	operand, holds := n.Args[0], false
	if e.unknown != nil {
		sym.Walk(func(m *sym.Node) { holds = holds || m.Kind == sym.Value && *e.unknown == levelOf{m.Field, m.Level} }, operand)
	}
	switch {
	case !holds:
		return e.temporary(n, position)
	case operand.Kind != sym.Value || position != ir.Vec{}:
		sym.Fail("a solve cannot have %s; a matrix must multiply the unknown itself, with any factor outside, as in 2*(A*x)", n.Brief())
	}
	return e.graph.Load(unknownSlot-1-slices.Index(e.Matrices, n.Matrix), ir.Vec{})
}

func (l *lowering) multiply(t *temp) {
	all := l.grid.Box()
	value := l.graph.Narrow(l.evaluate(t.node.Args[0], t.stagger, all))
	in := l.graph.Instr(value)
	if in.Op != ir.Load || in.Offset != (ir.Vec{}) || l.Program.Slots[in.Ref].Kind != ir.FieldSlot {
		in.Ref = l.addScratch("operand")
		l.add(&l.body, l.launch(t.node.Args[0].Brief(), all, ir.Store{Slot: in.Ref, Value: value}))
	}
	l.call(&ir.Call{In: in.Ref, Out: t.slot, Matrix: slices.Index(l.Matrices, t.node.Matrix)}, nil)
	t.valid = ir.Everywhere()
}
