// Package schedule decides which thread runs which part of each launch, and in
// what order. It works from the launches' dependences alone, and every plan
// gives each node the same operations on the same values.
package schedule

import (
	"fmt"
	"sort"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// Launch is the functions that can run a step of a program.
type Launch struct {
	Any      int
	Core     int    // or -1
	Interior ir.Box // where Core may run
	Unit     ir.Vec // what Core computes at once: some rows, which its boxes are multiples of, and a vector
}

// Work is a program on one rank. Its exchanges must already be launches.
type Work struct {
	Program *ir.Program
	Layout  ir.Layout
	// Setup and Body go with the program's. Only Plan needs them.
	Setup, Body []Launch
}

// Tiling picks a plan.
type Tiling struct {
	// Depth is how many steps a tile takes before the next tile starts. With 0,
	// each thread has a slab of the grid and all finish a launch before the next.
	Depth int
	Tile  ir.Vec
}

func (t Tiling) String() string {
	if t.Depth == 0 {
		return fmt.Sprintf("slabs in blocks of %v", t.Tile)
	}
	return fmt.Sprintf("tiles of %v, skewed over %d steps", t.Tile, t.Depth)
}

// Wait is the Function of a task that waits until thread Box.Lo[0] has done
// Box.Lo[1] of its tasks in this round.
const Wait = -1

// Task is one call. For sites, Box.Lo[0] and Box.Hi[0] bound them. Generated code reads this layout.
type Task struct {
	Function int
	Row      int // of the batch
	Box      ir.Box
	Ahead    [2]Ahead
}

// Ahead has a task prefetch a slot at a distance from each of its nodes, unless that is 0.
type Ahead struct{ Slot, Distance int }

// Plan is one round of a pass. Rounds can follow each other with nothing between.
type Plan struct {
	Tasks  []Task
	Stages []int // the stage that each task belongs to
	First  []int // each thread's first task, and then the end
}

type entry struct {
	Task
	stage int
}

type builder struct {
	*Work
	stages   []ir.Stage
	launches []Launch
	threads  [][]entry
}

// Plan returns the plan for a pass. Of the tiling's depth it matters only whether that is 0.
func (w *Work) Plan(pass *ir.Pass, t Tiling, threads int) *Plan {
	b := &builder{w, pass.Stages, w.Body, make([][]entry, threads)}
	if pass.Setup {
		b.launches = w.Setup
	}
	b.barrier()
	if t.Depth == 0 {
		b.slabs(t.Tile)
	} else {
		b.skew(t.Tile)
	}
	count := 0
	for _, list := range b.threads {
		count += len(list)
	}
	p := &Plan{make([]Task, 0, count), make([]int, 0, count), []int{0}}
	for _, list := range b.threads {
		for _, e := range list {
			p.Tasks, p.Stages = append(p.Tasks, e.Task), append(p.Stages, e.stage)
		}
		p.First = append(p.First, len(p.Tasks))
	}
	return p
}

func (b *builder) launch(stage int) *Launch { return &b.launches[b.stages[stage].Index] }

func (b *builder) wait(thread, other, count int) {
	if thread != other {
		b.threads[thread] = append(b.threads[thread], entry{Function: Wait, Box: ir.Box{Lo: ir.Vec{other, count}}})
	}
}

// barrier holds each thread until all have done what they have been given so far.
func (b *builder) barrier() {
	counts := make([]int, len(b.threads))
	for i, list := range b.threads {
		counts[i] = len(list)
	}
	for thread := range b.threads {
		for other, count := range counts {
			b.wait(thread, other, count)
		}
	}
}

func (b *builder) call(thread, stage, row, function int, box ir.Box) {
	b.threads[thread] = append(b.threads[thread], entry{Task{Function: function, Row: row, Box: box}, stage})
}

// box gives a thread a stage's nodes within a box: the core to the fast function, and the rim to the general one.
func (b *builder) box(thread, stage int, within ir.Box) {
	l := b.launch(stage)
	for _, part := range b.stages[stage].Parts {
		box := part.Box.Intersect(within.Moved(part.Shift.Negated()))
		var core ir.Box
		if l.Core >= 0 {
			core = box.Intersect(l.Interior)
			for a, unit := range l.Unit[:ir.Last] {
				core.Hi[a] -= core.Len(a) % unit
			}
		}
		if !core.Empty() {
			b.call(thread, stage, part.Row, l.Core, core)
		}
		for _, rim := range box.Minus(core) {
			b.call(thread, stage, part.Row, l.Any, rim)
		}
	}
}

// span is a run of sites.
type span struct{ row, first, end int }

// bin groups a stage's sites into runs, by a key of their place. It returns nil for a stage over a box.
func bin[K comparable](b *builder, stage int, key func(ir.Vec) K) map[K][]span {
	k := &b.Program.Kernels[b.stages[stage].Kernel]
	if !k.AtSites {
		return nil
	}
	bins := map[K][]span{}
	for _, part := range b.stages[stage].Parts {
		for n, site := range b.Program.Slots[k.Sites].Sites {
			if !part.Box.Has(site.Node) {
				continue
			}
			at := key(site.Node.Plus(part.Shift))
			if spans := bins[at]; len(spans) > 0 && spans[len(spans)-1].end == n && spans[len(spans)-1].row == part.Row {
				spans[len(spans)-1].end++
			} else {
				bins[at] = append(spans, span{part.Row, n, n + 1})
			}
		}
	}
	return bins
}

func (b *builder) sites(thread, stage int, spans []span) {
	for _, s := range spans {
		b.call(thread, stage, s.row, b.launch(stage).Any, ir.Box{Lo: ir.Vec{s.first}, Hi: ir.Vec{s.end}})
	}
}

// cuts divides an axis. Part i is from cuts[i] up to cuts[i+1], and the outer parts have no outer end.
type cuts []int

// evenCuts makes parts of equal size between from and from+size, each a multiple of unit.
func evenCuts(from, size, parts, unit int) cuts {
	c := cuts{-ir.Far}
	for i := 1; i < parts; i++ {
		cut := from + i*size/parts + unit/2
		c = append(c, cut-(cut%unit+unit)%unit)
	}
	return append(c, ir.Far)
}

func (c cuts) parts() int { return len(c) - 1 }

func (c cuts) partOf(index int) int { return sort.SearchInts(c, index+1) - 1 }

// unit returns what cuts along an axis should be multiples of, to keep the core function busy.
func (w *Work) unit(axis int) int {
	unit := 1
	if axis == ir.Last {
		unit = w.Layout.Line()
	}
	for _, l := range w.Body {
		unit = max(unit, l.Unit[axis])
	}
	return unit
}

// extent returns the size of the rank's share.
func (w *Work) extent() ir.Vec { return w.Layout.Share.Hi.Plus(w.Layout.Share.Lo.Negated()) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
