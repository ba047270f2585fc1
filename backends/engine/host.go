package engine

import (
	"context"
	"time"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/openmp"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

// This file is what the solvers need of an engine beyond its requests.

// Comm returns the engine's connection to the other ranks.
func (e *Engine) Comm() Comm { return e.comm }

// Threads returns how many threads this rank has.
func (e *Engine) Threads() int { return e.config.Threads }

// Stamp returns a number that changes whenever a buffer's contents do.
func (e *Engine) Stamp(id ID) int { return e.buffers[id].stamp }

// View is a buffer in this process's memory. It is good until the next request.
type View struct {
	ir.Layout
	storage *storage
}

// Host returns a buffer's present values. A caller that changes them says so, on every rank.
func (e *Engine) Host(id ID, writes bool) View {
	s := &e.buffers[id].storage
	if e.toHost(s); writes {
		e.change(s)
	}
	return View{s.layout, s}
}

// Row returns n values from a node on, in place.
func Row[T float32 | float64](v View, node ir.Vec, n int) []T {
	return unsafe.Slice((*T)(v.storage.address(node)), n)
}

// After so many rows in pure Go the product's compiler starts, and after so many more it has had time to finish.
const prepareProductAbove, compileProductAbove = 1_000_000, 20_000_000

// Multiply sets a rank's share of y to a matrix times its share of x, or adds that. Both have one axis.
// It returns the time that it spent compiling.
func (e *Engine) Multiply(ctx context.Context, m *sparse.Packed, x, y View, add bool) time.Duration {
	var compiling time.Duration
	if e.compiled != nil && e.multiplied <= prepareProductAbove && e.multiplied+m.Rows > prepareProductAbove {
		e.compiled.PrepareProduct(x.Single)
	}
	e.multiplied += m.Rows
	product, tried := e.products[x.Single]
	if !tried && e.compiled != nil && (e.multiplied > compileProductAbove || m.Rows > 100_000 || e.config.Tiling != nil) {
		start := time.Now()
		// Other ranks are in the middle of an exchange, so a failure here leaves this product to Go. The next kernel reports it.
		product, _ = e.compiled.CompileProduct(ctx, x.Single)
		if e.products == nil {
			e.products = map[bool]openmp.Product{}
		}
		e.products[x.Single], compiling = product, time.Since(start)
	}
	from, to, size := x.Share.Lo, y.Share.Lo, x.Share.Size()
	switch {
	case product != nil:
		product(m, x.storage.address(from), y.storage.address(to), add)
	case x.Single:
		sparse.Product(m, Row[float32](x, from, size), Row[float32](y, to, m.Rows), add, e.config.Threads)
	default:
		sparse.Product(m, Row[float64](x, from, size), Row[float64](y, to, m.Rows), add, e.config.Threads)
	}
	return compiling
}
