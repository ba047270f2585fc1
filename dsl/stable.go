package dsl

import (
	"fmt"
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/stability"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// StableDt estimates the largest dt at which small disturbances do not grow,
// from the fields' present values. It is +Inf if dt makes no difference.
func (op *Operator) StableDt() float64 {
	defer op.grid.rt.enter()()
	return op.stableDt(op.probes(false))
}

func (op *Operator) stableDt(probes []stability.Probe) float64 {
	formulas := lower.Unfold(op.name, op.grid.sym, op.parts)
	return stability.Limit(op.grid.sym, formulas, probes, scalarValues(formulas.Scalars, op.at(op.step), 0))
}

func (op *Operator) writes(f *sym.Field) bool { return slices.Contains(op.lowered.Written, f) }

// nonlinear reports whether stability depends on the fields that the operator writes.
func (op *Operator) nonlinear() bool {
	return slices.ContainsFunc(op.parts, func(s lower.Statement) bool { return s.Kind == lower.Assign && !s.Value.LinearIn(op.writes) })
}

// probes reads the fields where each has its extremes, and on a lattice. With
// blownUp set, the fields that the operator writes are taken as zero.
func (op *Operator) probes(blownUp bool) []stability.Probe {
	g, all := op.grid, op.grid.sym.Box()
	matter := slices.DeleteFunc(slices.Clone(op.lowered.Fields), func(f *sym.Field) bool {
		return f.Replayed || op.writes(f) && (blownUp || !op.nonlinear())
	})
	var nodes []ir.Vec
	for _, f := range matter {
		extremes := g.sample(sym.At(f, sym.Now), all, ir.Vec{1, 1, 1})
		nodes = append(nodes, extremes.MaxAt, extremes.MinAt)
	}
	side := [...]int{1: 65, 2: 9, 3: 5}[g.sym.Dims]
	lattice := ir.Box{Hi: all.Hi.Min(ir.Vec{side, side, side})}
	for i := range lattice.Size() {
		node := lattice.Node(i)
		for a := range node {
			node[a] = node[a] * (all.Hi[a] - 1) / max(1, lattice.Hi[a]-1)
		}
		nodes = append(nodes, node)
	}
	for _, s := range op.parts {
		if s.Kind == lower.Assign && !s.Box.Empty() {
			nodes = append(nodes, s.Box.Node(s.Box.Size()/2))
		}
	}
	probes := make([]stability.Probe, len(nodes))
	for i, node := range nodes {
		probes[i] = stability.Probe{Node: node, Values: map[*sym.Field]float64{}}
		for _, f := range matter {
			probes[i].Values[f] = g.rt.peek(stateOf(f).buffer(0), g.flat(node))
		}
	}
	return probes
}

func (r *run) failBlownUp() {
	defer r.grid.rt.enter()()
	targets := r.lowered.Targets[r.fault.Kernel]
	culprit := targets[max(0, slices.IndexFunc(targets, func(f *sym.Field) bool {
		return !finite(r.grid.once("a check of "+f.Name, nil, lower.Statement{Kind: lower.Reduce, Value: sym.Apply(ir.Mul, sym.At(f, sym.Now), sym.Num(0)), Fold: ir.Add}))
	}))]
	limit := math.NaN()
	_ = Try(func() { // the failure matters more than the estimate
		if r.early == nil {
			r.early = r.probes(true)
			defer func() { r.early = nil }()
		}
		limit = r.stableDt(r.early)
	})
	const suspects = "look for a division by zero, the Sqrt or Log of a negative value, a wrong sign, or a field that was not finite before"
	var advice string
	switch {
	case r.dt > limit:
		advice = fmt.Sprintf("The run is unstable: dt = %.4g, and a stable dt is about %.4g or less (op.StableDt()). Use a smaller dt", r.dt, limit)
	case finite(limit):
		advice = fmt.Sprintf("dt = %.4g is within the estimate of a stable dt, %.4g, so %s, or try a smaller dt", r.dt, limit, suspects)
	default:
		advice = "No limit on a stable dt was found, so " + suspects
	}
	fail("the field %q blew up: it stopped being finite in step %d, at time %.6g. %s; then start again with Set or op.Reset()",
		culprit.Name, r.fault.Step+1, r.at(r.fault.Step), advice)
}
