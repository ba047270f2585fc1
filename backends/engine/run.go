package engine

import (
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// batch is a request to run, while it is being answered.
type batch struct {
	*Engine
	*Run
	program *program
	space   *space
	tables  []Floats
	on      *device.Device   // where it runs, or nil for the host
	bases   []unsafe.Pointer // of tables and sites there, by slot
	outcome ir.Outcome
	waited  time.Duration
}

func (e *Engine) run(ctx context.Context, r *Run) (*Ran, error) {
	start := time.Now()
	b := &batch{Engine: e, Run: r, space: e.spaceFor(r.Space)}
	var err error
	if b.program, err = e.program(r, b.space); err != nil {
		return nil, err
	}
	p, steps := b.program, len(r.Times)
	if !p.repeated {
		defer p.dropCode()
	}
	depth, err := b.ready(ctx)
	if err != nil {
		return nil, err
	}
	ran := &Ran{Steps: steps, CompileSeconds: time.Since(start).Seconds()}
	start = time.Now()
	if steps > 0 {
		if err := b.execute(depth); err != nil {
			return nil, err
		}
	}
	// A solver goes on to its next run with no word from the session, so all ranks must learn of a failure here.
	if e.device != nil {
		if err := e.agree(e.device.Err()); err != nil {
			return nil, err
		}
	}
	ran.Outcome, ran.Stride, ran.Schedule = b.outcome, p.nextDepth(), p.code.Schedule()
	for _, k := range p.local.Kernels {
		ran.Kernels = append(ran.Kernels, k.Name)
	}
	ran.Tables = b.records()
	ran.Ranks = []RankTime{{Compute: (time.Since(start) - b.waited).Seconds(), Wait: b.waited.Seconds()}}
	return ran, nil
}

func (b *batch) execute(depth int) error {
	p, steps := b.program, len(b.Times)
	if b.on != nil {
		p.queued.Begin()
		defer b.collect()
	}
	var err error
	if b.First && !slices.Equal(p.settled, b.setupInputs()) {
		err = b.rounds(p.rounds[0], 0, 1)
		p.settled = b.setupInputs()
	}
	whole := steps / depth * depth
	if whole > 0 && err == nil {
		err = b.rounds(p.rounds[depth], 0, steps/depth)
	}
	if whole < steps && err == nil {
		err = b.rounds(p.rounds[steps-whole], whole, 1)
	}
	return err
}

// rounds runs a round some times over, from one step of the batch on. With nothing to exchange they go to the back end all at once.
func (b *batch) rounds(r *round, from, count int) error {
	together := count
	if r.exchanges || len(r.Rim.Stages) > 0 {
		together = 1
	}
	for ; count > 0; count -= together {
		steps := together * r.Inner.Steps
		if b.on != nil && r.exchanges {
			b.on.Wait() // packing would wait anyway, and this time is not the exchange's
		}
		began := time.Now()
		finish, err := b.startExchange(r, from)
		if err != nil {
			return err
		}
		b.waited += time.Since(began)
		bound := b.bind(r.Round, from, steps)
		b.pass(r.Inner, bound, from, together)
		began = time.Now()
		if err := finish(); err != nil {
			return err
		}
		b.waited += time.Since(began)
		b.pass(r.Rim, bound, from, together)
		b.advance(r, steps)
		from += steps
	}
	return nil
}

func (b *batch) pass(pass *ir.Pass, bound ir.Batch, from, rounds int) {
	if b.on != nil {
		b.program.queued.from = from
	}
	if len(pass.Stages) > 0 {
		b.outcome.Add(b.program.code.Run(pass, bound, rounds), from)
	}
}

func (b *batch) buffer(slot int) *buffer { return b.buffers[b.Slots[slot].Buffer] }

// bind gives some steps their rows of addresses and scalars.
func (b *batch) bind(r *domain.Round, from, steps int) ir.Batch {
	p, layout := b.program.local, b.space.layout
	rows := steps * len(r.Shifts)
	bound := ir.Batch{Pointers: make([]unsafe.Pointer, 0, rows*len(p.Slots)), Scalars: slices.Repeat(b.Scalars, rows)}
	held, spare := make([]unsafe.Pointer, len(p.Slots)), make([]unsafe.Pointer, len(p.Slots))
	for i, slot := range p.Slots {
		if slot.Kind == ir.FieldSlot {
			held[i] = b.buffer(i).addressOn(b.on, ir.Vec{})
		}
	}
	for row := range rows {
		step, shift := from+row/len(r.Shifts), r.Shifts[row%len(r.Shifts)]
		bound.Scalars[row*p.Scalars+ir.TimeScalar] = b.Times[step]
		for i := range p.Slots {
			var at unsafe.Pointer
			switch slot := &p.Slots[i]; slot.Kind {
			case ir.FieldSlot:
				at = unsafe.Add(held[i], layout.Distance(shift)*layout.ElementBytes())
			case ir.FrameSlot:
				if frame := b.buffers[b.Slots[i].Frames[step]]; frame != nil {
					at = frame.addressOn(b.on, shift)
				}
			case ir.InputSlot, ir.OutputSlot:
				at = unsafe.Add(b.bases[i], 8*step*slot.Columns)
			case ir.SitesSlot:
				at = b.bases[i]
			}
			bound.Pointers = append(bound.Pointers, at)
		}
		if (row+1)%len(r.Shifts) == 0 {
			for slot, source := range p.Rotate {
				spare[slot] = held[source]
			}
			held, spare = spare, held
		}
	}
	return bound
}

// advance notes what some steps wrote, and hands each buffer the storage that it has after them.
func (b *batch) advance(r *round, steps int) {
	p := b.program
	written := p.bodyWrites
	if r.Inner.Setup {
		written, steps = p.setupWrites, 0
	}
	for _, slot := range written {
		b.touch(&b.buffer(slot).storage)
		b.buffer(slot).wroteOn(b.on)
	}
	for range steps % p.period {
		before := make([]storage, len(p.local.Slots))
		for slot, from := range p.local.Rotate {
			if from != slot {
				before[slot] = b.buffer(slot).storage
			}
		}
		for slot, from := range p.local.Rotate {
			if from != slot {
				b.buffer(slot).storage = before[from]
			}
		}
	}
}

// setupInputs returns the present stamps of the buffers that the set-up uses, and the values of its scalars.
func (b *batch) setupInputs() []float64 {
	var inputs []float64
	for _, slot := range b.program.setupSlots {
		inputs = append(inputs, float64(b.buffer(slot).stamp))
	}
	for _, i := range b.program.setupScalars {
		inputs = append(inputs, b.Scalars[i])
	}
	return inputs
}

// errOtherRank is the answer of a rank that could have gone on. The rank that could not gives the reason.
var errOtherRank = errors.New("another rank failed")
