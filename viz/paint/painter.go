package paint

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// pixel is the length of a CSS pixel.
const pixel = vg.Inch / 96

func ink() color.RGBA   { return color.RGBA{R: 0x22, G: 0x22, B: 0x22, A: 255} }
func paper() color.RGBA { return color.RGBA{R: 255, G: 255, B: 255, A: 255} }

// A painter draws a page on a canvas. Its coordinates are CSS pixels from the top left.
type painter struct {
	vg.Canvas
	page    *page
	density int         // image pixels to a CSS pixel
	pixels  *image.RGBA // behind the canvas, unless it is a vector one
}

func (p *painter) point(x, y float64) vg.Point {
	return vg.Point{X: vg.Length(x) * pixel, Y: vg.Length(float64(p.page.size.Y)-y) * pixel}
}

func (p *painter) rectangle(r image.Rectangle) vg.Rectangle {
	return vg.Rectangle{Min: p.point(float64(r.Min.X), float64(r.Max.Y)), Max: p.point(float64(r.Max.X), float64(r.Min.Y))}
}

// path joins points given as x, y, x, y...
func (p *painter) path(coordinates ...float64) vg.Path {
	path := make(vg.Path, 0, len(coordinates)/2+1)
	path.Move(p.point(coordinates[0], coordinates[1]))
	for i := 2; i < len(coordinates); i += 2 {
		path.Line(p.point(coordinates[i], coordinates[i+1]))
	}
	return path
}

func (p *painter) stroke(c color.Color, width float64, path vg.Path) {
	p.SetColor(c)
	p.SetLineWidth(vg.Length(width) * pixel)
	p.Stroke(path)
}

func (p *painter) fill(c color.Color, path vg.Path) {
	p.SetColor(c)
	p.Fill(path)
}

// crisp returns the centre of the CSS pixel that holds v, where a line one pixel wide has sharp edges.
func crisp(v float64) float64 { return math.Floor(v) + 0.5 }

// outline draws a line just outside r.
func (p *painter) outline(r image.Rectangle) {
	x0, y0, x1, y1 := float64(r.Min.X)-0.5, float64(r.Min.Y)-0.5, float64(r.Max.X)+0.5, float64(r.Max.Y)+0.5
	path := p.path(x0, y0, x1, y0, x1, y1, x0, y1)
	path.Close()
	p.stroke(ink(), 1, path)
}

func within(r image.Rectangle, at figure.Point) (x, y float64) {
	return float64(r.Min.X) + at.X*float64(r.Dx()), float64(r.Max.Y) - at.Y*float64(r.Dy())
}

func (p *painter) paint() {
	if p.pixels == nil {
		p.fill(paper(), p.rectangle(image.Rectangle{Max: p.page.size}).Path())
	}
	p.centred(float64(p.page.size.X/2), edge+textRow/2, p.page.title, titleFont+1, p.page.size.X-2*edge)
	for i := range p.page.frames {
		fr := &p.page.frames[i]
		if fr.Foreign != nil {
			p.Push()
			fr.Foreign.Draw(draw.Canvas{Canvas: p.Canvas, Rectangle: p.rectangle(fr.data)})
			p.Pop()
			continue
		}
		if fr.Image != nil {
			p.image(fr.data, fr.Image, fr.Backdrop, &fr.Y)
			p.contours(fr)
		} else {
			p.grid(fr)
		}
		for _, set := range fr.Boxes {
			p.boxes(fr, set)
		}
		for _, set := range fr.Arrows {
			p.arrows(fr, set)
		}
		for _, g := range fr.Guides {
			p.curve(fr, g.Line, g.Color(), guideWidth, guideDash)
		}
		for k, l := range fr.Lines {
			p.line(fr, l, k)
		}
		p.axes(fr)
		for k, m := range fr.Markers {
			p.markers(fr, m, colormap.Marker(k))
		}
		for _, b := range fr.bars {
			p.bar(fr, b)
		}
		p.legend(fr)
	}
}

func (p *painter) grid(fr *frame) {
	faint, r := colormap.Blend(paper(), ink(), 0.1), fr.data
	for _, t := range fr.xTicks {
		if x, _ := within(r, figure.Point{X: fr.X.Fraction(t.Value)}); t.Label != "" {
			p.stroke(faint, 1, p.path(crisp(x), float64(r.Min.Y), crisp(x), float64(r.Max.Y)))
		}
	}
	for _, t := range fr.yTicks {
		if _, y := within(r, figure.Point{Y: fr.Y.Fraction(t.Value)}); t.Label != "" {
			p.stroke(faint, 1, p.path(float64(r.Min.X), crisp(y), float64(r.Max.X), crisp(y)))
		}
	}
}

func markLength(t figure.Tick) float64 {
	if t.Label == "" {
		return tickLength/2 + 1
	}
	return tickLength + 1
}

func (p *painter) axes(fr *frame) {
	r := fr.data
	p.outline(r)
	bottom, free := float64(r.Max.Y), math.Inf(-1)
	for _, t := range fr.xTicks {
		x, _ := within(r, figure.Point{X: fr.X.Fraction(t.Value)})
		p.stroke(ink(), 1, p.path(crisp(x), bottom, crisp(x), bottom+markLength(t)))
		if half := float64(tickWidth(t)) / 2; half > 0 && x-half >= free { // A narrow panel has no room for all.
			p.tickLabel(x, bottom+tickLength+textRow/2+1, t, 0.5)
			free = x + half + tickLength
		}
	}
	p.sideTicks(r, &fr.Y, fr.yTicks, -1)

	x, y := within(r, figure.Point{X: 0.5, Y: 0.5})
	room := r.Dx() + 2*min(fr.before.X, fr.after.X)
	p.centred(x, float64(r.Min.Y-titleRow/2-2), fr.Title, titleFont, room)
	p.centred(x, bottom+tickLength+textRow*3/2, fr.X.Label, labelFont, room)
	p.upright(float64(r.Min.X-fr.before.X+textRow/3), y, fr.Y.Label, r.Dy()+2*fr.before.Y)
	if fr.Empty() {
		p.centred(x, y, "no data to show", labelFont, r.Dx())
	}
}

// sideTicks draws ticks on the left (side -1) or the right (side +1) of r.
func (p *painter) sideTicks(r image.Rectangle, a *figure.Axis, ticks []figure.Tick, side float64) {
	for _, t := range ticks {
		x, y := within(r, figure.Point{X: (1 + side) / 2, Y: a.Fraction(t.Value)})
		p.stroke(ink(), 1, p.path(x, crisp(y), x+side*markLength(t), crisp(y)))
		p.tickLabel(x+side*2*tickLength, y, t, (1-side)/2)
	}
}

// bar draws the colour bar. An end is pointed where the data pass it.
func (p *painter) bar(fr *frame, b bar) {
	const tip = 9
	scale := b.scale
	r := image.Rect(fr.data.Max.X+b.offset, fr.data.Min.Y, fr.data.Max.X+b.offset+barWidth, fr.data.Max.Y)
	left, right := float64(r.Min.X)-0.5, float64(r.Max.X)+0.5
	top, bottom := float64(r.Min.Y)-0.5, float64(r.Max.Y)+0.5
	upper, lower := top, bottom // the shoulders
	if scale.Above {
		r.Min.Y, upper = r.Min.Y+tip, top+tip+1
		p.fill(scale.Colors().At(1), p.path(left, upper, (left+right)/2, top, right, upper))
	}
	if scale.Below {
		r.Max.Y, lower = r.Max.Y-tip, bottom-tip-1
		p.fill(scale.Colors().At(0), p.path(left, lower, (left+right)/2, bottom, right, lower))
	}
	ramp := &figure.Image{NX: 1, NY: colormap.Levels, Scale: figure.Scale{Axis: figure.Axis{Max: 1}, Map: scale.Map}}
	for level := range colormap.Levels {
		ramp.Values = append(ramp.Values, (float64(level)+0.5)/colormap.Levels)
	}
	p.image(r, ramp, nil, &figure.Axis{})
	for _, level := range b.levels {
		if _, y := within(r, figure.Point{Y: scale.Fraction(level)}); y > upper && y < lower {
			p.stroke(scale.Contrast(level), 1, p.path(left, crisp(y), right, crisp(y)))
		}
	}
	path := p.path(left, upper, (left+right)/2, top, right, upper, right, lower, (left+right)/2, bottom, left, lower)
	path.Close()
	p.stroke(ink(), 1, path)
	p.sideTicks(r, &scale.Axis, b.ticks, +1)
	p.upright(float64(r.Max.X+2*tickLength+widest(b.ticks)+textRow*2/3), (top+bottom)/2, scale.Label,
		fr.data.Dy()+2*fr.before.Y)
}

func (p *painter) legend(fr *frame) {
	const middle = (signWidth - 6) / 2
	for _, e := range fr.legend {
		at := image.Pt(fr.data.Min.X, fr.data.Max.Y).Add(e.offset)
		x, y := float64(at.X), float64(at.Y)
		switch e.Sign {
		case figure.LineSign:
			p.polyline([]float64{x, y, x + 2*middle, y}, e.Line)
		case figure.Dashes:
			p.dashed(e.Color, guideWidth, guideDash, p.path(x, y, x+2*middle+1, y))
		case figure.Pointer:
			p.arrow(complex(x+2, y), complex(x+2*middle-2, y))
		case figure.Swatch, figure.Block:
			p.fill(e.Color, p.rectangle(image.Rect(0, -5, 2*middle, 5).Add(at)).Path())
		default:
			p.sign(e.Sign, x+middle, y, 1, e.Color)
		}
		p.text(x+signWidth, y, e.Name, tickFont)
	}
}
