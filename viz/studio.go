// Package viz turns values into pictures: fields, expressions, traces, frames, slices of numbers, gonum plots and
// images. It decides what to draw, and leaves the drawing to packages paint and terminal.
//
// Like the DSL's calls, a call that fails panics with a *dsl.Error, which dsl.Try returns as an error.
package viz

import (
	"fmt"
	"image"

	"gonum.org/v1/plot"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/display"
	"github.com/ripple-hpc/ripple/viz/figure"
	"github.com/ripple-hpc/ripple/viz/paint"
)

// screenDensity is the pixels to a CSS pixel that keep a picture sharp on a high-density screen.
const screenDensity = 2

// A Studio draws pictures on a screen.
type Studio struct{ screen display.Screen }

// NewStudio returns a studio for a screen. With a nil screen it only saves files.
//
// If the screen has the method Wants(mime string) bool, pictures are made only in the forms that it wants, and as text.
func NewStudio(screen display.Screen) *Studio {
	if screen == nil {
		screen = noScreen{}
	}
	return &Studio{screen}
}

type noScreen struct{}

func (noScreen) Show(display.Data)   {}
func (noScreen) Update(display.Data) {}
func (noScreen) Wants(string) bool   { return false }

func (st *Studio) wants(mime string) bool {
	choosy, ok := st.screen.(interface{ Wants(mime string) bool })
	return !ok || choosy.Wants(mime)
}

// Plot draws fields, expressions, Arrows, traces, points, frames, solutions (their histories), matrices (their patterns),
// reports (the roofline and each rank's time), grids (their ranks), slices of numbers, gonum plots and images. Lines against
// the same variable share a panel, points are marked on the fields, and all else goes side by side. Of several slices
// of one length, the first is the horizontal axis. Options such as Title and SaveAs may stand anywhere.
func (st *Studio) Plot(things ...any) {
	r := newRequest("Plot", things, stillExtensions()...)
	s := newScene(r, r.density())
	f := s.figure("")
	st.screen.Show(st.forms(f, s.text(""), screenDensity))
	saveStill(f, r.paths)
}

// density returns how finely to sample: for print, if the picture is to be saved.
func (r *request) density() int {
	if len(r.paths) > 0 {
		return paint.PrintDensity
	}
	return screenDensity
}

// Render returns the picture of a field, traces, frames, a *plot.Plot or an image.Image, and false for all else.
// It makes the forms that the studio's screen wants, and shows nothing.
func (st *Studio) Render(v any) (display.Data, bool) {
	if isNil(v) {
		return display.Data{}, false
	}
	switch v := v.(type) {
	case *dsl.Frames, *dsl.Traces:
		if v.(interface{ Len() int }).Len() == 0 { // Until it has run, it is only a statement.
			return display.Data{}, false
		}
	case *dsl.Field, *plot.Plot:
	case image.Image:
		size := checkedSize(v)
		return display.Data{Forms: map[string][]byte{
			display.MIMETypePNG:  must(paint.EncodePNG(v)),
			display.MIMETypeText: fmt.Appendf(nil, "[Image, %d×%d]", size.X, size.Y),
		}}, true
	default:
		return display.Data{}, false
	}
	s := newScene(&request{things: []any{v}}, screenDensity)
	return st.forms(s.figure(""), s.text(""), screenDensity), true
}

// Display shows values in the middle of a cell: as pictures where they have them, and otherwise as display.Auto does.
func (st *Studio) Display(values ...any) {
	for _, v := range values {
		d, ok := st.Render(v)
		switch {
		case isNil(v):
			d = display.Text("<nil>")
		case !ok:
			d = display.Auto(v)
		}
		st.screen.Show(d)
	}
}

// forms returns f in the forms that the screen wants.
func (st *Studio) forms(f *figure.Figure, text string, density int) display.Data {
	d := display.Data{Forms: map[string][]byte{display.MIMETypeText: []byte(text)}}
	if st.wants(figure.MIMEType) {
		var sketch figure.Sketch
		if f.HasForeign() {
			sketch.Flat = paint.Flatten(f)
		} else {
			sketch.Figure = f.Coarse()
		}
		d.Forms[figure.MIMEType] = must(sketch.Encode())
	}
	if st.wants(display.MIMETypePNG) {
		raster := paint.Rasterize(f, density)
		d.Forms[display.MIMETypePNG], d.Width, d.Height = must(raster.PNG()), raster.Size.X, raster.Size.Y
	}
	return d
}

func fail(format string, args ...any) {
	panic(&dsl.Error{Message: fmt.Sprintf(format, args...)})
}

func must(encoded []byte, err error) []byte {
	if err != nil {
		fail("cannot encode the picture: %v; try another format or a smaller Size", err)
	}
	return encoded
}
