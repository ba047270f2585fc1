package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// Report says what one call of [Operator.Run] achieved.
type Report struct {
	Steps   int
	Seconds float64 // wall time, less compilation
	GPts    float64 // billions of nodes advanced in a second
	GFlops  float64 // billions of operations in a second, after common ones are shared
	// GBs is the gigabytes a second that the run would move if each kernel read and
	// wrote its fields in memory once a step. Keeping them in cache can take it past the bandwidth.
	GBs        float64
	Iterations int          // of the linear solves in all steps
	Kernels    []KernelTime // the slowest first
	Ranks      []RankTime
	Schedule   string

	grid *Grid
}

// KernelTime is the part of a run that one kernel took.
type KernelTime struct {
	Name    string
	Seconds float64
}

// RankTime is the seconds that a rank spent computing, and exchanging halos or waiting for them.
type RankTime struct{ Compute, Wait float64 }

// counts is what one step costs.
type counts struct{ flops, bytes, work int }

func countWork(p *ir.Program) counts {
	c := counts{work: p.Work(p.Body)}
	for _, step := range p.Body {
		if step.Kind == ir.Exchange {
			continue
		}
		k, nodes := &p.Kernels[step.Kernel], p.Nodes(step)
		if !slices.ContainsFunc(k.Stores, func(s ir.Store) bool { return p.Slots[s.Slot].Kind == ir.FrameSlot }) {
			c.flops += nodes * k.Flops()
			c.bytes += nodes * len(k.Accesses()) * p.Grid.ElementBytes()
		}
	}
	return c
}

func (r *Report) finish(op *Operator, seconds float64) {
	r.Seconds = max(seconds, 1e-9)
	rate := float64(r.Steps) / r.Seconds / 1e9
	r.GPts, r.GFlops, r.GBs = rate*float64(op.grid.Size()), rate*float64(op.counts.flops), rate*float64(op.counts.bytes)
	slices.SortStableFunc(r.Kernels, func(a, b KernelTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

// add takes in one batch.
func (r *Report) add(ran *engine.Ran) {
	r.Iterations += ran.Iterations
	for k, seconds := range ran.Seconds {
		if i := slices.IndexFunc(r.Kernels, func(known KernelTime) bool { return known.Name == ran.Kernels[k] }); i >= 0 {
			r.Kernels[i].Seconds += seconds
		} else if seconds > 0 {
			r.Kernels = append(r.Kernels, KernelTime{ran.Kernels[k], seconds})
		}
	}
	for rank, spent := range ran.Ranks {
		if rank == len(r.Ranks) {
			r.Ranks = append(r.Ranks, RankTime{})
		}
		r.Ranks[rank].Compute += spent.Compute
		r.Ranks[rank].Wait += spent.Wait
	}
}

// worthMeasuring is the length of run from which showing its report may stop to measure the machine.
const worthMeasuring = 0.5

// String shows the rates against the machine's roofline, and the time by kernel.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d steps in %.3g s: %.3g GPts/s, %.3g GFLOP/s, %.3g GB/s", r.Steps, r.Seconds, r.GPts, r.GFlops, r.GBs)
	if r.grid == nil || r.Steps == 0 {
		return b.String()
	}
	var roof Roofline
	err := Try(func() {
		if roof = r.grid.roofline(false); roof.GBs == 0 && r.Seconds >= worthMeasuring {
			roof = r.grid.roofline(true)
		}
	})
	if err != nil || roof.GBs == 0 {
		b.WriteString("\nroofline: not measured yet; the report's Roofline() does that")
	} else {
		fmt.Fprintf(&b, "\nroofline: %.0f%% of memory's %.3g GB/s, %.0f%% of the peak %.3g GFLOP/s",
			100*r.GBs/roof.GBs, roof.GBs, 100*r.GFlops/roof.GFlops, roof.GFlops)
	}
	fmt.Fprintf(&b, "\nschedule: %s", r.Schedule)
	if r.Iterations > 0 {
		fmt.Fprintf(&b, ", with %.3g iterations a step", float64(r.Iterations)/float64(r.Steps))
	}
	for _, k := range r.Kernels {
		fmt.Fprintf(&b, "\n%9.3g s %3.0f%%  %s", k.Seconds, 100*k.Seconds/r.Seconds, k.Name)
	}
	for rank, spent := range r.Ranks {
		if len(r.Ranks) > 1 {
			fmt.Fprintf(&b, "\nrank %d: compute %.3g s, wait %.3g s", rank, spent.Compute, spent.Wait)
		}
	}
	return b.String()
}
