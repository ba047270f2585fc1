package dsl

import (
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Window picks the nodes from index Lo up to Hi, and the most samples wanted
// along each axis. What is nil stands for the whole grid.
type Window struct{ Lo, Hi, Max []int }

// Raster is an expression's values in a window. Each is the mean of the nodes that it covers.
type Raster struct {
	Shape        []int
	Origin, Step []float64 // the centre of the first sample, and the distance between two
	Values       []float64 // with the last axis fastest
	Min, Max     float64   // of the finite nodes, before any mean; NaN if there are none
}

// Sample evaluates an expression and reduces it where the data is, so that a picture need not fetch a whole field.
func Sample(e Expr, w Window) Raster {
	n := scalarOf(e)
	g := standalone("a picture", n)
	given := func(values []int, otherwise ir.Vec) []int {
		if values == nil {
			return g.userIndex(otherwise)
		}
		return values
	}
	box := g.Box(given(w.Lo, ir.Vec{}), given(w.Hi, g.sym.Shape)).box
	most := g.index("the window's Max", given(w.Max, g.sym.Shape), 1)
	if box.Empty() || (ir.Box{Hi: most}).Empty() {
		fail("the window on %s is empty; give it at least one node and one sample along each axis", n.Brief())
	}
	defer g.rt.enter()()
	sampled := g.sample(n, box, most)
	r := Raster{Shape: g.userIndex(sampled.Shape), Values: sampled.Values, Min: sampled.Min, Max: sampled.Max}
	for _, a := range g.sym.Axes() {
		nodes := float64(box.Len(a)) / float64(sampled.Shape[a])
		first := float64(box.Lo[a]) + float64(n.Stagger()[a])/2 + (nodes-1)/2
		r.Origin, r.Step = append(r.Origin, g.sym.Origin[a]+first*g.sym.H[a]), append(r.Step, nodes*g.sym.H[a])
	}
	return r
}

func (g *Grid) sample(n *sym.Node, box ir.Box, most ir.Vec) *engine.Raster {
	if n.Kind != sym.Value {
		buffers := g.rt.mustAllocate(g, 1, "a picture of "+n.Brief())
		defer g.rt.release(buffers...)
		values := newField(&sym.Field{Name: "picture", Grid: g.sym, Stagger: n.Stagger()}, buffers...)
		g.once("a picture of "+n.Brief(), nil, lower.Statement{Target: values.n, Value: n, Box: box})
		n = values.n
	}
	buffer := stateOf(n.Field).buffer(int(sym.Now - n.Level))
	return g.rt.call(&engine.Request{Sample: &engine.Sample{Buffer: buffer.id, Box: box, Max: most}}).Raster
}
