package dsl

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
)

const (
	// batchSeconds is how long the engine works before it looks for an interrupt.
	batchSeconds = 0.04
	// rankSeconds makes batches longer on many ranks, since the session spends about 60 µs on each for a batch.
	rankSeconds = 0.001
	// batchWords bounds the addresses, scalars and table rows that one batch carries.
	batchWords = 1 << 20
	// guessedRate, in instructions a second, sizes the first batch. Any back end is about that fast.
	guessedRate = 2e9
	// A Ricker wavelet has energy up to about 2.5 times its peak frequency, and that needs two steps a cycle.
	stepsPerPeriod = 5
	maxSteps       = 1 << 48
)

// Progress says how far a run or a solve has come.
type Progress struct {
	Name          string
	Step, Steps   int     // for a solve, its iterations so far, and 0
	Residual, Tol float64 // of a solve
	Time          float64 // the operator's clock
	Elapsed       time.Duration
	Done          bool // the run is over, for whatever reason
}

// RunOption is an option of [Operator.Run].
type RunOption struct{ watch func(Progress) }

// Watch calls f between batches of steps, about twenty times a second, and once at the end. It may read fields.
func Watch(f func(Progress)) RunOption { return RunOption{f} }

// run is one call of Run.
type run struct {
	*Operator
	steps     int
	dt        float64
	stride    int
	compiling float64 // seconds
	report    Report
	fault     *ir.Fault
	failed    *engine.Solution
}

// Run takes some steps of dt, from where the operator stands: two runs of 3
// equal one of 6. It fails if a value stops being finite. An interrupt stops it
// after a whole step, and another Run goes on from there.
func (op *Operator) Run(steps int, dt float64, options ...RunOption) Report {
	defer op.claim("Run")()
	started, rt := time.Now(), op.grid.rt
	r := &run{Operator: op, steps: steps, dt: dt, stride: 1}
	r.start()
	watch := func(done bool) {
		for _, option := range options {
			if option.watch != nil {
				option.watch(r.progress(started, done))
			}
		}
	}
	defer func() { rt.progress(r.progress(started, true)) }()
	for r.report.Steps < steps && r.fault == nil && r.failed == nil && rt.context().Err() == nil {
		if r.report.Steps > 0 {
			watch(false)
			rt.progress(r.progress(started, false))
		}
		err := r.batch()
		if err != nil && errors.Is(err, rt.context().Err()) {
			panic(interrupted(rt.context(), "interrupted; "+op.name+" stops after a whole step, and Run goes on from there"))
		}
		check(err)
	}
	r.report.finish(op, time.Since(started).Seconds()-r.compiling)
	watch(true)
	if r.failed != nil {
		rt.failSolve(fmt.Sprintf("%s in step %d", op.lowered.Solved[r.failed.Call].Brief(), r.step), r.failed)
	}
	if r.fault != nil {
		r.failBlownUp()
	}
	if r.report.Steps < steps {
		panic(interrupted(rt.context(), fmt.Sprintf("interrupted after %d of %d steps of %s; Run goes on from there",
			r.report.Steps, steps, op.name)))
	}
	return r.report
}

func (r *run) progress(started time.Time, done bool) Progress {
	// An interrupted batch may end, and be counted, in another goroutine's call.
	r.grid.rt.mu.Lock()
	defer r.grid.rt.mu.Unlock()
	return Progress{Name: r.name, Step: r.report.Steps, Steps: r.steps, Time: r.at(r.step), Elapsed: time.Since(started), Done: done}
}

func (rt *Runtime) progress(p Progress) {
	if rt.config.Progress != nil {
		rt.config.Progress(p)
	}
}

// start refuses a run that cannot end well, before anything changes, and has the code compiled.
func (r *run) start() {
	rt := r.grid.rt
	defer rt.enter()()
	began := time.Now()
	r.lower()
	r.checkStep()
	r.checkSeries()
	r.checkRoom()
	r.report = Report{grid: r.grid}
	if r.step == 0 && r.steps > 0 && r.nonlinear() {
		r.early = r.probes(false)
	}
	// A long run needs to know its stride, and is worth one more round trip.
	if !rt.holds(r.program) || r.batchSize() < r.steps {
		request, accepted := r.request()
		check(rt.exchange(&engine.Request{Run: request}, func(reply *engine.Reply) {
			accepted()
			r.stride = reply.Ran.Stride
		}))
		r.compiling = time.Since(began).Seconds()
		rt.config.Log.Debug("prepared an operator", "name", r.name, "seconds", r.compiling)
	}
}

func (r *run) checkStep() {
	switch {
	case r.steps < 0 || r.steps > maxSteps:
		fail("%s cannot take %d steps; use 0 to %d", r.name, r.steps, maxSteps)
	case !finite(r.dt) || r.dt < 0 || r.dt == 0 && r.usesStep:
		fail("%s cannot run with dt = %v; it must be finite and above 0", r.name, r.dt)
	}
	for _, f := range r.spaced {
		if scale := math.Pow(r.dt, float64(f.TimeOrder)); r.grid.sym.Single && r.usesStep && (scale < 1e-37 || scale > 1e37) {
			fail("dt = %v is beyond what Float32 can compute with for %q; "+
				"use units in which dt is nearer 1, or leave out Float32", r.dt, f.Name)
		}
		if s := stateOf(f); s.dt != 0 && math.Abs(r.dt-s.dt) > 1e-12*s.dt {
			fail("dt cannot change from %v to %v while %q is in motion, because its two levels lie the old dt apart; "+
				"keep dt, or start again with Set or op.Reset()", s.dt, r.dt, f.Name)
		}
	}
	for _, frequency := range r.wavelets {
		f := valueOf(frequency, r.at(r.step), r.dt)
		if checkFrequency(f); f*r.dt*stepsPerPeriod > 1+1e-9 {
			fail("dt = %v cannot sample the wavelet Ricker(%v) in %s; use a dt of at most %.4g or a lower frequency, "+
				"and check that both have the same unit of time", r.dt, f, r.name, 1/(stepsPerPeriod*f))
		}
	}
}

func (r *run) checkSeries() {
	for _, b := range r.lowered.Bindings {
		var name string
		var count int
		switch {
		case b.Series != nil:
			name, count = seriesOf(b.Series).name, len(*seriesOf(b.Series).rows)
		case b.Field != nil && b.Field.Replayed:
			name, count = playbackOf(b.Field).name, playbackOf(b.Field).reel.steps
		default:
			continue
		}
		if count < r.step+r.steps {
			fail("the %s is shorter than the run: it covers %d steps, and %s would need %d; run fewer steps, or make it longer",
				name, count, r.name, r.step+r.steps)
		}
	}
}

// checkRoom refuses snapshots and records that would fill the memory.
func (r *run) checkRoom() {
	g := r.grid
	total, most, largest := 0.0, 0.0, Statement(nil)
	for _, s := range r.statements {
		bytes := 0.0
		switch record := s.(type) {
		case *Frames:
			bytes = float64(record.due(r.steps)) * float64(g.bufferBytes())
		case *Traces:
			bytes = float64(r.steps) * 8 * float64(record.points.Len()+4)
		}
		if total += bytes; bytes > most {
			most, largest = bytes, s
		}
	}
	if total < sweepAfter {
		return
	}
	if _, err := g.rt.allocate(g, 0, int(min(math.Ceil(total/float64(g.bufferBytes())), 1<<60))); err != nil {
		fail("the %v will not fit for %d steps: %v; keep fewer, or run fewer steps", largest, r.steps, err)
	}
}

func (r *run) batchSize() int {
	p := r.lowered.Program
	words := len(p.Slots) + p.Scalars
	for _, slot := range p.Slots {
		words += slot.Columns
	}
	seconds := r.stepSeconds
	if seconds == 0 {
		seconds = float64(r.counts.work)/guessedRate + 1e-6 + batchSeconds*float64(len(p.Calls))
	}
	size := max(1, min(int(max(batchSeconds, rankSeconds*float64(r.grid.rt.config.Ranks))/seconds), batchWords/words))
	left := r.steps - r.report.Steps
	if size <= r.stride && left > 0 {
		// A pass over memory costs the same for few steps as for many, so the last ones share theirs evenly.
		passes := (left + r.stride - 1) / r.stride
		return (left + passes - 1) / passes
	}
	return min(ir.RoundUp(size, r.stride), left)
}

// batch has the engine take some steps.
func (r *run) batch() error {
	g := r.grid
	defer g.rt.enter()()
	c := r.with(r.dt)
	times := make([]float64, r.batchSize())
	for i := range times {
		times[i] = c.at(c.step + i)
	}
	epoch := g.rt.epoch
	slots := g.bind(r.lowered, r.scratch, true)
	reels, matrices := r.bindRecords(slots, times), g.rt.matrices(r.lowered)
	if g.rt.epoch != epoch {
		return g.rt.workerLost(g.rt.lost)
	}
	request, accepted := r.request()
	request.First, request.Slots, request.Times = r.report.Steps == 0, slots, times
	request.Scalars, request.Matrices = scalarValues(r.lowered.Scalars, times[0], r.dt), matrices
	lowered := r.lowered
	return g.rt.exchange(&engine.Request{Run: request}, func(reply *engine.Reply) {
		accepted()
		for i, b := range lowered.Bindings {
			if b.Statement < 0 {
				continue
			}
			switch record := r.statements[b.Statement].(type) {
			case *Traces:
				record.add(reply.Ran.Tables[i].Values, times[:reply.Ran.Steps])
			case *Frames:
				record.keep(reels[i], reply.Ran.Steps)
			}
		}
		r.advance(c, reply.Ran.Steps, reply.Ran)
	})
}

// bindRecords fills the slots that change from step to step. It returns the reel that each frame slot will leave.
func (r *run) bindRecords(slots []engine.Bound, times []float64) map[int]reel {
	var reels map[int]reel
	for i, b := range r.lowered.Bindings {
		switch {
		case b.Series != nil:
			slots[i].Table = seriesOf(b.Series).table(r.step, len(times))
		case b.Field != nil && b.Field.Replayed:
			slots[i].Frames = playbackOf(b.Field).buffers(r.grid, r.step, len(times))
		case b.Statement >= 0:
			if frames, ok := r.statements[b.Statement].(*Frames); ok {
				if reels == nil {
					reels = map[int]reel{}
				}
				slots[i].Frames, reels[i] = frames.extend(times)
			}
		}
	}
	return reels
}

// advance moves the clocks on by a batch that has run.
func (r *run) advance(c clock, steps int, ran *engine.Ran) {
	if r.fault = ran.Fault; r.fault != nil {
		r.fault.Step += c.step
	}
	if ran.Solution != nil && ran.Solution.Failed {
		r.failed = ran.Solution
	}
	c.step += steps
	r.clock = c
	for _, f := range r.lowered.Fields {
		if f.TimeOrder == 0 && !f.Replayed {
			stateOf(f).times[0] = c.at(c.step - 1)
		}
	}
	for _, f := range r.lowered.Advanced {
		s := stateOf(f)
		s.times = [2]float64{c.at(c.step), c.at(c.step - 1)}
		if f.TimeOrder == 2 {
			s.moving, s.dt = true, c.dt
		}
	}
	seconds := 1e-6
	for _, rank := range ran.Ranks {
		seconds = max(seconds, rank.Compute+rank.Wait)
	}
	r.report.add(ran)
	r.stepSeconds, r.stride = seconds/float64(steps), ran.Stride
	r.compiling += ran.CompileSeconds
	r.report.Steps, r.report.Schedule = r.report.Steps+steps, ran.Schedule
}
