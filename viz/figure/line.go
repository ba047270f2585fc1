package figure

import (
	"math"
	"slices"
)

// A Point is a place in a panel, as fractions of its axes.
type Point struct{ X, Y float64 }

// Inside says that the point lies on the panel.
func (p Point) Inside() bool {
	const slack = 1e-9
	return p.X >= -slack && p.X <= 1+slack && p.Y >= -slack && p.Y <= 1+slack
}

// Place returns where the data point (x, y) lies in p.
func (p *Panel) Place(x, y float64) Point {
	const far = 1e9 // keeps the arithmetic of clipping finite
	return Point{min(max(p.X.Fraction(x), -far), far), min(max(p.Y.Fraction(y), -far), far)}
}

// Trace returns the visible stretches of l, clipped to the panel, and the places along x where y is not finite.
func (p *Panel) Trace(l Line) (stretches [][]Point, invalid []float64) {
	var previous Point
	joined := false
	for i, x := range l.X {
		if !p.X.Admits(x) || !p.Y.Admits(l.Y[i]) {
			if t := p.X.Fraction(x); !Finite(l.Y[i]) && t >= 0 && t <= 1 {
				invalid = append(invalid, t)
			}
			joined = false
			continue
		}
		point := p.Place(x, l.Y[i])
		if !joined {
			if point.Inside() {
				stretches = append(stretches, []Point{point})
			}
		} else if from, to, ok := clip(previous, point); ok {
			if !previous.Inside() {
				stretches = append(stretches, []Point{from})
			}
			last := len(stretches) - 1
			stretches[last] = append(stretches[last], to)
		}
		previous, joined = point, true
	}
	return stretches, invalid
}

// clip returns the part of a segment that lies on the panel, by Liang and Barsky's method.
func clip(a, b Point) (from, to Point, ok bool) {
	if a.Inside() && b.Inside() {
		return a, b, true
	}
	enter, leave := 0.0, 1.0
	for _, axis := range [][2]float64{{a.X, b.X - a.X}, {a.Y, b.Y - a.Y}} {
		start, change := axis[0], axis[1]
		if change == 0 {
			if start < 0 || start > 1 {
				return a, b, false
			}
			continue
		}
		t0, t1 := -start/change, (1-start)/change
		enter, leave = max(enter, min(t0, t1)), min(leave, max(t0, t1))
	}
	if enter > leave { // Rounding can put a segment that ends on the edge just outside.
		return b, b, b.Inside()
	}
	at := func(t float64) Point { return Point{a.X + t*(b.X-a.X), a.Y + t*(b.Y-a.Y)} }
	return at(enter), at(leave), true
}

// Thinned returns a line that looks like l where the x axis is that many columns of pixels wide. Of each run of points
// in one column it keeps the first, the last, the lowest, the highest and a gap, so no spike is lost.
func (p *Panel) Thinned(l Line, columns int) Line {
	if len(l.X) <= 4*columns {
		return l
	}
	out := Line{Name: l.Name}
	column := func(i int) float64 { return math.Floor(p.X.Fraction(l.X[i]) * float64(columns)) }
	for first, next := 0, 0; first < len(l.X); first = next {
		low, high, gap := first, first, first
		for here := column(first); next < len(l.X) && (next == first || column(next) == here); next++ {
			y := l.Y[next]
			if !p.Y.Admits(y) {
				gap = next
				continue
			}
			if y < l.Y[low] || !p.Y.Admits(l.Y[low]) {
				low = next
			}
			if y > l.Y[high] || !p.Y.Admits(l.Y[high]) {
				high = next
			}
		}
		keep := []int{first, low, high, gap, next - 1}
		slices.Sort(keep)
		for _, i := range slices.Compact(keep) {
			out.X, out.Y = append(out.X, l.X[i]), append(out.Y, l.Y[i])
		}
	}
	return out
}
