package paint

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
	"gonum.org/v1/plot/vg"

	"github.com/ripple-hpc/ripple/viz/figure"
)

// exponentFont is the size of a raised exponent.
const exponentFont = 9

func face(size int) font.Face {
	faces, sans := liberation.Collection(), font.Font{Typeface: "Liberation", Variant: "Sans"}
	f := faces[slices.IndexFunc(faces, func(f font.Face) bool { return f.Font == sans })]
	f.Font.Size = vg.Length(size) * pixel
	return f
}

func textWidth(text string, size int) int {
	f := face(size)
	return int(math.Ceil(float64(f.Width(text) / pixel)))
}

// fitText returns text, cleaned and cut to a width.
func fitText(text string, size, width int) string {
	text = figure.Clean(text)
	for n := len([]rune(text)) - 1; n > 0 && textWidth(text, size) > width; n-- {
		text = figure.Shorten(text, n)
	}
	return text
}

// tickText returns a tick's label and its raised exponent, with true minus signs.
func tickText(t figure.Tick) (base, exponent string) {
	if t.Power != "" {
		t.Label = "10"
	}
	return strings.ReplaceAll(t.Label, "-", "−"), strings.ReplaceAll(t.Power, "-", "−")
}

func tickWidth(t figure.Tick) int {
	base, exponent := tickText(t)
	return textWidth(base, tickFont) + textWidth(exponent, exponentFont)
}

// text draws a line that starts at x, with the middle of its digits at y.
func (p *painter) text(x, y float64, text string, size int) {
	if text != "" {
		p.SetColor(ink())
		p.FillString(face(size), p.point(x, math.Round(y+0.35*float64(size))), text)
	}
}

// centred draws a line around (x, y), cut to a width.
func (p *painter) centred(x, y float64, text string, size, width int) {
	text = fitText(text, size, width)
	p.text(x-float64(textWidth(text, size)/2), y, text, size)
}

// upright is centred, turned to read upward.
func (p *painter) upright(x, y float64, text string, height int) {
	if text = fitText(text, labelFont, height); text == "" {
		return
	}
	p.Push()
	defer p.Pop()
	p.SetColor(ink())
	p.Translate(p.point(math.Round(x+0.35*labelFont), math.Round(y)+float64(textWidth(text, labelFont)/2)))
	p.Rotate(math.Pi / 2)
	p.FillString(face(labelFont), vg.Point{}, text)
}

// tickLabel draws t's label so that the given fraction of it lies left of x.
func (p *painter) tickLabel(x, y float64, t figure.Tick, left float64) {
	base, exponent := tickText(t)
	x = math.Round(x - left*float64(tickWidth(t)))
	p.text(x, y, base, tickFont)
	p.text(x+float64(textWidth(base, tickFont)), y-4, exponent, exponentFont)
}
