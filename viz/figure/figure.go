// Package figure describes a picture as plain data: panels with axes, images, lines and markers. It also holds the
// arithmetic that every way of drawing shares, such as ranges, ticks and resampling. Package paint turns a figure into
// pixels or vectors, and package terminal into characters.
package figure

import (
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot/vg/draw"
)

// A Figure is a set of panels under one title.
type Figure struct {
	Title  string
	Panels []Panel
	// Width and Height, if set, bound each panel's data area, in CSS pixels.
	Width, Height int
}

// A Panel is one pair of axes and what is drawn on them.
type Panel struct {
	Title   string
	X, Y    Axis
	Image   *Image // fills the axes
	Lines   []Line
	Markers []Markers
	// Backdrop, if set, has the shape of Image, and darkens its colours.
	Backdrop *Image
	Levels   []float64 // of the contours on Image
	Arrows   []Arrows
	Guides   []Guide
	Boxes    []Boxes
	// NoBar leaves out the colour bar of an image whose values need none.
	NoBar bool
	// TrueAspect gives a unit the same length on both axes, unless that would leave only a sliver.
	TrueAspect bool
	// SharesScale leaves out the colour bar, because the next panel has the same one.
	SharesScale bool
	// Foreign, if set, draws the whole panel in place of all the above.
	Foreign Drawer
}

// A Drawer draws itself, as a *plot.Plot does.
type Drawer interface{ Draw(draw.Canvas) }

// A Line joins points. It has a gap at each point that its axes cannot show, such as NaN.
type Line struct {
	Name string
	X, Y []float64
}

// FewPoints is the most that a line of measurements has. Each of them gets a dot.
const FewPoints = 24

// A Guide is a dashed line to read others against, such as a fit or a limit.
type Guide struct {
	Line
	Series int // the line whose colour it has, or Neutral
}

// Neutral is the Series of a guide that belongs to no line.
const Neutral = -1

// Arrows show a vector field.
type Arrows struct {
	Name string
	Each []Arrow
}

// An Arrow has its middle at (X, Y), and spans DX and DY along the axes.
type Arrow struct{ X, Y, DX, DY float64 }

// Boxes are filled rectangles, such as the bars of a chart. The legend shows the colour of the first.
type Boxes struct {
	Name string
	Each []Box
}

// A Box has a tint of a line's colour, and a label if there is room.
type Box struct {
	X0, Y0, X1, Y1 float64
	Series         int
	Label          string
}

// HasBar says that p has a colour bar beside it.
func (p *Panel) HasBar() bool { return p.Image != nil && !p.SharesScale && !p.NoBar }

// Markers are points that are not joined.
type Markers struct {
	Name string
	X, Y []float64
}

// maxAspect is the most elongated shape that a panel takes.
const maxAspect = 6

// Fit returns the size of p's data area in a box of square pixels.
func (p *Panel) Fit(width, height int) (w, h int) {
	if !p.TrueAspect {
		return width, height
	}
	aspect := min(max(p.X.halfSpan()/p.Y.halfSpan(), 1.0/maxAspect), maxAspect)
	if aspect*float64(height) > float64(width) {
		return width, max(1, int(math.Round(float64(width)/aspect)))
	}
	return max(1, int(math.Round(float64(height)*aspect))), height
}

// Empty says that p has nothing to draw on its axes.
func (p *Panel) Empty() bool {
	for _, l := range p.Lines {
		for i := range l.X {
			if p.X.Admits(l.X[i]) && p.Y.Admits(l.Y[i]) {
				return false
			}
		}
	}
	return p.Image == nil && len(p.Markers)+len(p.Boxes) == 0
}

// Clean makes any text fit for one line of a picture: control characters, which a terminal would obey and XML forbids,
// become spaces, and very long text is cut.
func Clean(text string) string {
	const longest = 200
	return Shorten(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text), longest)
}

// Shorten cuts text to n characters, the last of which is then an ellipsis.
func Shorten(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:max(n-1, 0)]) + "…"
	}
	return text
}

// Finite says that v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Extremes returns the least and the greatest finite value. With none, lo is above hi.
func Extremes(values []float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v < lo && Finite(v) {
			lo = v
		}
		if v > hi && Finite(v) {
			hi = v
		}
	}
	return lo, hi
}
