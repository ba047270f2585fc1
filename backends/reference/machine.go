package reference

import (
	"slices"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/array"
	"github.com/ripple-hpc/ripple/backends/ir"
)

type arguments struct {
	slots    []ir.Slot
	pointers []unsafe.Pointer
	scalars  []float64
}

// machine is one goroutine's state while it runs a kernel.
type machine struct {
	*kernel
	arguments
	room    []float64
	width   int       // of a register
	columns []float64 // each value in perColumn, all along the strip
	strip   [2]int    // the indices along the last axis that those are for
	values  [][]float64
	node    ir.Vec    // the first of the piece
	sites   []ir.Site // those of the piece, in place of a row
	site    int       // the number of the first
	finite  bool
	_       [64]byte // keeps two threads' machines off one cache line
}

// start makes the registers, unless this launch already has.
func (m *machine) start(width int) {
	if m.width == 0 {
		m.width, m.room = width, slices.Grow(m.room[:0], m.registers*width)[:m.registers*width]
		m.computeShared(m.uniform)
	}
}

func (m *machine) registerOf(i, n int) []float64 { return m.room[m.register[i]*m.width:][:n] }

func (m *machine) computeShared(instructions []int) {
	for _, i := range instructions {
		m.compute(i, m.registerOf(i, 1))
		if m.spread[i] {
			m.values[i] = m.values[i][:m.width]
			fill(m.values[i], m.values[i][0])
		}
	}
}

// step runs the kernel at n nodes of a row.
func (m *machine) step(n int) {
	for _, i := range m.perNode {
		m.compute(i, m.registerOf(i, n))
	}
	for i := range m.Stores {
		s := &m.Stores[i]
		values := m.values[s.Value][:n]
		switch {
		case m.slots[s.Slot].Kind == ir.OutputSlot:
			copy(unsafe.Slice(m.column(s.Slot, m.site), n), values)
		case m.single:
			array.Move[float32, float64](m.address(s.Slot, &s.Offset), unsafe.Pointer(&values[0]), n, m.stride[ir.Last], 1)
		default:
			array.Move[float64, float64](m.address(s.Slot, &s.Offset), unsafe.Pointer(&values[0]), n, m.stride[ir.Last], 1)
		}
		m.finite = m.finite && (!s.Checked || allFinite(values, m.single))
	}
}

// address returns where a field has the piece's first node, at an offset.
func (m *machine) address(slot int, offset *ir.Vec) unsafe.Pointer {
	distance := m.distance(&m.node) + m.distance(offset)
	if m.single {
		return unsafe.Add(m.pointers[slot], 4*distance)
	}
	return unsafe.Add(m.pointers[slot], 8*distance)
}

func (m *machine) compute(i int, out []float64) {
	in, n := &m.Code[i], len(out)
	if m.values[i] = out; m.AtSites && in.Op > ir.Scalar && in.Op.Arity() == 0 {
		m.gather(in, out)
		return
	}
	switch in.Op {
	case ir.Const:
		out[0] = in.Value
	case ir.Scalar:
		out[0] = m.scalars[in.Ref]
	case ir.Index:
		for l, first := 0, m.node[in.Ref]; l < n; l++ {
			out[l] = float64(first + l)
		}
	case ir.Within:
		for l := range out {
			out[l] = in.WithinAt(m.node[in.Ref] + l)
		}
	case ir.Load:
		switch from, step := m.address(in.Ref, &in.Offset), m.stride[ir.Last]; {
		case m.single:
			array.Move[float64, float32](unsafe.Pointer(&out[0]), from, n, 1, step)
		case step != 1 || m.overwritten[in.Ref]:
			array.Move[float64, float64](unsafe.Pointer(&out[0]), from, n, 1, step)
		default:
			m.values[i] = unsafe.Slice((*float64)(from), n)
		}
	default:
		// Operands that the instruction does not have are never read.
		a, b, c := m.values[in.Args[0]], out, out
		if in.Op.Arity() > 1 {
			b = m.values[in.Args[1]]
		}
		if in.Op.Arity() > 2 {
			c = m.values[in.Args[2]]
		}
		apply(in, out, a, b, c, m.spread[in.Args[0]], m.spread[in.Args[1]])
	}
}
