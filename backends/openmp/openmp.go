// Package openmp is the back end for CPUs: it compiles a program's kernels, and
// runs them on OpenMP threads in the order that package schedule plans.
//
// OpenMP keeps a team for each thread that calls it, so all calls should come
// from one goroutine that is locked to its thread.
package openmp

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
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
	Ranks     int // on this machine
	// Force, if set, is used for every operator with all threads, whether or not it pays. It may leave the tile out.
	Force *schedule.Tiling

	runner *jit.Library
}

// Program is compiled code and its plans.
type Program struct {
	work     *schedule.Work
	entry    uintptr
	kernels  uintptr
	numbers  []float64 // that the code takes after each step's scalars
	tuner    *schedule.Tuner
	plans    map[planKey]*plan
	threads  int
	stepWork int // instructions, on this rank
	forced   bool
	repeated bool
}

type planKey struct {
	pass    *ir.Pass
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
	row            int
}

type job struct {
	threads, rounds, depth, slots, scalars, flush int

	kernels  uintptr
	tasks    *schedule.Task
	first    *int
	pointers *unsafe.Pointer
	values   *float64
	results  *result
	done     *int
}

// Prepare starts on a program in the background, so that Compile need not wait for it.
func (b *Backend) Prepare(p *ir.Program, layout ir.Layout, use codegen.Use) {
	if b.runner == nil {
		b.Cache.Prepare(b.Toolchain, p.Name, codegen.Runner())
	}
	b.Cache.Prepare(b.Toolchain, p.Name, codegen.Generate(p, layout, use).Source)
}

// Compile builds a program whose exchanges are already launches.
func (b *Backend) Compile(ctx context.Context, p *ir.Program, layout ir.Layout, use codegen.Use) (*Program, error) {
	unit, repeated := codegen.Generate(p, layout, use), use != codegen.Once
	library, err := b.Cache.Load(ctx, b.Toolchain, p.Name, unit.Source)
	if err != nil {
		return nil, err
	}
	if b.runner == nil {
		if b.runner, err = b.Cache.Load(ctx, b.Toolchain, p.Name, codegen.Runner()); err != nil {
			return nil, err
		}
	}
	entry, noEntry := b.runner.Function("ripple_run")
	kernels, noKernels := library.Function("ripple_kernels")
	lanesEntry, noLanes := library.Function("ripple_lanes")
	if err := cmp.Or(noEntry, noKernels, noLanes); err != nil {
		return nil, err
	}
	lanes, _, _ := purego.SyscallN(lanesEntry)
	c := b.newProgram(p, layout)
	c.entry, c.kernels, c.numbers, c.repeated = entry, kernels, unit.Numbers, repeated
	c.work.Setup, c.work.Body = launches(unit.Setup, int(lanes)), launches(unit.Body, int(lanes))
	switch machine := b.machine(c); {
	case !repeated:
		c.tuner = schedule.Fixed(c.work.Blocked())
	case b.Force != nil:
		forced := *b.Force
		if (ir.Box{Hi: forced.Tile}).Empty() {
			forced.Tile = c.work.Blocked().Tile
		}
		c.tuner = schedule.Fixed(forced)
	case use == codegen.Stepwise && len(p.Kernels) <= 2:
		// So few launches gain less from a wavefront than its threads lose in waiting for each other.
		c.tuner = schedule.Fixed(c.work.Blocked())
	case layout.Share != layout.Box():
		// Ranks must keep to one depth.
		c.tuner = schedule.Fixed(c.work.Guess(machine))
	default:
		key := b.Cache.Key(library.Key, fmt.Sprint(layout, machine))
		c.tuner = schedule.NewTuner(c.work, machine, b.Cache.Recall(key), func(note []byte) { b.Cache.Remember(key, note) })
	}
	return c, nil
}

func (b *Backend) newProgram(p *ir.Program, layout ir.Layout) *Program {
	share := float64(layout.Share.Size()) / float64(layout.Box().Size())
	return &Program{
		work: &schedule.Work{Program: p, Layout: layout}, plans: map[planKey]*plan{},
		threads: b.Threads, stepWork: int(share * float64(p.Work(p.Body))), forced: b.Force != nil,
	}
}

func (b *Backend) machine(c *Program) schedule.Machine {
	return schedule.Machine{Threads: c.threadsFor(batchShare), Ranks: b.Ranks, Private: b.CPU.Private, Shared: b.CPU.Shared}
}

// Depth returns how many steps a pass of an operator should have, before there is code for it.
func (b *Backend) Depth(p *ir.Program, layout ir.Layout) int {
	c := b.newProgram(p, layout)
	return max(1, c.work.Guess(b.machine(c)).Depth)
}

func launches(entries []codegen.Entry, lanes int) []schedule.Launch {
	list := make([]schedule.Launch, len(entries))
	for i, e := range entries {
		list[i] = schedule.Launch{Any: e.Any, Core: e.Core, Interior: e.Interior, Unit: e.Rows}
		list[i].Unit[ir.Last] = lanes
	}
	return list
}

// threadsFor returns how many threads pay for a call that takes some steps.
func (c *Program) threadsFor(steps int) int {
	if c.forced {
		return c.threads
	}
	return max(1, min(c.threads, c.stepWork/stepShare, int(float64(c.stepWork)*float64(steps)/batchShare)))
}

// Depth returns the number of steps that the next pass should have.
func (c *Program) Depth() int { return max(1, c.tuner.Next().Depth) }

// Schedule describes the order of work.
func (c *Program) Schedule() string { return c.tuner.Best().String() }

// Run runs a pass some times over, each time with further rows of the batch.
func (c *Program) Run(pass *ir.Pass, batch ir.Batch, rounds int) ir.Outcome {
	key := planKey{pass, c.tuner.Next(), c.threadsFor(rounds * pass.Steps)}
	if pass.Setup {
		key.tiling = c.work.Blocked()
	}
	if c.numbers != nil {
		own, width := batch.Scalars, c.work.Program.Scalars
		batch.Scalars = make([]float64, 0, len(own)/width*(width+len(c.numbers)))
		for row := range slices.Chunk(own, width) {
			batch.Scalars = append(append(batch.Scalars, row...), c.numbers...)
		}
	}
	p, seconds := c.rounds(key, batch, rounds)
	if !pass.Setup && pass.Steps == c.Depth() && key.threads == c.threadsFor(batchShare) {
		c.tuner.Observe(rounds*pass.Steps, seconds)
	}
	return c.collect(pass, p, seconds)
}

func (c *Program) plan(key planKey) *plan {
	if c.plans[key] == nil {
		// The tuner leaves most plans behind after one use.
		if len(c.plans) >= 8 {
			clear(c.plans)
		}
		made := c.work.Plan(key.pass, key.tiling, key.threads)
		c.plans[key] = &plan{made, make([]result, len(made.Tasks)), make([]int, 16*key.threads)}
	}
	return c.plans[key]
}

func (c *Program) rounds(key planKey, batch ir.Batch, rounds int) (*plan, float64) {
	p := c.plan(key)
	clear(p.results)
	clear(p.done)
	j := &job{
		threads: key.threads, rounds: rounds, depth: key.pass.Rows, flush: int(ir.Truth(c.repeated)),
		slots: len(c.work.Program.Slots), scalars: c.work.Program.Scalars + len(c.numbers),
		kernels: c.kernels, tasks: unsafe.SliceData(p.Tasks), first: &p.First[0], results: unsafe.SliceData(p.results), done: &p.done[0],
		pointers: unsafe.SliceData(batch.Pointers), values: &batch.Scalars[0],
	}
	start := time.Now()
	team, _, _ := purego.SyscallN(c.entry, uintptr(unsafe.Pointer(j)))
	runtime.KeepAlive(j)
	if size := int(team); size != key.threads {
		// OpenMP's own settings can cap the team.
		c.threads, key.threads = size, size
		return c.rounds(key, batch, rounds)
	}
	return p, time.Since(start).Seconds()
}

// collect gathers what a plan's tasks found. The wall time is shared out as the first round spent it.
func (c *Program) collect(pass *ir.Pass, p *plan, seconds float64) ir.Outcome {
	kernels, busy := c.work.Program.Kernels, 1e-12
	out := ir.Outcome{Seconds: make([]float64, len(kernels))}
	for _, r := range p.results {
		busy += r.seconds
	}
	for i, r := range p.results {
		if p.Tasks[i].Function == schedule.Wait {
			continue
		}
		stage := &pass.Stages[p.Stages[i]]
		out.Seconds[stage.Kernel] += seconds * r.seconds / busy
		if k := &kernels[stage.Kernel]; k.Reduces() {
			out.Reduce(k.Fold, r.value)
		} else if r.value != 0 {
			out.Fail(ir.Fault{Step: r.row/pass.Rows*pass.Steps + stage.Step, Index: stage.Index, Kernel: stage.Kernel})
		}
	}
	return out
}
