package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/codegen"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/jit"
	"github.com/ripple-hpc/ripple/backends/reference"
)

// compileAbove is the work, in instructions for each thread, that the pure-Go
// back end does in the time that a compiler takes. It applies only to programs that run once.
const compileAbove = 40_000_000

// code is a program that a back end has made ready.
type code interface {
	Setup(ir.Batch)
	Run(ir.Batch) ir.Outcome
	Stride() int
	Schedule() string
}

type program struct {
	whole  *ir.Program // as lowered
	local  *ir.Program
	halo   ir.Vec
	layout ir.Layout // that code was made for
	code   code

	setupSlots, setupScalars []int
	settled                  []float64 // their state when the set-up last ran
}

// program returns a run's program, and makes the halos wide enough for it.
func (e *Engine) program(r *Run) (*program, ir.Layout, error) {
	p := e.programs[r.ID]
	if r.Program != nil {
		if err := r.Program.Verify(); err != nil {
			return nil, ir.Layout{}, fmt.Errorf("internal error in %s: %w", r.Program.Name, err)
		}
		p = newProgram(r.Program)
		if r.ID != 0 {
			e.programs[r.ID] = p
		}
	}
	s := e.spaceFor(r.Space)
	err := e.widen(s, p.halo)
	return p, s.layout, err
}

func (e *Engine) source(r *Run) (string, error) {
	p, layout, err := e.program(r)
	switch {
	case err != nil:
		return "", err
	case e.compiled == nil:
		return p.whole.String(), nil
	}
	return codegen.Generate(p.local, layout, true).Source, nil
}

func (e *Engine) prepare(ctx context.Context, p *program, layout ir.Layout, repeated bool) error {
	if p.code != nil && p.layout == layout {
		return nil
	}
	p.layout, p.code = layout, nil
	short := !repeated && e.config.Tiling == nil && p.local.Work(p.local.Body) < compileAbove*e.config.Threads
	if e.compiled == nil || short {
		p.code = reference.New(p.local, layout, e.config.Threads)
		return nil
	}
	compiled, err := e.compiled.Compile(ctx, p.local, layout, repeated)
	switch {
	case err == nil:
		p.code = compiled
	case e.config.Backend == Auto && len(e.config.CC)+len(e.config.CFlags) == 0 && e.compilerIsBroken(ctx):
		e.missing = fmt.Errorf("%s cannot build OpenMP code; install gcc, or clang's libomp", e.compiled.Toolchain.Command[0])
		e.use(nil)
		return e.prepare(ctx, p, layout, repeated)
	}
	return err
}

// compilerIsBroken tells a compiler that fails on everything from one that failed on a program.
func (e *Engine) compilerIsBroken(ctx context.Context) bool {
	empty := &ir.Program{Name: "an empty program", Grid: ir.Grid{Shape: ir.Vec{1, 1, 1}}, Scalars: ir.FixedScalars}
	_, err := e.compiled.Compile(ctx, empty, ir.NewLayout(empty.Grid, ir.Vec{}), false)
	_, failed := errors.AsType[*jit.CompileError](err)
	return failed
}

func (e *Engine) run(ctx context.Context, r *Run) (*Ran, error) {
	p, layout, err := e.program(r)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := e.prepare(ctx, p, layout, r.ID != 0); err != nil {
		return nil, err
	}
	ran := &Ran{CompileSeconds: time.Since(start).Seconds()}
	if len(r.Times) > 0 {
		stale := r.First && !slices.Equal(p.settled, e.setupInputs(p, r))
		batch := e.bind(p.whole, r, ran)
		if stale {
			p.code.Setup(ir.Batch{Steps: 1, Pointers: batch.Pointers, Scalars: batch.Scalars})
			e.account(p.whole, p.whole.Setup, r, 1)
			p.settled = e.setupInputs(p, r)
		}
		out := p.code.Run(batch)
		ran.Value, ran.Fault = out.Value, out.Fault
		for i, seconds := range out.Seconds {
			if seconds > 0 {
				ran.Kernels = append(ran.Kernels, KernelTime{p.local.Kernels[i].Name, seconds})
			}
		}
		e.account(p.whole, p.whole.Body, r, batch.Steps)
	}
	ran.Stride, ran.Schedule = p.code.Stride(), p.code.Schedule()
	return ran, nil
}

// account notes what some steps did to their buffers.
func (e *Engine) account(p *ir.Program, steps []ir.Step, r *Run, times int) {
	touch := func(slot int) {
		if b := e.buffers[r.Slots[slot].Buffer]; b != nil {
			e.touch(&b.storage)
		}
	}
	for _, step := range steps {
		if step.Kind == ir.Exchange {
			e.exchanges += times
			continue
		}
		for _, s := range p.Kernels[step.Kernel].Stores {
			touch(s.Slot)
		}
	}
}

// setupInputs returns the present stamps of the buffers that the set-up uses, and the values of its scalars.
func (e *Engine) setupInputs(p *program, r *Run) []float64 {
	var inputs []float64
	for _, slot := range p.setupSlots {
		inputs = append(inputs, float64(e.buffers[r.Slots[slot].Buffer].stamp))
	}
	for _, i := range p.setupScalars {
		inputs = append(inputs, r.Scalars[i])
	}
	return inputs
}

func newProgram(whole *ir.Program) *program {
	p := &program{whole: whole, local: localise(whole), halo: whole.Halo()}
	for _, step := range whole.Setup {
		if step.Kind == ir.Exchange {
			p.setupSlots = append(p.setupSlots, step.Slot)
			continue
		}
		k := &whole.Kernels[step.Kernel]
		for _, a := range k.Accesses() {
			p.setupSlots = append(p.setupSlots, a.Slot)
		}
		for _, in := range k.Code {
			if in.Op == ir.Scalar {
				p.setupScalars = append(p.setupScalars, in.Ref)
			}
		}
	}
	return p
}

// bind gives every step its addresses and scalars, and leaves each buffer with
// the storage that it will have when the batch is done.
func (e *Engine) bind(p *ir.Program, r *Run, ran *Ran) ir.Batch {
	steps := len(r.Times)
	batch := ir.Batch{Steps: steps, Pointers: make([]unsafe.Pointer, 0, steps*len(p.Slots)), Scalars: slices.Repeat(r.Scalars, steps)}
	ran.Tables = make([]Floats, len(p.Slots))
	stores, holder := make([]storage, len(p.Slots)), make([]int, len(p.Slots))
	origins := make([]unsafe.Pointer, len(p.Slots))
	for i, slot := range p.Slots {
		holder[i] = i
		if slot.Kind == ir.FieldSlot {
			stores[i] = e.buffers[r.Slots[i].Buffer].storage
			origins[i] = stores[i].address(ir.Vec{})
		} else if slot.Kind == ir.OutputSlot {
			ran.Tables[i] = make(Floats, steps*slot.Columns)
		}
	}
	before := make([]int, len(holder))
	for n, t := range r.Times {
		batch.Scalars[n*p.Scalars+ir.TimeScalar] = t
		for i := range p.Slots {
			at := origins[holder[i]]
			switch slot := &p.Slots[i]; slot.Kind {
			case ir.FieldSlot:
			case ir.FrameSlot:
				if frame := e.buffers[r.Slots[i].Frames[n]]; frame != nil {
					at = frame.address(ir.Vec{})
				}
			case ir.InputSlot:
				at = unsafe.Pointer(unsafe.SliceData(r.Slots[i].Table[n*slot.Columns:]))
			case ir.OutputSlot:
				at = unsafe.Pointer(unsafe.SliceData(ran.Tables[i][n*slot.Columns:]))
			case ir.SitesSlot:
				at = unsafe.Pointer(unsafe.SliceData(slot.Sites))
			}
			batch.Pointers = append(batch.Pointers, at)
		}
		copy(before, holder)
		for i, from := range p.Rotate {
			holder[i] = before[from]
		}
	}
	for i, from := range holder {
		if from != i {
			e.buffers[r.Slots[i].Buffer].storage = stores[from]
		}
	}
	return batch
}
