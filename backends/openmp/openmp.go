// Package openmp is the back end for CPUs: it compiles a program's kernels, and
// runs them on OpenMP threads in the order that package schedule plans.
//
// OpenMP keeps a team for each thread that calls it, so all calls should come
// from one goroutine that is locked to its thread.
package openmp

import (
	"context"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/ripple-hpc/ripple/backends/codegen"
	"github.com/ripple-hpc/ripple/backends/hardware"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/jit"
	"github.com/ripple-hpc/ripple/backends/schedule"
)

// Work, in instructions, that pays for another thread: in each step, since the
// threads meet there, and in a batch, since they have to be woken.
const (
	stepShare  = 60_000
	batchShare = 1_000_000
)

// Backend compiles programs.
type Backend struct {
	Toolchain *jit.Toolchain
	Cache     *jit.Cache
	CPU       hardware.CPU
	Threads   int
	// Force, if set, is used for every operator with all threads, whether or not it pays.
	Force *schedule.Tiling
}

// Program is compiled code and its plans.
type Program struct {
	program     *ir.Program
	entry       uintptr
	setup, body *schedule.Work
	tuner       *schedule.Tuner
	plans       map[planKey]*plan
	threads     int
	work        int // instructions in a step
	forced      bool
	repeated    bool
}

type planKey struct {
	work    *schedule.Work
	tiling  schedule.Tiling
	threads int
}

type plan struct {
	*schedule.Plan
	results []result
	done    []int
}

// result and job match the runner's structs.
type result struct {
	value, seconds float64
	step           int
}

type job struct {
	threads, rounds, depth, slots, scalars, flush int

	tasks    *schedule.Task
	first    *int
	pointers *unsafe.Pointer
	values   *float64
	results  *result
	done     *int
}

// Compile builds a program whose exchanges are already launches. Repeated marks an operator.
func (b *Backend) Compile(ctx context.Context, p *ir.Program, layout ir.Layout, repeated bool) (*Program, error) {
	unit := codegen.Generate(p, layout, repeated)
	library, err := b.Cache.Load(ctx, b.Toolchain, p.Name, unit.Source)
	if err != nil {
		return nil, err
	}
	entry, err := library.Function("ripple_run")
	if err != nil {
		return nil, err
	}
	lanesEntry, err := library.Function("ripple_lanes")
	if err != nil {
		return nil, err
	}
	lanes, _, _ := purego.SyscallN(lanesEntry)
	c := &Program{
		program: p, entry: entry, plans: map[planKey]*plan{}, threads: b.Threads, repeated: repeated,
		setup: newWork(p, layout, p.Setup, unit.Setup, int(lanes)),
		body:  newWork(p, layout, p.Body, unit.Body, int(lanes)),
		work:  p.Work(p.Body),
	}
	machine := schedule.Machine{Threads: c.threadsFor(c.work, batchShare), Private: b.CPU.Private, Shared: b.CPU.Shared}
	switch {
	case !repeated:
		c.tuner = schedule.Fixed(c.body.Blocked())
	case b.Force != nil:
		c.tuner, c.forced = schedule.Fixed(*b.Force), true
	default:
		key := b.Cache.Key(library.Key, fmt.Sprint(layout, machine))
		c.tuner = schedule.NewTuner(c.body, machine, b.Cache.Recall(key), func(note []byte) { b.Cache.Remember(key, note) })
	}
	return c, nil
}

func newWork(p *ir.Program, layout ir.Layout, steps []ir.Step, entries []codegen.Entry, lanes int) *schedule.Work {
	w := &schedule.Work{Layout: layout, Rotate: p.Rotate}
	for i, step := range steps {
		k, e := &p.Kernels[step.Kernel], entries[i]
		l := schedule.Launch{Box: step.Box, Accesses: k.Accesses(), Any: e.Any, Core: e.Core, Interior: e.Interior, Unit: e.Rows}
		l.Unit[ir.Last] = lanes
		if k.AtSites {
			l.Sites = p.Slots[k.Sites].Sites
		}
		w.Launches = append(w.Launches, l)
	}
	return w
}

func (c *Program) threadsFor(work, steps int) int {
	if c.forced {
		return c.threads
	}
	return max(1, min(c.threads, work/stepShare, int(float64(work)*float64(steps)/batchShare)))
}

// Stride returns the number of steps that the next batch should be a multiple of.
func (c *Program) Stride() int { return max(1, c.tuner.Next().Depth) }

// Schedule describes the order of work.
func (c *Program) Schedule() string { return c.tuner.Best().String() }

// Setup runs the program's set-up.
func (c *Program) Setup(batch ir.Batch) {
	if len(c.program.Setup) > 0 {
		c.rounds(planKey{c.setup, c.setup.Blocked(), c.threadsFor(c.program.Work(c.program.Setup), 1)}, batch, 0, 1)
	}
}

// Run runs the program's body once for each step of the batch.
func (c *Program) Run(batch ir.Batch) ir.Outcome {
	out := ir.Outcome{Seconds: make([]float64, len(c.program.Kernels))}
	key := planKey{c.body, c.tuner.Next(), c.threadsFor(c.work, batch.Steps)}
	depth := c.Stride()
	whole := batch.Steps / depth * depth
	if whole > 0 {
		p, seconds := c.rounds(key, batch, 0, whole/depth)
		c.collect(&out, p, 0, seconds)
		if key.threads == c.threadsFor(c.work, batchShare) {
			c.tuner.Observe(whole, seconds)
		}
	}
	if whole < batch.Steps {
		key.tiling.Depth = batch.Steps - whole
		p, seconds := c.rounds(key, batch, whole, 1)
		c.collect(&out, p, whole, seconds)
	}
	return out
}

func (c *Program) plan(key planKey) *plan {
	if c.plans[key] == nil {
		// The tuner leaves most plans behind after one use.
		if len(c.plans) >= 8 {
			clear(c.plans)
		}
		made := key.work.Plan(key.tiling, key.threads)
		c.plans[key] = &plan{made, make([]result, len(made.Tasks)), make([]int, 16*key.threads)}
	}
	return c.plans[key]
}

// rounds runs a plan several times over, from one step of the batch on.
func (c *Program) rounds(key planKey, batch ir.Batch, from, rounds int) (*plan, float64) {
	p := c.plan(key)
	clear(p.results)
	clear(p.done)
	slots, scalars := len(c.program.Slots), c.program.Scalars
	j := &job{
		threads: key.threads, rounds: rounds, depth: p.Steps, slots: slots, scalars: scalars, flush: int(ir.Truth(c.repeated)),
		tasks: unsafe.SliceData(p.Tasks), first: &p.First[0], results: unsafe.SliceData(p.results), done: &p.done[0],
		pointers: unsafe.SliceData(batch.Pointers[from*slots:]), values: &batch.Scalars[from*scalars],
	}
	start := time.Now()
	team, _, _ := purego.SyscallN(c.entry, uintptr(unsafe.Pointer(j)))
	runtime.KeepAlive(j)
	if size := int(team); size != key.threads {
		// OpenMP's own settings can cap the team.
		c.threads, key.threads = size, size
		return c.rounds(key, batch, from, rounds)
	}
	return p, time.Since(start).Seconds()
}

// collect adds what a plan's tasks found to the outcome. The wall time is shared out as the first round spent it.
func (c *Program) collect(out *ir.Outcome, p *plan, from int, seconds float64) {
	busy, folded, faultLaunch := 0.0, false, 0
	for _, r := range p.results {
		busy += r.seconds
	}
	for i, r := range p.results {
		if p.Tasks[i].Function == schedule.Wait {
			continue
		}
		launch := p.Launches[i]
		step := c.program.Body[launch]
		if busy > 0 {
			out.Seconds[step.Kernel] += seconds * r.seconds / busy
		}
		switch f := out.Fault; {
		case step.Kind == ir.Reduce && folded:
			out.Value = c.program.Kernels[step.Kernel].Fold.Combine(out.Value, r.value)
		case step.Kind == ir.Reduce:
			out.Value, folded = r.value, true
		case r.value != 0 && (f == nil || from+r.step < f.Step || from+r.step == f.Step && launch < faultLaunch):
			out.Fault, faultLaunch = &ir.Fault{Step: from + r.step, Kernel: step.Kernel}, launch
		}
	}
}
