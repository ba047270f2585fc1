package openmp

import (
	"context"
	_ "embed"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

//go:embed product.h
var productSource string

// productJob matches the struct in product.h.
type productJob struct {
	rows, add, threads int

	slices  *sparse.Slice
	columns *int32
	values  *float64
	x, y    unsafe.Pointer
}

// Product is sparse.Product in compiled form, for vectors of one precision.
type Product func(m *sparse.Packed, x, y unsafe.Pointer, add bool)

const productName = "the sparse product"

func productFor(single bool) string {
	if single {
		return "typedef float real;\n" + productSource
	}
	return "typedef double real;\n" + productSource
}

// PrepareProduct starts on the product in the background.
func (b *Backend) PrepareProduct(single bool) {
	b.Cache.Prepare(b.Toolchain, productName, productFor(single))
}

// CompileProduct builds the product for float32 vectors, or for float64 ones.
func (b *Backend) CompileProduct(ctx context.Context, single bool) (Product, error) {
	library, err := b.Cache.Load(ctx, b.Toolchain, productName, productFor(single))
	if err != nil {
		return nil, err
	}
	entry, err := library.Function("ripple_product")
	if err != nil {
		return nil, err
	}
	return func(m *sparse.Packed, x, y unsafe.Pointer, add bool) {
		const rowsForThread = 1 << 13
		job := &productJob{
			m.Rows, int(ir.Truth(add)), max(1, min(b.Threads, m.Rows/rowsForThread)),
			unsafe.SliceData(m.Slices), unsafe.SliceData(m.Columns), unsafe.SliceData(m.Values), x, y,
		}
		purego.SyscallN(entry, uintptr(unsafe.Pointer(job)))
		runtime.KeepAlive(job)
	}, nil
}
