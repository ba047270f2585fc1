package engine

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// queued is code on a device. Its passes only join a queue, and the batch has one outcome, at its end.
type queued struct {
	*device.Program
	from int // the step of the batch at which the next pass starts
}

func (q *queued) Run(pass *ir.Pass, batch ir.Batch, rounds int) ir.Outcome {
	q.Queue(pass, batch, rounds, q.from)
	return ir.Outcome{}
}

func (q *queued) Depth() int { return 1 }

func (e *Engine) job(p *program, layout ir.Layout) device.Job {
	return device.Job{Program: p.local, Layout: layout, Repeated: p.repeated && !p.unwatched, Queued: p.unwatched, Eager: e.config.Tiling != nil}
}

// storages returns all that the batch's slots are bound to, or with frames set, the frames that it writes.
func (b *batch) storages(frames bool) (all []*storage) {
	for i, bound := range b.Slots {
		ids := append([]ID{bound.Buffer}, bound.Frames...)
		if frames && (bound.Frames == nil || !b.program.stores(i)) {
			continue
		}
		for _, id := range ids {
			if buffer := b.buffers[id]; buffer != nil {
				all = append(all, &buffer.storage)
			}
		}
	}
	return all
}

func (p *program) stores(slot int) bool {
	return slices.ContainsFunc(p.local.Kernels, func(k ir.Kernel) bool {
		return slices.ContainsFunc(k.Stores, func(s ir.Store) bool { return s.Slot == slot })
	})
}

// place picks the side on which the batch runs, and has its code and data ready there.
func (b *batch) place(ctx context.Context) error {
	used := b.storages(false)
	b.on = b.device
	// Only auto may spare itself a compiler, and only while that takes nothing off the device.
	if b.config.Backend == Auto && b.short(b.program) && !slices.ContainsFunc(used, func(s *storage) bool { return s.mirror.newest == deviceSide }) {
		b.on = nil
	}
	if b.program.interpret && used == nil {
		b.on = nil
	}
	if err := b.compile(ctx); err != nil || len(b.Times) == 0 {
		return err
	}
	var err error
	for i := 0; i < len(used) && err == nil; i++ {
		err = b.bring(used[i], b.on)
	}
	if err == nil {
		err = b.placeTables()
	}
	if err != nil {
		return fmt.Errorf("%s does not fit: %w; let go of other fields, or use the openmp back end", b.program.local.Name, err)
	}
	for _, frame := range b.storages(true) {
		frame.wroteOn(b.on)
	}
	return nil
}

func (b *batch) compile(ctx context.Context) error {
	p, layout := b.program, b.space.layout
	if b.on == nil {
		if b.Run.Prepare && b.compiled != nil {
			b.compiled.Prepare(p.local, layout, p.use())
		}
		return b.prepare(ctx, p, layout)
	}
	if p.code != nil && p.layout == layout {
		return nil
	}
	p.dropCode()
	compiled, err := b.on.Compile(ctx, b.job(p, layout))
	if err == nil {
		p.queued = &queued{Program: compiled}
		p.code, p.layout = p.queued, layout
	}
	return err
}

// placeTables makes the tables that the batch fills, and finds the address of every table and list of sites.
func (b *batch) placeTables() error {
	slots := b.program.local.Slots
	b.tables, b.bases = make([]Floats, len(slots)), make([]unsafe.Pointer, len(slots))
	memory, bytes, room := make([][]byte, len(slots)), 8, b.roomForSamples()
	for i, slot := range slots {
		switch slot.Kind {
		case ir.InputSlot:
			memory[i] = b.Slots[i].Table.Bytes()
		case ir.OutputSlot:
			b.tables[i], room = room[:len(b.Times)*slot.Columns], room[len(b.Times)*slot.Columns:]
			memory[i] = b.tables[i].Bytes()
		default:
			b.bases[i] = unsafe.Pointer(unsafe.SliceData(slot.Sites))
			continue
		}
		b.bases[i], bytes = unsafe.Pointer(unsafe.SliceData(memory[i])), bytes+len(memory[i])
	}
	if b.on == nil {
		return nil
	}
	next, err := b.desks[b.on].tables.Reserve(bytes)
	if err != nil {
		return err
	}
	for i, slot := range slots {
		b.bases[i], next = next, unsafe.Add(next, len(memory[i]))
		switch slot.Kind {
		case ir.InputSlot:
			b.on.Upload(b.bases[i], memory[i])
		case ir.SitesSlot:
			b.bases[i] = b.program.queued.Sites(i)
		default:
		}
	}
	return nil
}

// roomForSamples returns zeros for all the tables that the batch fills. Fresh pages would cost more than the samples do.
func (b *batch) roomForSamples() Floats {
	size := 0
	for _, slot := range b.program.local.Slots {
		if slot.Kind == ir.OutputSlot {
			size += len(b.Times) * slot.Columns
		}
	}
	b.samples = append(b.samples[:0], make(Floats, size)...)
	return b.samples
}

// collect waits for a batch on a device, and takes its results.
func (b *batch) collect() {
	b.outcome.Add(b.program.queued.Finish(b.waited), 0)
	for i, table := range b.tables {
		b.on.Download(table.Bytes(), b.bases[i])
	}
}
