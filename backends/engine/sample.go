package engine

import (
	"math"
	"sync"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// sample averages the nodes that each value of the raster covers, so that fine detail does not alias.
func (s *storage) sample(request *Sample, threads int) *Raster {
	box := request.Box
	var shape ir.Vec
	for a := range shape {
		shape[a] = min(box.Len(a), request.Max[a])
	}
	r := &Raster{Shape: shape, Values: make(Floats, ir.Box{Hi: shape}.Size())}
	rows := shape[0] * shape[1]
	parts := make([]Raster, max(1, min(threads, rows, box.Size()>>16)))
	var group sync.WaitGroup
	for i := range parts {
		parts[i] = Raster{Shape: shape, Values: r.Values, Min: math.Inf(1), Max: math.Inf(-1)}
		group.Go(func() {
			for row := i * rows / len(parts); row < (i+1)*rows/len(parts); row++ {
				if s.layout.Single {
					sampleRow[float32](s, box, row, &parts[i])
				} else {
					sampleRow[float64](s, box, row, &parts[i])
				}
			}
		})
	}
	group.Wait()
	r.Min, r.Max = math.Inf(1), math.Inf(-1)
	for _, part := range parts {
		r.note(part.Min, part.MinAt)
		r.note(part.Max, part.MaxAt)
	}
	if r.Min > r.Max {
		r.Min, r.Max = math.NaN(), math.NaN()
	}
	return r
}

func (r *Raster) note(x float64, node ir.Vec) {
	if math.IsInf(x, 0) {
		return
	}
	if x < r.Min {
		r.Min, r.MinAt = x, node
	}
	if x > r.Max {
		r.Max, r.MaxAt = x, node
	}
}

func sampleRow[T float32 | float64](s *storage, box ir.Box, row int, r *Raster) {
	edge := func(axis, i int) int { return i * box.Len(axis) / r.Shape[axis] }
	i, j := row/r.Shape[1], row%r.Shape[1]
	covered := ir.Box{Lo: box.Lo.Plus(ir.Vec{edge(0, i), edge(1, j)}), Hi: box.Lo.Plus(ir.Vec{edge(0, i+1), edge(1, j+1), 1})}
	out := r.Values[row*r.Shape[2]:][:r.Shape[2]]
	for n := range covered.Size() {
		node := covered.Node(n)
		values := unsafe.Slice((*T)(s.address(node)), box.Len(ir.Last))
		at := 0
		for k := range out {
			total := 0.0
			for end := edge(ir.Last, k+1); at < end; at++ {
				x := float64(values[at])
				total += x
				if x < r.Min || x > r.Max {
					r.note(x, node.Plus(ir.Along(ir.Last, at)))
				}
			}
			out[k] += total
		}
	}
	for k := range out {
		out[k] /= float64(covered.Size() * (edge(ir.Last, k+1) - edge(ir.Last, k)))
	}
}
