package ir

// Grid is what a back end needs to know about a grid.
type Grid struct {
	Shape    Vec
	Periodic [Axes]bool
	Single   bool // float32 rather than float64
}

// Box returns all of the grid's nodes.
func (g Grid) Box() Box { return Box{Hi: g.Shape} }

// ElementBytes returns the size of one value.
func (g Grid) ElementBytes() int {
	if g.Single {
		return 4
	}
	return 8
}

// LineBytes is the alignment of rows: a cache line, and the widest vector.
const LineBytes = 64

// Line returns the number of values in LineBytes.
func (g Grid) Line() int { return LineBytes / g.ElementBytes() }

// Layout places a grid's nodes, and a halo around them, in memory. All buffers
// of a grid share one, so that a kernel reaches them by the same constant strides.
type Layout struct {
	Grid
	Halo   Vec
	Stride Vec
	Start  int // the element that holds node 0
	Size   int // elements in all
}

// NewLayout aligns rows, and pads them so that neighbouring rows and planes
// fall in different cache sets.
func NewLayout(g Grid, halo Vec) Layout {
	line := g.Line()
	row := g.Shape[Last] + 2*halo[Last]
	// Padding would multiply the size of a grid whose rows are very short.
	if row >= 2*line {
		row = oddLines(row, line)
	}
	plane := row * (g.Shape[1] + 2*halo[1])
	if row >= 2*line && g.Shape[0] > 1 {
		plane = oddLines(plane, line)
	}
	// Vector loads run past the ends of the first and last row.
	guard := 2 * line
	lead := RoundUp(guard+halo[0]*plane+halo[1]*row+halo[Last], line)
	size := lead + (g.Shape[0]+halo[0])*plane + guard
	return Layout{Grid: g, Halo: halo, Stride: Vec{plane, row, 1}, Start: lead, Size: size}
}

// oddLines rounds n up to whole lines, and to an odd number of them where that wastes little.
func oddLines(n, line int) int {
	lines := RoundUp(n, line) / line
	if lines >= 16 {
		lines |= 1
	}
	return lines * line
}

// RoundUp returns the least multiple of unit that is not below n, for n >= 0.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// Distance returns how many elements an offset spans.
func (l Layout) Distance(v Vec) int { return v[0]*l.Stride[0] + v[1]*l.Stride[1] + v[2] }

// Padded returns the nodes and their halo.
func (l Layout) Padded() Box {
	return Box{Vec{-l.Halo[0], -l.Halo[1], -l.Halo[2]}, l.Shape.Plus(l.Halo)}
}

// Bytes returns the size of one buffer.
func (l Layout) Bytes() int { return l.Size * l.ElementBytes() }
