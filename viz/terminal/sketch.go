package terminal

import (
	"image"
	"image/color"
	"math"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// The least room, in characters, in which a panel can be read.
const minPanelColumns, minPanelRows = 22, 8

// barColumns is the room for a colour scale and its labels.
const barColumns = 12

// sketchFigure draws f in characters. It grows past the window's height only if its panels need that to be read.
func sketchFigure(f *figure.Figure, room window, p Protocol) *canvas {
	lines := wrapPanels(f.Panels, room.columns)
	top := 0
	if f.Title != "" {
		top = 1
	}
	height := max((room.rows-top)/max(len(lines), 1), minPanelRows)
	c := newCanvas(room.columns, top+height*len(lines), p)
	right := 0
	for _, panels := range lines {
		width := room.columns
		for i := range panels {
			width -= barWidth(&panels[i])
		}
		x, bottom := 0, top
		for i := range panels {
			s := newSketch(c, &panels[i], image.Rect(x, top, x+max(width/len(panels), 1), top+height))
			end := s.draw()
			x, bottom, right = end.X+1, max(bottom, end.Y), max(right, end.X)
		}
		top = bottom
	}
	if f.Title != "" {
		c.centre(0, 0, min(max(right, len(f.Title)), room.columns), f.Title)
	}
	return c
}

// wrapPanels breaks panels into lines that fit the width.
func wrapPanels(panels []figure.Panel, columns int) (lines [][]figure.Panel) {
	first, used := 0, 0
	for i := range panels {
		need := minPanelColumns + barWidth(&panels[i])
		if used += need; used > columns && i > first {
			lines, first, used = append(lines, panels[first:i]), i, need
		}
	}
	return append(lines, panels[first:])
}

func barWidth(p *figure.Panel) int {
	if !p.HasBar() {
		return 0
	}
	return barColumns
}

// A sketch is one panel on a canvas.
type sketch struct {
	*canvas
	panel  *figure.Panel
	box    image.Rectangle // all but the colour scale
	data   image.Rectangle
	yTicks []figure.Tick
}

func newSketch(c *canvas, p *figure.Panel, box image.Rectangle) *sketch {
	s := &sketch{canvas: c, panel: p, box: box}
	// Above the data are the title and the y label; below are the x axis, its numbers, and perhaps a legend.
	rows := box.Dy() - 3
	if len(p.Legend()) > 0 {
		rows--
	}
	if p.Image == nil {
		rows = min(rows, 20)
	}
	// The labels' width and the data's height depend on each other, and twice round settles them.
	size, margin := image.Pt(0, 2*rows), 0
	for range 2 {
		s.yTicks, margin = p.Y.Ticks(max(size.Y/6, min(size.Y/3, 4))), 1
		for _, t := range s.yTicks {
			margin = max(margin, len(t.Label)+1)
		}
		size.X, size.Y = p.Fit(min(max(box.Dx()-margin-2, 2), figure.Detail), 2*rows)
	}
	corner := box.Min.Add(image.Pt(margin, 1))
	s.data = image.Rectangle{Min: corner, Max: corner.Add(image.Pt(size.X, (size.Y+1)/2))}
	return s
}

// draw draws the panel and returns the corner below and to the right of it.
func (s *sketch) draw() image.Point {
	p := s.panel
	if p.Image != nil {
		s.drawImage()
	}
	s.drawOverlays()
	for i, l := range p.Lines {
		s.drawLine(l, i)
	}
	for i, m := range p.Markers {
		s.drawMarkers(m, i)
	}
	if p.Empty() {
		s.centre(s.data.Min.X, (s.data.Min.Y+s.data.Max.Y)/2, s.data.Dx(), "no data to show")
	}
	s.drawAxes()
	end := image.Pt(s.data.Max.X+1, s.data.Max.Y+2)
	if barWidth(p) > 0 {
		end.X = s.drawBar()
	}
	end.X = max(end.X, s.drawHeading())
	if entries := p.Legend(); len(entries) > 0 {
		x := s.data.Min.X
		for _, e := range entries {
			x = s.label(s.write(x, end.Y, s.sign(e), e.Color)+1, end.Y, e.Name) + 2
		}
		end.Y++
	}
	return end
}

// drawHeading writes the y label over its axis and the title beside it, and returns the column after them.
func (s *sketch) drawHeading() int {
	label := figure.Shorten(s.panel.Y.Label, s.box.Dx()/3)
	x := s.label(max(s.box.Min.X, s.data.Min.X-len(label)), s.box.Min.Y, label) + 1
	x = max(x, s.data.Min.X)
	width := min(max(s.data.Max.X-x, len(s.panel.Title)), s.box.Max.X+barWidth(s.panel)-x-1)
	s.centre(x, s.box.Min.Y, width, s.panel.Title)
	return x + width
}

// index returns which of n equal parts holds the fraction t.
func index(t float64, n int) int { return min(max(int(t*float64(n)), 0), n-1) }

func (s *sketch) column(t float64) int { return s.data.Min.X + index(t, s.data.Dx()) }
func (s *sketch) row(t float64) int    { return s.data.Max.Y - 1 - index(t, s.data.Dy()) }

func (s *sketch) drawAxes() {
	left, bottom := s.data.Min.X-1, s.data.Max.Y
	for y := s.data.Min.Y; y < bottom; y++ {
		s.label(left, y, "│")
	}
	for _, t := range s.yTicks {
		if y := s.row(s.panel.Y.Fraction(t.Value)); t.Label != "" && s.at(left, y).text != "┤" {
			s.label(left-len(t.Label), y, t.Label+"┤")
		}
	}
	s.label(left, bottom, "└")
	for x := s.data.Min.X; x < s.data.Max.X; x++ {
		s.label(x, bottom, "─")
	}
	free := s.box.Min.X
	for _, t := range s.panel.X.Ticks(max(s.data.Dx()/8, 3)) {
		x := s.column(s.panel.X.Fraction(t.Value))
		if start := min(x-len(t.Label)/2, s.data.Max.X+1-len(t.Label)); t.Label != "" && start >= free {
			s.label(x, bottom, "┬")
			free = s.label(start, bottom+1, t.Label) + 1
		}
	}
	// The x label ends the axis's line, which saves a row.
	label := []rune(figure.Shorten(s.panel.X.Label, s.data.Dx()/2))
	s.label(s.data.Max.X+1+barWidth(s.panel)/2-max(len(label), 1+barWidth(s.panel)/2), bottom, string(label))
}

func (s *sketch) drawImage() {
	width, height := s.data.Dx(), s.data.Dy()
	if s.colored {
		height *= 2
	}
	m := s.panel.Image.Coarse(width, height)
	colorOf := m.Shader(s.colors(&m.Scale), s.panel.Backdrop)
	under := func(x, y int) int { return figure.Nearest(x, width, m.NX)*m.NY + m.Row(y, height, &s.panel.Y) }
	for y := range s.data.Dy() {
		for x := range width {
			if s.colored {
				s.halves(s.data.Min.X+x, s.data.Min.Y+y, colorOf(under(x, 2*y)), colorOf(under(x, 2*y+1)))
			} else {
				s.at(s.data.Min.X+x, s.data.Min.Y+y).text = shade(m.Scale.Level(m.Values[under(x, y)]), m.Scale.Centred())
			}
		}
	}
}

// drawBar draws the colour scale and returns the column after it.
func (s *sketch) drawBar() int {
	scale := &s.panel.Image.Scale
	colors := s.colors(scale)
	x, rows := s.data.Max.X+2, float64(s.data.Dy())
	for y := s.data.Min.Y; y < s.data.Max.Y; y++ {
		t := float64(s.data.Max.Y-y) / rows
		for i := range 2 {
			if s.colored {
				s.halves(x+i, y, colors.At(t-0.25/rows), colors.At(t-0.75/rows))
			} else {
				s.label(x+i, y, shade(t-0.5/rows, scale.Centred()))
			}
		}
	}
	end := s.data.Max.X + barColumns
	for _, t := range scale.Ticks(s.data.Dy() / 2) {
		if y := s.row(scale.Fraction(t.Value)); t.Label != "" && s.at(x+3, y).text == "" {
			end = max(end, s.label(x+3, y, t.Label))
		}
	}
	return end
}

// drawLine gives later lines characters of their own, where there is no colour.
func (s *sketch) drawLine(l figure.Line, number int) {
	sign := ""
	if !s.colored && number > 0 {
		sign = s.sign(figure.Entry{Sign: figure.LineSign, Line: number})
	}
	s.drawCurve(l, colormap.Series(number), sign)
}

// drawCurve draws with a sign or, if that is empty, in Braille patterns, which have 2×4 dots.
func (s *sketch) drawCurve(l figure.Line, c color.RGBA, sign string) {
	width, height := 2*s.data.Dx(), 4*s.data.Dy()
	dot := func(p figure.Point) {
		x, y := index(p.X, width), height-1-index(p.Y, height)
		here := s.at(s.data.Min.X+x/2, s.data.Min.Y+y/4)
		if sign != "" {
			here.text, here.fg = sign, c
			return
		}
		pattern := rune(0x2800)
		for _, r := range here.text {
			if r&^0xff == pattern {
				pattern = r
			}
		}
		pattern |= [2][4]rune{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}[x%2][y%4]
		here.text, here.fg = string(pattern), c
	}
	stretches, invalid := s.panel.Trace(l)
	for _, points := range stretches {
		dot(points[0])
		for i, to := range points[1:] {
			from := points[i]
			steps := math.Ceil(max(math.Abs(to.X-from.X)*float64(width), math.Abs(to.Y-from.Y)*float64(height), 1))
			for k := 1.0; k <= steps; k++ {
				dot(figure.Point{X: from.X + (to.X-from.X)*k/steps, Y: from.Y + (to.Y-from.Y)*k/steps})
			}
		}
	}
	for _, t := range invalid {
		s.write(s.column(t), s.data.Max.Y-1, "×", c)
	}
}

// sign returns the character for a legend's entry, or for what it stands for.
func (s *sketch) sign(e figure.Entry) string {
	const laterLines = "+xo#*=%"
	switch {
	case e.Sign == figure.Swatch && !s.colored:
		return "?"
	case e.Sign == figure.Block:
		return boxFill(e.Line)
	case e.Sign == figure.LineSign && !s.colored && e.Line > 0:
		return string(laterLines[(e.Line-1)%len(laterLines)])
	}
	return map[figure.Sign]string{
		figure.LineSign: "⠶", figure.Star: "★", figure.Triangle: "▾", figure.Swatch: "█", figure.Cross: "×",
		figure.Dashes: "·", figure.Pointer: "→",
	}[e.Sign]
}

func (s *sketch) drawMarkers(m figure.Markers, number int) {
	sign := s.sign(figure.Entry{Sign: m.Sign()})
	for i := range m.X {
		if p := s.panel.Place(m.X[i], m.Y[i]); p.Inside() {
			*s.at(s.column(p.X), s.row(p.Y)) = cell{text: sign, fg: colormap.Marker(number), bg: color.RGBA{A: 255}}
		}
	}
}
