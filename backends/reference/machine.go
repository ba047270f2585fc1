package reference

import (
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// piece is how many nodes of a row an instruction handles at once: enough to
// hide the cost of interpreting it, and few enough to stay in the first cache.
const piece = 256

func piecesInRow(box ir.Box) int { return (box.Len(ir.Last) + piece - 1) / piece }

type arguments struct {
	layout   *ir.Layout
	slots    []ir.Slot
	pointers []unsafe.Pointer
	scalars  []float64
}

// kernel has its instructions sorted by how often they must be computed.
type kernel struct {
	*ir.Kernel
	uniform, perRow, perNode []int
	spread                   []bool // the value is the same along a row, and is read for all its nodes
	register                 []int
	registers                int
	stored                   map[int]bool
	pool                     []*machine
}

func newKernel(from *ir.Kernel) *kernel {
	count := len(from.Code)
	k := &kernel{Kernel: from, spread: make([]bool, count), register: make([]int, count), stored: map[int]bool{}}
	traits := from.Traits()
	lastUse := make([]int, count)
	for i, in := range from.Code {
		for _, arg := range in.Operands() {
			lastUse[arg] = i
			k.spread[arg] = k.spread[arg] || traits[i].Loop == ir.Axes
		}
	}
	lastUse[count-1], k.spread[count-1] = count, true
	for _, s := range from.Stores {
		lastUse[s.Value], k.spread[s.Value], k.stored[s.Slot] = count, true, true
	}
	var unused []int
	for i, in := range from.Code {
		k.register[i] = k.registers
		switch loop := traits[i].Loop; {
		case loop == 0:
			k.uniform = append(k.uniform, i)
		case loop < ir.Axes:
			k.perRow = append(k.perRow, i)
		default:
			k.perNode = append(k.perNode, i)
			if last := len(unused) - 1; last >= 0 {
				k.register[i], unused = unused[last], unused[:last]
			}
		}
		k.registers = max(k.registers, k.register[i]+1)
		for _, arg := range in.Operands() {
			if lastUse[arg] == i && traits[arg].Loop == ir.Axes {
				unused, lastUse[arg] = append(unused, k.register[arg]), -1
			}
		}
	}
	return k
}

func (k *kernel) machines(n int) []*machine {
	for len(k.pool) < n {
		k.pool = append(k.pool, &machine{kernel: k, values: make([][]float64, len(k.Code))})
	}
	return k.pool[:n]
}

// machine is one goroutine's state while it runs a kernel.
type machine struct {
	*kernel
	arguments
	memory []float64
	width  int // of a register
	values [][]float64
	node   ir.Vec // the first of the piece
	site   int
	point  ir.Site
	total  float64
	finite bool
}

func (m *machine) start(args arguments, width int) {
	m.arguments, m.width, m.total, m.finite = args, width, 0, true
	if len(m.memory) < m.registers*width {
		m.memory = make([]float64, m.registers*width)
	}
	m.computeShared(m.uniform)
}

func (m *machine) computeShared(instructions []int) {
	for _, i := range instructions {
		m.compute(i, 1)
		if m.spread[i] {
			m.values[i] = m.values[i][:m.width]
			fill(m.values[i], m.values[i][0])
		}
	}
}

// overBox runs the pieces of box from first up to last.
func (m *machine) overBox(box ir.Box, first, last int, args arguments) {
	m.start(args, min(piece, box.Len(ir.Last)))
	inRow := piecesInRow(box)
	for p := first; p < last; p++ {
		row, along := p/inRow, p%inRow*piece
		m.node = box.Lo.Plus(ir.Vec{row / box.Len(1), row % box.Len(1), along})
		if p == first || along == 0 {
			m.computeShared(m.perRow)
		}
		n := min(piece, box.Len(ir.Last)-along)
		m.step(n)
		if m.Reduces() {
			part := fold(m.Fold, m.Squares, m.values[len(m.values)-1][:n])
			if p > first {
				part = m.Fold.Combine(m.total, part)
			}
			m.total = part
		}
	}
}

func (m *machine) overSites(sites []ir.Site, box ir.Box, args arguments) {
	m.start(args, 1)
	for m.site, m.point = range sites {
		if m.node = m.point.Node; box.Has(m.node) {
			m.computeShared(m.perRow)
			m.step(1)
		}
	}
}

// step runs the kernel at n nodes of a row.
func (m *machine) step(n int) {
	for _, i := range m.perNode {
		m.compute(i, n)
	}
	for _, s := range m.Stores {
		values, finite := m.values[s.Value][:n], true
		switch {
		case m.slots[s.Slot].Kind == ir.OutputSlot:
			*m.column(s.Slot, m.site) = values[0]
		case m.layout.Single:
			finite = store(row[float32](m, s.Slot, s.Offset, n), values)
		default:
			finite = store(row[float64](m, s.Slot, s.Offset, n), values)
		}
		m.finite = m.finite && (finite || !s.Checked)
	}
}

func (m *machine) column(slot, index int) *float64 {
	return (*float64)(unsafe.Add(m.pointers[slot], 8*index))
}

func row[T float32 | float64](m *machine, slot int, offset ir.Vec, n int) []T {
	distance := m.layout.Distance(m.node.Plus(offset)) * int(unsafe.Sizeof(T(0)))
	return unsafe.Slice((*T)(unsafe.Add(m.pointers[slot], distance)), n)
}

func (m *machine) compute(i, n int) {
	in := &m.Code[i]
	out := m.memory[m.register[i]*m.width:][:n]
	m.values[i] = out
	switch in.Op {
	case ir.Const:
		out[0] = in.Value
	case ir.Scalar:
		out[0] = m.scalars[in.Ref]
	case ir.Weight:
		out[0] = m.point.Weight
	case ir.PointColumn:
		out[0] = *m.column(in.Ref, m.point.Point)
	case ir.SiteColumn:
		out[0] = *m.column(in.Ref, m.site)
	case ir.Index:
		for l := range out {
			out[l] = float64(m.node[in.Ref] + l)
		}
	case ir.Within:
		for l := range out {
			out[l] = ir.Truth(m.node[in.Ref]+l >= in.Offset[0] && m.node[in.Ref]+l < in.Offset[1])
		}
	case ir.Load:
		switch {
		case m.layout.Single:
			widen(out, row[float32](m, in.Ref, in.Offset, n))
		case m.stored[in.Ref]:
			copy(out, row[float64](m, in.Ref, in.Offset, n))
		default:
			m.values[i] = row[float64](m, in.Ref, in.Offset, n)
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
		apply(in, m.layout.Single, out, a, b, c)
	}
}
