package solve

import (
	"context"
	"slices"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// run takes a batch of steps, one at a time. It ends early after a step in which a solve failed.
func (e *Engine) run(p *staged, r *engine.Run, reply *engine.Reply) {
	start := time.Now()
	ran := &engine.Ran{Stride: 1, Schedule: "step by step", Tables: make([]engine.Table, len(p.whole.Slots))}
	for _, k := range p.whole.Kernels {
		ran.Kernels = append(ran.Kernels, k.Name)
	}
	// The calls are timed as two more kernels.
	ran.Kernels = append(ran.Kernels, "sparse product", "linear solve")
	ran.Seconds, reply.Ran = make([]float64, len(ran.Kernels)), ran
	if len(r.Times) == 0 {
		for i := range p.parts {
			e.ask(p.parts[i].request(r, 0, 0))
			p.parts[i].sent = true
		}
	}
	for ; ran.Steps < len(r.Times) && (ran.Solution == nil || !ran.Solution.Failed); ran.Steps++ {
		for i := range p.parts {
			// Once a step has begun, an interrupt must not keep any of it from compiling. Only a solve that reports may be cut short.
			if i > 0 || ran.Steps > 0 {
				e.ctx = context.WithoutCancel(e.ctx)
			}
			p.parts[i].collect(ran, e.ask(p.parts[i].request(r, ran.Steps, 1)).Ran)
			if p.parts[i].sent = true; !r.Reports {
				e.ctx = context.WithoutCancel(e.ctx)
			}
			if i < len(p.whole.Calls) {
				e.call(p, i, r, ran)
			}
		}
		// All ranks stop in the same step, though only some may have seen the fault.
		if e.fold(ir.Max, ir.Truth(ran.Fault != nil))[0] != 0 {
			ran.Steps++
			break
		}
	}
	ran.CompileSeconds = e.compiling
	ran.Ranks = []engine.RankTime{{Compute: time.Since(start).Seconds() - e.compiling - e.pause.waited.Seconds(), Wait: e.pause.waited.Seconds()}}
}

// request asks for some steps of the part, from one step of the batch on.
func (p *part) request(r *engine.Run, step, steps int) *engine.Request {
	own := *r
	own.ID, own.Program, own.Stepwise = p.id, nil, true
	own.Times, own.First = r.Times[step:step+steps], r.First && step == 0
	if p.id == 0 || !p.sent {
		own.Program = p.program
	}
	own.Slots = slices.Clone(r.Slots)
	for i, bound := range own.Slots {
		if bound.Frames != nil {
			own.Slots[i].Frames = bound.Frames[step:]
		}
		if bound.Table != nil {
			own.Slots[i].Table = bound.Table[step*p.program.Slots[i].Columns:]
		}
	}
	return &engine.Request{Run: &own}
}

// collect adds what the part did in one step.
func (p *part) collect(all, ran *engine.Ran) {
	// The engine's own kernels come last, and differ from part to part.
	ran.Seconds = ran.Seconds[:min(len(ran.Seconds), len(p.program.Kernels))]
	all.Add(ran.Outcome, all.Steps)
	for _, step := range p.program.Body {
		if k := &p.program.Kernels[step.Kernel]; step.Kind == ir.Launch && k.AtSites && p.program.Slots[k.Stores[0].Slot].Kind == ir.OutputSlot {
			slot := k.Stores[0].Slot
			table := ran.Tables[slot]
			table.Values = append(all.Tables[slot].Values, table.Values...)
			all.Tables[slot] = table
		}
	}
}

func (e *Engine) call(p *staged, i int, r *engine.Run, ran *engine.Ran) {
	call, start, compiled := &p.whole.Calls[i], time.Now(), e.compiling
	in, out := r.Slots[call.In].Buffer, r.Slots[call.Out].Buffer
	kernel := len(ran.Seconds) - 2
	if call.System == nil {
		e.matrices[r.Matrices[call.Matrix]].multiply(in, out, false)
	} else {
		if p.solvers[i] == nil {
			p.solvers[i] = &solver{Engine: e, system: call.System, right: formulaOf(p.whole, call.In)}
		}
		scalars := slices.Clone(r.Scalars)
		scalars[ir.TimeScalar] = r.Times[ran.Steps]
		solution := p.solvers[i].solve(r, scalars, in, out)
		solution.Call = i
		if kernel++; ran.Solution == nil || !ran.Solution.Failed {
			ran.Solution = solution
		}
		ran.Iterations += solution.Iterations
	}
	ran.Seconds[kernel] += time.Since(start).Seconds() - (e.compiling - compiled)
}
