package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ripple-hpc/ripple/backends/codegen"
	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/jit"
	"github.com/ripple-hpc/ripple/backends/reference"
)

// compileAbove is the work, in instructions for each thread, from which a program that
// runs once is compiled. Pure Go would take a tenth of a compiler's time, but would take it again in every call.
const compileAbove = 10_000_000

// code is a program that a back end has made ready.
type code interface {
	// Run runs a pass some times over, each time with further rows of the batch.
	Run(pass *ir.Pass, batch ir.Batch, rounds int) ir.Outcome
	// Depth returns the number of steps that the next pass should have.
	Depth() int
	Schedule() string
}

// program is what a rank keeps of one.
type program struct {
	whole    *ir.Program // as lowered
	local    *ir.Program
	repeated bool
	layout   ir.Layout // that code was made for
	code     code
	queued   *queued // the code again, if it is for a device

	stepwise, interpret, unwatched bool

	depth  int            // that the ranks agreed on, or 0 if the code may choose
	rounds map[int]*round // by their steps, and 0 for the set-up

	period                   int            // steps after which the rotation is back where it began
	tallies                  map[int]*tally // by slot
	setupWrites, bodyWrites  []int          // field slots
	setupSlots, setupScalars []int
	settled                  []float64 // the state of those when the set-up last ran
}

// round has the reach of the rank that needs most, so that all agree on what is exchanged.
type round struct {
	*domain.Round
	exchanges bool
	routes    map[int][]route // by slot
}

func (e *Engine) program(r *Run, s *space) (*program, error) {
	if r.Program == nil {
		return e.programs[r.ID], nil
	}
	if err := r.Program.Verify(); err != nil {
		return nil, fmt.Errorf("internal error in %s: %w", r.Program.Name, err)
	}
	p := &program{whole: r.Program, local: localise(r.Program, s.domain), repeated: r.ID != 0, stepwise: r.Stepwise, interpret: r.Interpret,
		unwatched: r.Queued, rounds: map[int]*round{}}
	p.tallies = newTallies(p.whole, s.domain.Territory(e.comm.Rank()), e.comm.Size() == 1)
	p.survey()
	if p.repeated {
		e.programs[r.ID] = p
	}
	return p, nil
}

func (p *program) survey() {
	whole := p.whole
	p.setupWrites, p.bodyWrites = fieldsWritten(p.local, p.local.Setup), fieldsWritten(p.local, p.local.Body)
	// Any buffer that takes turns with a written one is written in time.
	for slot, from := range whole.Rotate {
		if from != slot {
			p.bodyWrites = append(p.bodyWrites, slot)
		}
	}
	p.period = 1
	for turned := whole.Rotate; !slices.IsSorted(turned); turned = ir.Rotated(turned, whole.Rotate) {
		p.period++
	}
	for _, step := range p.local.Setup {
		k := &p.local.Kernels[step.Kernel]
		for _, a := range k.Accesses() {
			p.setupSlots = append(p.setupSlots, a.Slot)
		}
		for _, in := range k.Code {
			if in.Op == ir.Scalar {
				p.setupScalars = append(p.setupScalars, in.Ref)
			}
		}
	}
}

func fieldsWritten(p *ir.Program, steps []ir.Step) (slots []int) {
	for _, step := range steps {
		for _, s := range p.Kernels[step.Kernel].Stores {
			if p.Slots[s.Slot].Kind == ir.FieldSlot && !slices.Contains(slots, s.Slot) {
				slots = append(slots, s.Slot)
			}
		}
	}
	return slots
}

func (p *program) nextDepth() int {
	if p.depth > 0 {
		return p.depth
	}
	return p.code.Depth()
}

func (e *Engine) source(r *Run) (string, error) {
	s := e.spaceFor(r.Space)
	p, err := e.program(r, s)
	if err != nil {
		return "", err
	}
	if e.compiled == nil && e.device == nil {
		return p.whole.String(), nil
	}
	if err := e.plan(p, s, 0, 1); err != nil {
		return "", err
	}
	layout := s.domain.Layout(e.comm.Rank(), p.halo().Max(s.layout.Halo))
	if e.device != nil {
		return e.job(p, layout).Source(e.device.Dialect), nil
	}
	return codegen.Generate(p.local, layout, codegen.Stepping).Whole(), nil
}

// ready makes the rounds, halos and code for some steps, and returns the depth of a round. All ranks succeed, or none.
func (b *batch) ready(ctx context.Context) (depth int, err error) {
	e, p, s, steps := b.Engine, b.program, b.space, len(b.Times)
	if err := e.agreeOnDepth(p, s); err != nil {
		return 0, err
	}
	if err := b.checkHollows(); err != nil {
		return 0, err
	}
	if depth = max(1, p.depth); p.depth > 0 {
		err = e.plan(p, s, 0, depth, steps%depth)
	} else {
		err = e.plan(p, s, 0, 1)
	}
	if err != nil {
		return 0, err
	}
	if err = e.widen(s, p.halo()); err == nil {
		err = b.place(ctx)
	}
	if err = e.agree(err); err != nil {
		return 0, err
	}
	// On one rank a deeper round needs no wider halo, so the code can choose the depth as it goes.
	depth = p.nextDepth()
	return depth, e.plan(p, s, depth, steps%depth)
}

func (e *Engine) agreeOnDepth(p *program, s *space) error {
	if p.stepwise || !p.repeated {
		p.depth = 1
	}
	if e.comm.Size() == 1 || p.depth > 0 {
		return nil
	}
	// The greatest of the negatives is the least depth.
	wish := []int{-1}
	switch {
	case s.layout.Share.Empty():
		wish[0] = -ir.Far
	case e.config.Tiling != nil:
		wish[0] = -max(1, e.config.Tiling.Depth)
	case e.compiled != nil:
		wish[0] = -e.compiled.Depth(p.local, s.layout)
	}
	err := e.comm.Max(wish)
	p.depth = -wish[0]
	return err
}

// plan makes the rounds of some lengths that are not there yet.
func (e *Engine) plan(p *program, s *space, lengths ...int) error {
	for _, steps := range lengths {
		if p.rounds[steps] != nil {
			continue
		}
		r := &round{Round: s.domain.Round(e.comm.Rank(), p.local, steps == 0, max(1, steps)), routes: map[int][]route{}}
		widths := slices.Clone(r.Halo[:])
		for _, reach := range r.Reach {
			below := reach.Lo.Negated()
			widths = slices.Concat(widths, below[:], reach.Hi[:])
		}
		if err := e.comm.Max(widths); err != nil {
			return err
		}
		r.Halo = ir.Vec(widths)
		for slot := range r.Reach {
			own := widths[(1+2*slot)*ir.Axes:]
			if r.Reach[slot] = (ir.Box{Lo: ir.Vec(own).Negated(), Hi: ir.Vec(own[ir.Axes:])}); !r.Reach[slot].Empty() {
				r.exchanges, r.routes[slot] = true, e.routes(s.domain, r.Reach[slot])
			}
		}
		p.rounds[steps] = r
	}
	return nil
}

func (p *program) halo() (halo ir.Vec) {
	for _, r := range p.rounds {
		halo = halo.Max(r.Halo)
	}
	return halo
}

// short reports whether a program is too little work to wait for a compiler.
func (e *Engine) short(p *program) bool {
	if p.interpret {
		return e.device == nil && e.config.Tiling == nil
	}
	return !p.repeated && e.config.Tiling == nil && p.local.Work(p.local.Body) < compileAbove*e.config.Threads*e.comm.Size()
}

func (p *program) use() codegen.Use {
	switch {
	case !p.repeated:
		return codegen.Once
	case p.stepwise:
		return codegen.Stepwise
	}
	return codegen.Stepping
}

func (p *program) dropCode() {
	if p.queued != nil {
		p.queued.Close()
	}
	p.code, p.queued = nil, nil
}

func (e *Engine) prepare(ctx context.Context, p *program, layout ir.Layout) error {
	if p.code != nil && p.layout == layout {
		return nil
	}
	p.layout, p.code = layout, nil
	if e.compiled == nil || e.short(p) {
		p.code = reference.New(p.local, layout, e.config.Threads)
		return nil
	}
	compiled, err := e.compiled.Compile(ctx, p.local, layout, p.use())
	switch {
	case err == nil:
		p.code = compiled
	case e.config.Backend == Auto && len(e.config.CC)+len(e.config.CFlags) == 0 && e.compilerIsBroken(ctx):
		e.missing = fmt.Errorf("%s cannot build OpenMP code; install gcc, or clang's libomp", e.compiled.Toolchain.Command[0])
		e.compiled = nil
		return e.prepare(ctx, p, layout)
	}
	return err
}

// compilerIsBroken tells a compiler that fails on everything from one that failed on a program.
func (e *Engine) compilerIsBroken(ctx context.Context) bool {
	empty := &ir.Program{Name: "an empty program", Grid: ir.Grid{Shape: ir.Vec{1, 1, 1}}, Scalars: ir.FixedScalars}
	_, err := e.compiled.Compile(ctx, empty, ir.NewLayout(empty.Grid, ir.Vec{}), codegen.Once)
	_, failed := errors.AsType[*jit.CompileError](err)
	return failed
}
