package device

import (
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

// Matrix is a packed sparse matrix on a device.
type Matrix struct {
	device *Device
	rows   int
	parts  []unsafe.Pointer // slices, columns and values, in one allocation
}

// Vector is consecutive values on a device.
type Vector struct {
	Start  unsafe.Pointer
	Single bool
}

// NewMatrix copies a matrix to the device.
func (d *Device) NewMatrix(m *sparse.Packed) (*Matrix, error) {
	parts, err := d.uploadAll(Bytes(m.Slices), Bytes(m.Columns), Bytes(m.Values))
	if err != nil {
		return nil, err
	}
	return &Matrix{d, m.Rows, parts}, nil
}

// Multiply sets y to the matrix times x, or adds that to y.
func (m *Matrix) Multiply(x, y Vector, add bool) {
	if m.rows > 0 {
		m.device.call("multiply", uintptr(m.rows), uintptr(m.parts[0]), uintptr(m.parts[1]), uintptr(m.parts[2]),
			uintptr(x.Start), uintptr(ir.Truth(x.Single)), uintptr(y.Start), uintptr(ir.Truth(y.Single)), uintptr(ir.Truth(add)))
	}
}

// Free gives back the matrix's memory.
func (m *Matrix) Free() { m.device.Free(m.parts[0]) }
