package reference

import (
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/array"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// sitesInChunk is how many a thread takes at once.
const sitesInChunk = 1 << 12

// overSites runs the kernel at the sites within a box. One that stores to a field takes them one at a time and in
// order, since the next may read that.
func (k *kernel) overSites(machines []*machine, sites []ir.Site, box ir.Box) {
	width := min(shortPiece, max(1, len(sites)))
	for _, s := range k.Stores {
		if machines[0].slots[s.Slot].Kind != ir.OutputSlot {
			width, machines = 1, machines[:1]
		}
	}
	inChunks(machines, (len(sites)+sitesInChunk-1)/sitesInChunk, width, func(m *machine, n int) {
		m.runSites(sites[:min((n+1)*sitesInChunk, len(sites))], n*sitesInChunk, &box)
	})
}

func (m *machine) runSites(sites []ir.Site, first int, box *ir.Box) {
	lo, size := box.Lo, [...]uint{uint(box.Len(0)), uint(box.Len(1)), uint(box.Len(2))}
	for m.site = first; m.site < len(sites); m.site += max(1, len(m.sites)) {
		m.sites = sites[m.site:min(m.site+m.width, len(sites))]
		for n := range m.sites {
			if at := &m.sites[n].Node; uint(at[0]-lo[0]) >= size[0] || uint(at[1]-lo[1]) >= size[1] || uint(at[2]-lo[2]) >= size[2] {
				m.sites = m.sites[:n]
				break
			}
		}
		if len(m.sites) > 0 {
			m.node = m.sites[0].Node
			m.step(len(m.sites))
		}
	}
}

// gather computes an instruction that reads the sites themselves.
func (m *machine) gather(in *ir.Instr, out []float64) {
	if in.Op == ir.Load && m.single {
		load[float32](m, in, out)
		return
	} else if in.Op == ir.Load {
		load[float64](m, in, out)
		return
	}
	for l := range out {
		switch site := &m.sites[l]; in.Op {
		case ir.Weight:
			out[l] = site.Weight
		case ir.PointColumn:
			out[l] = *m.column(in.Ref, site.Point)
		case ir.SiteColumn:
			out[l] = *m.column(in.Ref, m.site+l)
		case ir.Index:
			out[l] = float64(site.Node[in.Ref])
		default:
			out[l] = in.WithinAt(site.Node[in.Ref])
		}
	}
}

// load has a loop of its own, short enough that the processor waits for many scattered nodes at once.
func load[T array.Real](m *machine, in *ir.Instr, out []float64) {
	field, sites, offset := m.pointers[in.Ref], m.sites[:len(out)], m.distance(&in.Offset)
	for l := range out {
		out[l] = float64(*(*T)(unsafe.Add(field, (m.distance(&sites[l].Node)+offset)*int(unsafe.Sizeof(T(0))))))
	}
}

func (m *machine) column(slot, index int) *float64 {
	return (*float64)(unsafe.Add(m.pointers[slot], 8*index))
}
