package dsl

import (
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/stability"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Operator is a time step: statements that run in order, after which the time levels that they wrote advance.
type Operator struct {
	grid       *Grid
	name       string
	statements []Statement
	parts      []lower.Statement
	wavelets   []*sym.Node  // the frequencies that dt must sample
	spaced     []*sym.Field // those whose two levels are taken to lie dt apart
	usesStep   bool

	lowered  *lower.Result
	editions int // of the fields' conditions, when it was lowered
	counts   counts
	program  *handle // once the engine has it
	scratch  []*handle

	clock
	stepSeconds float64           // how long a step took last
	early       []stability.Probe // the fields before the first step, if stability depends on them
	running     atomic.Bool
}

// clock counts from the last change of dt, so that a run in parts has the very times of a whole one.
type clock struct {
	step, since int
	start, dt   float64
}

func (c clock) at(step int) float64 { return c.start + float64(float64(step-c.since)*c.dt) }

func (c clock) with(dt float64) clock {
	if dt != c.dt {
		c.start, c.since, c.dt = c.at(c.step), c.step, dt
	}
	return c
}

// NewOperator makes an operator of equations, injections, records and snapshots, all on one grid.
func NewOperator(statements ...Statement) *Operator {
	if len(statements) == 0 {
		fail("an operator needs a statement; give it an equation, as in NewOperator(Eq(Dt(u), Laplace(u)).For(u.Next()))")
	}
	op := &Operator{statements: slices.Clone(statements)}
	var targets []string
	for i, s := range statements {
		isPointer := reflect.ValueOf(s).Kind() == reflect.Pointer
		if s == nil || isPointer && reflect.ValueOf(s).IsNil() {
			fail("statement %d of the operator is nil; give the variable a value, or leave it out", i+1)
		}
		s = s.itself()
		op.statements[i] = s
		part, g := s.statement()
		switch {
		case op.grid != nil && g != op.grid:
			fail("%s and %s are on different grids; make one operator for each grid", op.parts[0].Subject().Brief(), part.Subject().Brief())
		case isPointer && slices.Index(op.statements, s) < i:
			fail("the %v is in the operator twice; make a second one for a second record", s)
		case part.Value.Uses(sym.UsesSeries) && part.Kind != lower.Inject && part.Kind != lower.Record:
			fail("the statement for %s uses a series, which has values only at points; put it in points.Inject", part.Subject().Brief())
		}
		op.grid, op.parts = g, append(op.parts, part)
		if t := part.Target; t != nil && !slices.Contains(targets, sym.At(t.Field, sym.Now).Brief()) {
			targets = append(targets, sym.At(t.Field, sym.Now).Brief())
		}
	}
	op.name = "the operator for " + strings.Join(targets, ", ")
	if targets == nil {
		op.name = "the operator that records " + op.parts[0].Value.Brief()
	}
	defer op.grid.rt.enter()()
	op.lower()
	return op
}

// lower makes the program, again if a field's conditions have changed.
func (op *Operator) lower() {
	if op.lowered != nil && op.editions == editionsOf(op.lowered.Fields) {
		return
	}
	op.lowered = lower.Operator(op.name, op.grid.sym, op.parts)
	op.editions, op.counts = editionsOf(op.lowered.Fields), countWork(op.lowered.Program)
	op.program, op.scratch = nil, make([]*handle, len(op.lowered.Bindings))
	op.survey()
}

func editionsOf(fields []*sym.Field) (sum int) {
	for _, f := range fields {
		if !f.Replayed {
			sum += stateOf(f).edition
		}
	}
	return sum
}

// survey finds what limits the choice of dt.
func (op *Operator) survey() {
	var roots []*sym.Node
	for _, part := range op.parts {
		roots = append(roots, part.Value)
	}
	for _, f := range op.lowered.Fields {
		for _, c := range f.Conditions {
			roots = append(roots, c.Value)
		}
	}
	op.wavelets, op.spaced, op.usesStep = nil, slices.Clone(op.lowered.Advanced), false
	sym.Walk(func(n *sym.Node) {
		switch {
		case n.Kind == sym.Wavelet && !n.Args[0].Uses(sym.UsesPosition|sym.UsesSeries):
			op.wavelets = append(op.wavelets, n.Args[0])
		case n.Kind == sym.Value && n.Level == sym.Prev:
			op.spaced = append(op.spaced, n.Field)
		case n.Kind == sym.Time || n.Kind == sym.TimeStep:
			op.usesStep = true
		}
	}, roots...)
}

// request names the program, and carries it if the engine does not have it yet.
// Its second result is to be called once the engine has answered.
func (op *Operator) request() (*engine.Run, func()) {
	rt := op.grid.rt
	if rt.holds(op.program) {
		return &engine.Run{Space: op.grid.space, ID: op.program.id}, func() {}
	}
	program := rt.newProgram()
	return &engine.Run{Space: op.grid.space, ID: program.id, Program: op.lowered.Program}, func() { op.program = program }
}

// Source returns the code that the operator runs: C, or on the go back end the program that it interprets.
func (op *Operator) Source() string {
	rt := op.grid.rt
	defer rt.enter()()
	op.lower()
	run, accepted := op.request()
	text := rt.call(&engine.Request{Source: run}).Text
	accepted()
	return text
}

// Time returns the operator's clock: the sum of all steps since it was made or reset.
func (op *Operator) Time() float64 {
	defer op.grid.rt.enter()()
	return op.at(op.step)
}

// Reset zeroes the operator's clock and the time fields that it writes, and empties its records and snapshots.
func (op *Operator) Reset() {
	defer op.claim("Reset")()
	defer op.grid.rt.enter()()
	for _, f := range op.lowered.Written {
		if s := stateOf(f); f.TimeOrder > 0 {
			s.times = [2]float64{}
			(&Field{formula: formula{sym.At(f, sym.Now)}, state: s}).set(sym.Num(0))
		}
	}
	op.clock, op.early = clock{}, nil
	for _, s := range op.statements {
		switch record := s.(type) {
		case *Traces:
			record.rows, record.times = nil, nil
		case *Frames:
			record.reel = reel{}
		}
	}
}

// claim keeps two runs of one operator from overlapping.
func (op *Operator) claim(what string) (release func()) {
	if !op.running.CompareAndSwap(false, true) {
		fail("%s cannot be called while %s is running; wait for that run to end", what, op.name)
	}
	return func() { op.running.Store(false) }
}

// String lists the statements.
func (op *Operator) String() string {
	lines := []string{op.name + ":"}
	for _, s := range op.statements {
		lines = append(lines, "  "+s.String())
	}
	return strings.Join(lines, "\n")
}
