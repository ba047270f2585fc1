package paint

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// image fills r with m: each value as a block if there is room, and otherwise means over the pixels.
func (p *painter) image(r image.Rectangle, m, backdrop *figure.Image, y *figure.Axis) {
	if r.Empty() {
		return
	}
	device := image.Rectangle{Min: r.Min.Mul(p.density), Max: r.Max.Mul(p.density)}
	m = m.Averaged(device.Dx(), device.Dy())
	if p.pixels != nil {
		colorize(p.pixels, device, m, backdrop, y)
		return
	}
	// A whole number of pixels for each value keeps the blocks even and sharp, however a viewer scales them.
	img := image.NewRGBA(image.Rect(0, 0, device.Dx()/m.NX*m.NX, device.Dy()/m.NY*m.NY))
	colorize(img, img.Rect, m, backdrop, y)
	p.DrawImage(p.rectangle(r), img)
}

// colorize stretches m over the part r of img.
func colorize(img *image.RGBA, r image.Rectangle, m, backdrop *figure.Image, y *figure.Axis) {
	shade, width := m.Shader(m.Scale.Colors(), backdrop), r.Dx()
	starts := make([]int, width)
	for x := range starts {
		starts[x] = figure.Nearest(x, width, m.NX) * m.NY
	}
	var above []byte
	for row, previous := 0, -1; row < r.Dy(); row++ {
		out := img.Pix[img.PixOffset(r.Min.X, r.Min.Y+row):][:4*width]
		j := m.Row(row, r.Dy(), y)
		if j == previous {
			copy(out, above)
			continue
		}
		var c color.RGBA
		for x, start := range starts {
			if x == 0 || start != starts[x-1] {
				c = shade(start + j)
			}
			out[4*x], out[4*x+1], out[4*x+2], out[4*x+3] = c.R, c.G, c.B, c.A
		}
		above, previous = out, j
	}
}

func (p *painter) line(fr *frame, l figure.Line, number int) {
	c := colormap.Series(number)
	stretches, invalid := fr.Trace(fr.Thinned(l, fr.data.Dx()*p.density))
	var dots []figure.Point
	for _, points := range stretches {
		if len(points) == 1 {
			dots = append(dots, points[0])
			continue
		}
		p.polyline(coordinatesOf(fr.data, points), number)
	}
	if len(l.X) <= figure.FewPoints {
		for i := range l.X {
			dots = append(dots, fr.Place(l.X[i], l.Y[i]))
		}
	}
	p.signs(fr, figure.LineSign, dots, 1, c)
	crosses := make([]figure.Point, len(invalid))
	for i, t := range invalid {
		crosses[i] = figure.Point{X: t, Y: 6 / float64(fr.data.Dy())}
	}
	p.signs(fr, figure.Cross, crosses, 1, c)
}

func coordinatesOf(r image.Rectangle, points []figure.Point) []float64 {
	coordinates := make([]float64, 0, 2*len(points))
	for _, point := range points {
		x, y := within(r, point)
		coordinates = append(coordinates, x, y)
	}
	return coordinates
}

// polyline strokes in the style of a panel's line of that number. Dashes begin when the colours run out.
func (p *painter) polyline(coordinates []float64, number int) {
	piece := len(coordinates)
	if round := number / colormap.SeriesColors; round%3 > 0 {
		p.SetLineDash([]vg.Length{vg.Length(11-4*(round%3)) * pixel, 3 * pixel}, 0)
		defer p.SetLineDash(nil, 0)
	} else if p.pixels != nil {
		piece = 64 // The rasteriser's time is quadratic in how often a path crosses a row.
	}
	// Pieces overlap by a segment, so that they join as one path would.
	for first := 0; first == 0 || first+4 < len(coordinates); first += piece {
		p.stroke(colormap.Series(number), 1.75, p.path(coordinates[first:min(first+piece+4, len(coordinates))]...))
	}
}

func (p *painter) markers(fr *frame, m figure.Markers, c color.RGBA) {
	// Along a dense line of receivers every so many are drawn, where all would make a smear.
	const apart = 5
	var points []figure.Point
	var lastX, lastY float64
	for i := range m.X {
		point := fr.Place(m.X[i], m.Y[i])
		if x, y := within(fr.data, point); i == 0 || i == len(m.X)-1 || math.Hypot(x-lastX, y-lastY) >= apart {
			points, lastX, lastY = append(points, point), x, y
		}
	}
	size := min(max(float64(fr.data.Dx())/float64(10*len(points)), 0.65), 1)
	p.signs(fr, m.Sign(), points, size, c)
}

// signs draws a sign at each point on the panel, but not on top of one that is already there.
func (p *painter) signs(fr *frame, sign figure.Sign, points []figure.Point, size float64, c color.RGBA) {
	const spacing = 2
	taken := map[image.Point]bool{}
	for _, point := range points {
		x, y := within(fr.data, point)
		if place := image.Pt(int(x/spacing), int(y/spacing)); point.Inside() && !taken[place] {
			taken[place] = true
			p.sign(sign, x, y, size, c)
		}
	}
}

func (p *painter) sign(sign figure.Sign, x, y, size float64, c color.RGBA) {
	// polygon has its first corner at the given angle, and its corners' radii alternate.
	polygon := func(corners int, angle float64, radii ...float64) vg.Path {
		var coordinates []float64
		for i := range corners {
			sin, cos := math.Sincos(angle + 2*math.Pi*float64(i)/float64(corners))
			radius := size * radii[i%len(radii)]
			coordinates = append(coordinates, x+radius*cos, y-radius*sin)
		}
		path := p.path(coordinates...)
		path.Close()
		return path
	}
	var shape vg.Path
	switch sign {
	case figure.LineSign:
		p.fill(c, polygon(20, 0, 3.25))
		return
	case figure.Cross:
		p.stroke(c, 1.25, append(p.path(x-3, y-3, x+3, y+3), p.path(x-3, y+3, x+3, y-3)...))
		return
	case figure.Star:
		shape = polygon(10, math.Pi/2, 8, 3.4)
	case figure.Triangle:
		shape = polygon(3, -math.Pi/2, 5)
	default:
		return
	}
	p.stroke(ink(), 1.5*size*size, shape)
	p.fill(c, shape)
}
