package paint

import (
	"bytes"
	"image"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/ripple-hpc/ripple/viz/figure"
)

// PrintDensity is the number of pixels to a CSS pixel in a saved figure: 288 to the inch.
const PrintDensity = 3

func vector(f *figure.Figure, newCanvas func(w, h vg.Length) vg.CanvasWriterTo) ([]byte, error) {
	pg := layOut(f)
	canvas := newCanvas(vg.Length(pg.size.X)*pixel, vg.Length(pg.size.Y)*pixel)
	(&painter{Canvas: canvas, page: pg, density: PrintDensity}).paint()
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	return out.Bytes(), err
}

// SVG returns f as an SVG document, in which text stays text.
func SVG(f *figure.Figure) ([]byte, error) {
	svg, err := vector(f, func(w, h vg.Length) vg.CanvasWriterTo { return vgsvg.New(w, h) })
	// vgsvg calls its PNGs JPEGs, lets them keep their own aspect, and names no font to fall back on.
	// Each pattern holds a quote, which a user's text cannot once it is escaped.
	return []byte(strings.NewReplacer(
		`xlink:href="data:image/jpg;`, `preserveAspectRatio="none" xlink:href="data:image/png;`,
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	).Replace(string(svg))), err
}

// PDF returns f as a PDF document of one page.
func PDF(f *figure.Figure) ([]byte, error) {
	return vector(f, func(w, h vg.Length) vg.CanvasWriterTo { return pdfCanvas{vgpdf.New(w, h)} })
}

// pdfCanvas mends vgpdf's text and images.
type pdfCanvas struct{ *vgpdf.Canvas }

// DrawImage turns the image over, since vgpdf draws it upside down.
func (c pdfCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{X: r.Min.X, Y: r.Max.Y})
	c.Scale(1, -1)
	c.Canvas.DrawImage(vg.Rectangle{Max: r.Size()}, img)
}

// FillString draws text beyond ASCII as outlines, since vgpdf would write each of its bytes as a letter.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	for text != "" {
		n := strings.IndexFunc(text+"…", func(r rune) bool { return r > unicode.MaxASCII })
		if n > 0 {
			c.Canvas.FillString(face, at, text[:n])
		} else {
			var r rune
			r, n = utf8.DecodeRuneInString(text)
			c.Fill(outlineOf(face, at, r))
		}
		at.X += face.Width(text[:n])
		text = text[n:]
	}
}

// outlineOf returns the shape of r with its origin at a point. It is empty if the font cannot give it.
func outlineOf(face font.Face, at vg.Point, r rune) (path vg.Path) {
	em := face.Face.UnitsPerEm()
	glyph, _ := face.Face.GlyphIndex(nil, r)
	segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(int(em)), nil)
	scale := face.Font.Size / vg.Length(em) / 64
	var pen vg.Point
	for _, s := range segments {
		var q [3]vg.Point
		for i, arg := range s.Args {
			q[i] = vg.Point{X: at.X + vg.Length(arg.X)*scale, Y: at.Y - vg.Length(arg.Y)*scale}
		}
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(q[0])
			pen = q[0]
		case sfnt.SegmentOpLineTo:
			path.Line(q[0])
			pen = q[0]
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves.
			path.CubeTo(pen.Add(q[0].Scale(2)).Scale(1.0/3), q[1].Add(q[0].Scale(2)).Scale(1.0/3), q[1])
			pen = q[1]
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(q[0], q[1], q[2])
			pen = q[2]
		}
	}
	return path
}
