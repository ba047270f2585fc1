package viz

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// mostLinePoints is how many nodes of a line are fetched. A longer line is averaged down to that by the workers.
const mostLinePoints = 1 << 21

func axisName(axis int) string { return "xyz"[axis : axis+1] }

func nameOf(e dsl.Expr) string {
	if f, ok := e.(*dsl.Field); ok && e.String() == strconv.Quote(f.Name()) {
		return figure.Shorten(f.Name(), 60) // Only within a formula does a label need its quotes.
	}
	return figure.Shorten(e.String(), 60)
}

// addExpr draws a field or an expression as a line, an image, or three images that meet at its centre.
func (s *scene) addExpr(e dsl.Expr, name string) {
	grid := dsl.GridOf(e)
	if grid == nil {
		fail("cannot draw %s, which is on no grid; give an expression of fields or coordinates", name)
	}
	shape := grid.Shape()
	all, first := newSpread(), len(s.panels)
	if f, ok := e.(*dsl.Field); ok {
		all.wave = f.TimeOrder() == 2
	}
	switch {
	case len(shape) > 1 && len(s.cuts) > 0:
		for _, c := range s.cuts {
			s.checkCut(c, name, shape)
			s.addSection(e, name, shape, c, all)
		}
	case len(shape) == 3:
		for axis := 2; axis >= 0; axis-- {
			p := s.addSection(e, name, shape, cut{axis, shape[axis] / 2}, all)
			p.labels = [3]int{p.axes[0], p.axes[1], 3}
		}
	default:
		s.addSection(e, name, shape, cut{axis: -1}, all)
	}
	for i := first; i < len(s.panels)-1; i++ {
		s.panels[i].SharesScale = s.panels[i].spread == s.panels[i+1].spread
	}
	size := shapeText(shape) + " nodes"
	if len(shape) == 3 || len(shape) == 2 && len(s.cuts) > 0 {
		size = "slices of " + size
	}
	s.describe("%s, %s, %s", name, size, extent(all.lo, all.hi))
}

func shapeText(shape []int) string {
	return strings.Trim(strings.ReplaceAll(fmt.Sprint(shape), " ", "×"), "[]")
}

func (s *scene) checkCut(c cut, name string, shape []int) {
	s.wasCut = true
	if c.axis < 0 || c.axis >= len(shape) {
		fail("Slice(%d, %d): %s has no axis %[1]d; give an axis from 0 to %[4]d", c.axis, c.index, name, len(shape)-1)
	}
	if c.index < 0 || c.index >= shape[c.axis] {
		fail("Slice(%d, %d) is outside %s; give an index from 0 to %d", c.axis, c.index, name, shape[c.axis]-1)
	}
}

// addSection draws e's nodes on a cut, or all of them if the cut has no axis, and adds their values to all.
func (s *scene) addSection(e dsl.Expr, name string, shape []int, c cut, all *spread) *panel {
	window := dsl.Window{Lo: make([]int, len(shape)), Hi: slices.Clone(shape), Max: make([]int, len(shape))}
	var free []int
	for axis := range shape {
		if axis == c.axis {
			window.Lo[axis], window.Hi[axis], window.Max[axis] = c.index, c.index+1, 1
		} else {
			window.Max[axis], free = evenSamples(shape[axis], s.detail), append(free, axis)
		}
	}
	h := free[0]
	if len(free) == 1 {
		window.Max[h] = evenSamples(shape[h], mostLinePoints)
	}
	r := dsl.Sample(e, window)
	all.include(r.Min, r.Max, r.Values, pictureSample)
	if c.axis >= 0 {
		name += ", " + axisName(c.axis) + " = " + coordinate(r.Origin[c.axis], r.Step[c.axis])
	}
	if len(free) == 1 {
		p := s.graph(axisName(h))
		p.addLine(figure.Line{Name: name, X: evenly(r.Origin[h], r.Step[h], r.Shape[h]), Y: r.Values})
		if len(shape) == 1 {
			p.dims = 1
		}
		return p
	}
	v := free[1]
	p := s.addPanel(figure.Panel{
		Title: name, TrueAspect: true, X: figure.Axis{Label: axisName(h)}, Y: s.verticalAxis(v, len(shape)),
		Image: &figure.Image{NX: r.Shape[h], NY: r.Shape[v], Values: r.Values},
	})
	coverCells(&p.X, r.Origin[h], r.Step[h], r.Shape[h])
	coverCells(&p.Y, r.Origin[v], r.Step[v], r.Shape[v])
	p.spread, p.dims, p.axes = all, len(shape), [2]int{h, v}
	if p.grid, p.window = dsl.GridOf(e), window; s.model != nil {
		s.addBackdrop(p)
	}
	return p
}

// evenSamples returns about the wanted number of samples, such that nearly all cover the same number of nodes.
// Boxes of one node and of two in turn would lay a moiré pattern over a short wave.
func evenSamples(nodes, wanted int) int {
	if nodes <= wanted*4/3 { // Halving these would lose detail that the picture can show.
		return nodes
	}
	box := (nodes + wanted - 1) / wanted
	return (nodes + box - 1) / box
}

// coordinate writes a node's position, without the rounding error that keeps it from being zero.
func coordinate(x, step float64) string {
	if math.Abs(x) < 1e-9*step {
		return "0"
	}
	digits := 2 + int(math.Log10(max(math.Abs(x)/step, 100)))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

func (s *scene) verticalAxis(axis, dims int) figure.Axis {
	return figure.Axis{Label: axisName(axis), Reversed: s.flags&DepthDown != 0 && axis == dims-1}
}

// coverCells fits an axis to n cells whose centres start at first.
func coverCells(a *figure.Axis, first, step float64, n int) {
	a.Cover(first-step/2, first+(float64(n)-0.5)*step, 0)
}

// addFrames draws a few of the frames, from the first to the last.
func (s *scene) addFrames(frames *dsl.Frames) {
	const most = 6
	first := len(s.panels)
	for _, k := range chooseFrames(frames, most) {
		s.addExpr(frames.Frame(k), moment(frames.Time(k)))
	}
	wave := slices.ContainsFunc(s.panels[first:], func(p *panel) bool { return p.spread.hi > 0 && p.spread.signed() })
	for _, p := range s.panels[first:] {
		p.spread.wave = wave
	}
}

// chooseFrames returns up to n evenly spaced frame numbers, with the first and the last.
func chooseFrames(frames *dsl.Frames, n int) []int {
	total := frames.Len()
	if total == 0 {
		fail("there are no frames yet; put the Snapshots in an operator and run it first")
	}
	numbers := make([]int, min(n, total))
	for i := 1; i < len(numbers); i++ {
		numbers[i] = i * (total - 1) / (len(numbers) - 1)
	}
	return numbers
}

func moment(t float64) string { return fmt.Sprintf("t = %.5g", t) }
