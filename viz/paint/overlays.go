package paint

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// curve strokes the visible stretches of l, which are dashed if dash is not zero.
func (p *painter) curve(fr *frame, l figure.Line, c color.RGBA, width, dash float64) {
	stretches, _ := fr.Trace(l)
	for _, points := range stretches {
		p.dashed(c, width, dash, p.path(coordinatesOf(fr.data, points)...))
	}
}

func (p *painter) dashed(c color.RGBA, width, dash float64, path vg.Path) {
	if dash > 0 {
		p.SetLineDash([]vg.Length{vg.Length(dash) * pixel, vg.Length(dash*0.6) * pixel}, 0)
		defer p.SetLineDash(nil, 0)
	}
	p.stroke(c, width, path)
}

// The style of guides.
const guideWidth, guideDash = 1.25, 5

func (p *painter) contours(fr *frame) {
	for _, contour := range fr.Contours() {
		dash := 0.0
		if contour.Level < 0 && fr.Image.Scale.Max > 0 {
			dash = 4
		}
		c := fr.Image.Scale.Contrast(contour.Level)
		for _, l := range contour.Curves {
			p.curve(fr, l, c, 0.9, dash)
		}
	}
}

func (p *painter) arrows(fr *frame, arrows figure.Arrows) {
	for _, a := range arrows.Each {
		x0, y0 := within(fr.data, fr.Place(a.X-a.DX/2, a.Y-a.DY/2))
		x1, y1 := within(fr.data, fr.Place(a.X+a.DX/2, a.Y+a.DY/2))
		p.arrow(complex(x0, y0), complex(x1, y1))
	}
}

// arrow has a pale rim, so that it shows on any colour. A short one shrinks whole.
func (p *painter) arrow(tail, tip complex128) {
	length := math.Hypot(real(tip-tail), imag(tip-tail))
	if length < 1 {
		return
	}
	size, along := min(length/10, 1), (tip-tail)/complex(length, 0)
	head, barb, shaft := 5*size, 2.4*size, 0.65*size
	var coordinates []float64
	for _, corner := range [][2]float64{
		{0, 0}, {head, barb}, {head, shaft}, {length, shaft}, {length, -shaft}, {head, -shaft}, {head, -barb},
	} {
		at := tip - along*complex(corner[0], corner[1])
		coordinates = append(coordinates, real(at), imag(at))
	}
	shape := p.path(coordinates...)
	shape.Close()
	p.stroke(paper(), 1.2*size, shape)
	p.fill(ink(), shape)
}

func (p *painter) boxes(fr *frame, set figure.Boxes) {
	for _, b := range set.Each {
		x0, y0 := within(fr.data, fr.Place(b.X0, b.Y0))
		x1, y1 := within(fr.data, fr.Place(b.X1, b.Y1))
		shape := p.path(x0, y0, x1, y0, x1, y1, x0, y1)
		shape.Close()
		p.fill(colormap.Tint(b.Series), shape)
		if width, height := math.Abs(x1-x0), math.Abs(y1-y0); min(width, height) > 3 {
			p.stroke(ink(), 0.75, shape)
			if w := textWidth(b.Label, tickFont); float64(w+2) < width && height > tickFont {
				p.centred((x0+x1)/2, (y0+y1)/2, b.Label, tickFont, w)
			}
		}
	}
}
