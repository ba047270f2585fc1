package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// A scene is a figure in the making. Each kind of thing adds panels, lines or points to it; figure then settles
// what depends on all of them.
type scene struct {
	*settings
	detail      int // about how many samples are worth having along an image's axis
	panels      []*panel
	points      [][][]float64 // sets of points
	vectors     []VectorField
	reports     []dsl.Report
	modelSpread *spread
	summary     []string
	wasCut      bool // some thing obeyed Slice
}

// A panel is a figure's panel, and what is needed to finish it.
type panel struct {
	figure.Panel
	// spread is of the image or of the lines' heights. Panels with one colour bar share it.
	spread *spread
	// axes are the grid axes along X and Y, on a grid with dims axes. If dims is zero, points have no place here.
	axes [2]int
	dims int
	// labels says which of the user's Labels are for X, Y and the colour bar.
	labels [3]int
	// grid and window say where the image of a field is from.
	grid   *dsl.Grid
	window dsl.Window
	// settled says that the axes and the colours are final.
	settled bool
	// tolerances are those of the solves whose histories are the lines.
	tolerances []float64
}

// The samples kept for percentiles: of one picture, and of each frame of many.
const pictureSample, frameSample = 1 << 14, 1 << 11

func newScene(r *request, density int) *scene {
	const usualSize = 400
	s := &scene{settings: &r.settings, detail: max(1, density*max(usualSize, r.width, r.height)), modelSpread: newSpread()}
	var numbers [][]float64
	firstIsX := false // A row of a table is never the horizontal axis.
	for _, thing := range r.things {
		if rows, ok := numbersOf(thing); ok {
			firstIsX = firstIsX || numbers == nil && len(rows) == 1
			numbers = append(numbers, rows...)
		} else {
			s.add(thing)
		}
	}
	s.addNumbers(numbers, firstIsX)
	for _, v := range s.vectors {
		s.placeArrows(v)
	}
	if len(s.reports) > 0 {
		s.addRoofline(s.reports)
	}
	for i, report := range s.reports {
		s.addRankTimes(report, s.reportName(i))
	}
	s.checkOptions()
	for i, set := range s.points {
		s.placePoints(set, i)
	}
	return s
}

// checkOptions refuses those that nothing has obeyed.
func (s *scene) checkOptions() {
	if s.model != nil && !slices.ContainsFunc(s.panels, func(p *panel) bool { return p.Backdrop != nil }) {
		fail("Over has no picture to go under; it needs a field of 2 or 3 axes")
	}
	if s.levels != nil && !slices.ContainsFunc(s.panels, func(p *panel) bool { return p.Image != nil && !p.settled }) {
		fail("Contours has no image to be drawn on; it needs a field of 2 or 3 axes")
	}
	if len(s.cuts) > 0 && !s.wasCut {
		fail("Slice has nothing to cut; it needs a field of 2 or 3 axes, or traces")
	}
	if s.flags&LogLog != 0 && !slices.ContainsFunc(s.panels, (*panel).isGraph) {
		fail("logarithmic axes are for lines, and this picture has none; to see small values of a field u, plot Log(Abs(u))")
	}
}

func (s *scene) describe(format string, args ...any) {
	s.summary = append(s.summary, fmt.Sprintf(format, args...))
}

// extent describes a range of values.
func extent(lo, hi float64) string {
	if !(lo <= hi) {
		return "no finite values"
	}
	if lo == hi {
		return fmt.Sprintf("all %.4g", lo)
	}
	return fmt.Sprintf("from %.4g to %.4g", lo, hi)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// text is the figure for those who cannot see it.
func (s *scene) text(moment string) string {
	const most = 6
	parts := slices.Clone(s.summary[:min(len(s.summary), most)])
	if len(s.summary) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(s.summary)-most))
	}
	for i := range parts {
		parts[i] = figure.Clean(parts[i])
	}
	return "[" + join(": ", join(" ", "Figure", figure.Clean(join(", ", s.title, moment))), strings.Join(parts, "; ")) + "]"
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func (s *scene) addPanel(p figure.Panel) *panel {
	const mostPanels, mostPixels = 36, 8 << 20
	n := len(s.panels) + 1
	if n > mostPanels || n*s.width*s.height > mostPixels {
		fail("the picture is too large: it can have %d panels and %d pixels; draw fewer things at once, or give a smaller Size",
			mostPanels, mostPixels)
	}
	s.panels = append(s.panels, &panel{Panel: p, spread: newSpread(), labels: [3]int{0, 1, 2}})
	return s.panels[n-1]
}

func (p *panel) isGraph() bool {
	return p.Image == nil && p.Foreign == nil && !p.TrueAspect && !p.settled
}

// graph returns the panel for lines against the named variable. Such lines share it.
func (s *scene) graph(variable string) *panel {
	for _, p := range s.panels {
		if p.isGraph() && p.X.Label == variable {
			return p
		}
	}
	return s.addPanel(figure.Panel{
		X: figure.Axis{Label: variable, Log: s.flags&LogX != 0},
		Y: figure.Axis{Log: s.flags&LogY != 0},
	})
}

func (p *panel) addLine(l figure.Line) {
	p.Lines = append(p.Lines, l)
	lo, hi := p.admitted(l.Y, l)
	p.spread.include(lo, hi, nil, 0)
}

// admitted returns the extremes of values, which are l.X or l.Y, over the points of l that have a place on p.
// A point with no finite height still has a place along x, where it is marked.
func (p *panel) admitted(values []float64, l figure.Line) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for i, v := range values {
		if p.X.Admits(l.X[i]) && figure.Finite(v) && (p.Y.Admits(l.Y[i]) || !figure.Finite(l.Y[i])) {
			lo, hi = min(lo, v), max(hi, v)
		}
	}
	return lo, hi
}

// placePoints marks a set of points on each panel of a grid with as many axes, or else on a panel of their own.
func (s *scene) placePoints(set [][]float64, number int) {
	if len(set) == 0 {
		return
	}
	dims := len(set[0])
	fits := func(p *panel) bool { return p.dims == dims }
	switch {
	case slices.ContainsFunc(s.panels, fits):
	case dims == 1:
		s.graph("x").dims = 1
	default:
		p := s.addPanel(figure.Panel{X: figure.Axis{Label: "x"}, Y: s.verticalAxis(dims-1, dims), TrueAspect: true})
		p.dims, p.axes = dims, [2]int{0, dims - 1}
	}
	for _, p := range s.panels {
		if !fits(p) {
			continue
		}
		var m figure.Markers
		for _, point := range set {
			m.X, m.Y = append(m.X, point[p.axes[0]]), append(m.Y, point[p.axes[1]])
		}
		if i := s.lineCount() + number; i < len(s.legend) {
			m.Name = s.legend[i]
		}
		p.Markers = append(p.Markers, m)
	}
}

func (s *scene) lineCount() (n int) {
	for _, p := range s.panels {
		n += len(p.Lines)
	}
	return n
}

// figure finishes the scene. A moment, such as "t = 2", goes after the title.
func (s *scene) figure(moment string) *figure.Figure {
	if n := s.lineCount() + len(s.points) + len(s.reports); len(s.legend) > n {
		fail("Legend has %d names, but there are %d lines and sets of points; give one name to each", len(s.legend), n)
	}
	f := &figure.Figure{Title: join(", ", s.title, moment), Width: s.width, Height: s.height}
	names := s.legend
	for _, p := range s.panels {
		switch {
		case p.settled:
		case p.Image != nil:
			s.finishImage(p)
		case p.Foreign == nil:
			given := min(len(names), len(p.Lines))
			p.nameLines(names[:given])
			names = names[given:]
			p.fitAxes(s.limits)
			p.drawTolerances()
		}
		p.X.Label, p.Y.Label = s.label(p.labels[0], p.X.Label), s.label(p.labels[1], p.Y.Label)
		f.Panels = append(f.Panels, p.Panel)
	}
	if len(f.Panels) == 1 && f.Panels[0].Foreign == nil {
		only := &f.Panels[0]
		f.Title, only.Title = "", join(", ", cmp.Or(s.title, only.Title), moment)
	}
	return f
}

func (s *scene) label(i int, otherwise string) string {
	if i < len(s.labels) {
		return s.labels[i]
	}
	return otherwise
}

// nameLines gives the first lines the user's names. Otherwise a lone line needs no legend: its name labels the axis.
func (p *panel) nameLines(names []string) {
	for i, name := range names {
		p.Lines[i].Name = name
	}
	if len(p.Lines) == 1 && len(names) == 0 && p.Y.Label == "" {
		p.Y.Label, p.Lines[0].Name = p.Lines[0].Name, ""
	}
}

// fitAxes makes the axes hold the lines and the markers.
func (p *panel) fitAxes(limits *[2]float64) {
	const margin = 0.05
	x, y := newSpread(), *p.spread
	for _, l := range p.Lines {
		lo, hi := p.admitted(l.X, l)
		x.include(lo, hi, nil, 0)
	}
	for _, m := range p.Markers {
		lo, hi := figure.Extremes(m.X)
		x.include(lo, hi, nil, 0)
		if lo, hi := figure.Extremes(m.Y); p.dims > 1 {
			y.include(lo, hi, nil, 0)
		}
	}
	p.X.Cover(x.lo, x.hi, margin/2)
	p.Y.Cover(y.lo, y.hi, margin)
	if limits != nil {
		if !p.Y.Admits(limits[0]) {
			fail("Range starts at %g, which a logarithmic axis cannot show; start it above zero", limits[0])
		}
		p.Y.Cover(limits[0], limits[1], 0)
	}
	for _, m := range p.Markers {
		for i := 0; p.dims == 1 && i < len(m.Y); i++ { // On a line, points have no height: they sit on the axis.
			m.Y[i] = p.Y.Min
		}
	}
}
