// Package schedule decides which thread runs which part of each launch, and in
// what order. It works from the launches' dependences alone, and every plan
// gives each node the same operations on the same values.
package schedule

import (
	"fmt"
	"sort"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// Launch is a step of a program, with the functions that can run it.
type Launch struct {
	Box      ir.Box
	Accesses []ir.Access
	Sites    []ir.Site // if it runs at sites
	Any      int
	Core     int    // or -1
	Interior ir.Box // where Core may run
	Unit     ir.Vec // what Core's boxes are multiples of
}

// Work is a sequence of launches, to be repeated.
type Work struct {
	Layout   ir.Layout
	Launches []Launch
	Rotate   []int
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
	Step     int
	Box      ir.Box
	Ahead    [2]Ahead
}

// Ahead has a task prefetch a slot at a distance from each of its nodes, unless that is 0.
type Ahead struct{ Slot, Distance int }

// Plan is one round of Steps steps. Rounds can follow each other with nothing between.
type Plan struct {
	Steps    int
	Tasks    []Task
	Launches []int // the launch that each task belongs to
	First    []int // each thread's first task, and then the end
}

type entry struct {
	Task
	launch int
}

type builder struct {
	*Work
	threads [][]entry
}

// Plan returns the plan for a tiling.
func (w *Work) Plan(t Tiling, threads int) *Plan {
	b := &builder{w, make([][]entry, threads)}
	b.barrier()
	if t.Depth == 0 {
		b.slabs(t.Tile)
	} else {
		b.skew(t)
	}
	p := &Plan{Steps: max(1, t.Depth), First: []int{0}}
	for _, list := range b.threads {
		for _, e := range list {
			p.Tasks, p.Launches = append(p.Tasks, e.Task), append(p.Launches, e.launch)
		}
		p.First = append(p.First, len(p.Tasks))
	}
	return p
}

func (b *builder) wait(thread, other, count int) {
	if thread != other {
		b.threads[thread] = append(b.threads[thread], entry{Task: Task{Function: Wait, Box: ir.Box{Lo: ir.Vec{other, count}}}})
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

func (b *builder) call(thread, launch, step, function int, box ir.Box) {
	b.threads[thread] = append(b.threads[thread], entry{Task{Function: function, Step: step, Box: box}, launch})
}

// box gives a thread part of a launch: its core to the fast function, and the rim to the general one.
func (b *builder) box(thread, launch, step int, box ir.Box) {
	l := &b.Launches[launch]
	box = box.Intersect(l.Box)
	var core ir.Box
	if l.Core >= 0 {
		core = box.Intersect(l.Interior)
		core.Lo[ir.Last] = (core.Lo[ir.Last] + l.Unit[ir.Last] - 1) & -l.Unit[ir.Last]
		for a, unit := range l.Unit {
			core.Hi[a] -= core.Len(a) % unit
		}
	}
	if !core.Empty() {
		b.call(thread, launch, step, l.Core, core)
	}
	for _, rim := range box.Minus(core) {
		b.call(thread, launch, step, l.Any, rim)
	}
}

// span is a run of sites.
type span struct{ first, end int }

// bin groups sites into runs by a key of their node.
func bin[K comparable](sites []ir.Site, key func(ir.Vec) K) map[K][]span {
	bins := map[K][]span{}
	for first := 0; first < len(sites); {
		k, end := key(sites[first].Node), first+1
		for end < len(sites) && key(sites[end].Node) == k {
			end++
		}
		bins[k] = append(bins[k], span{first, end})
		first = end
	}
	return bins
}

func (b *builder) sites(thread, launch, step int, spans []span) {
	for _, s := range spans {
		b.call(thread, launch, step, b.Launches[launch].Any, ir.Box{Lo: ir.Vec{s.first}, Hi: ir.Vec{s.end}})
	}
}

// distances returns the range of (earlier node - later node) over all pairs of
// nodes at which two launches touch the same memory, and one of them writes.
func distances(earlier, later *Launch, same func(earlierSlot, laterSlot int) bool) (all ir.Box) {
	for _, x := range earlier.Accesses {
		for _, y := range later.Accesses {
			if !x.Writes && !y.Writes || !same(x.Slot, y.Slot) || !earlier.Box.Reach(x.Offsets).Meets(later.Box.Reach(y.Offsets)) {
				continue
			}
			all = all.Hull(difference(y.Offsets, x.Offsets).Intersect(difference(earlier.Box, later.Box)))
		}
	}
	return all
}

// difference returns every index of a less every index of b.
func difference(a, b ir.Box) (d ir.Box) {
	for axis := range ir.Axes {
		d.Lo[axis], d.Hi[axis] = a.Lo[axis]-b.Hi[axis]+1, a.Hi[axis]-b.Lo[axis]
	}
	return d
}

// cuts divides an axis. Part i is from cuts[i] up to cuts[i+1], and the outer parts have no outer end.
type cuts []int

// evenCuts makes parts of equal size between from and from+size, each a multiple of unit.
func evenCuts(from, size, parts, unit int) cuts {
	c := cuts{-ir.Far}
	for i := 1; i < parts; i++ {
		c = append(c, (from+i*size/parts+unit/2)/unit*unit)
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
	for _, l := range w.Launches {
		unit = max(unit, l.Unit[axis])
	}
	return unit
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
