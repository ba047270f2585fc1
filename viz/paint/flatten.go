package paint

import (
	"image"
	"math"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/ripple-hpc/ripple/viz/figure"
)

// Flatten draws f so that it can be read when very small: lines are thick, and text is kept apart from the pixels.
// It is how a panel that draws itself reaches a terminal.
func Flatten(f *figure.Figure) *figure.Flat {
	const dpi = 48
	pg := layOut(f)
	pg.size.Y += textRow // for a word that has to move down
	width, height := vg.Length(pg.size.X)*pixel, vg.Length(pg.size.Y)*pixel
	canvas := vgimg.NewWith(vgimg.UseDPI(dpi), vgimg.UseWH(width, height))
	c := &flatCanvas{Canvas: canvas, size: vg.Point{X: width, Y: height}, frames: []placement{{turn: 1}}}
	(&painter{Canvas: c, page: pg, density: 1}).paint()
	return &figure.Flat{Pixels: canvas.Image().(*image.RGBA), Words: c.words}
}

// A flatCanvas thickens lines, and notes text where another canvas would draw it.
type flatCanvas struct {
	vg.Canvas
	size   vg.Point
	frames []placement
	words  []figure.Word
}

// A placement maps z to origin + turn × z.
type placement struct{ origin, turn complex128 }

func (c *flatCanvas) top() *placement { return &c.frames[len(c.frames)-1] }

func (c *flatCanvas) place(p vg.Point) complex128 {
	return c.top().origin + c.top().turn*complex(float64(p.X), float64(p.Y))
}

func (c *flatCanvas) Push() {
	c.frames = append(c.frames, *c.top())
	c.Canvas.Push()
}

func (c *flatCanvas) Pop() {
	c.frames = c.frames[:len(c.frames)-1]
	c.Canvas.Pop()
}

func (c *flatCanvas) Translate(p vg.Point) {
	c.top().origin = c.place(p)
	c.Canvas.Translate(p)
}

func (c *flatCanvas) Rotate(angle float64) {
	c.top().turn *= complex(math.Cos(angle), math.Sin(angle))
	c.Canvas.Rotate(angle)
}

func (c *flatCanvas) SetLineWidth(width vg.Length) {
	if width > 0 {
		width = max(min(6*width, c.size.X/80), width)
	}
	c.Canvas.SetLineWidth(width)
}

func (c *flatCanvas) FillString(face font.Face, at vg.Point, text string) {
	centre := c.place(at.Add(vg.Point{X: face.Width(text) / 2, Y: face.Font.Size / 3}))
	c.words = append(c.words, figure.Word{
		Text:    text,
		At:      figure.Point{X: real(centre) / float64(c.size.X), Y: imag(centre) / float64(c.size.Y)},
		Upright: math.Abs(imag(c.top().turn)) > math.Abs(real(c.top().turn)),
	})
}
