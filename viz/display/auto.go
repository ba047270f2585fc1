package display

import (
	"errors"
	"fmt"
	"image"
	"maps"
)

// A value with one of these methods is displayed in that form.
type (
	// A Renderer gives all its forms itself.
	Renderer interface{ Render() Data }
	// An HTMLer is displayed as HTML.
	HTMLer interface{ HTML() string }
	// A JavaScripter is run by the notebook's page.
	JavaScripter interface{ JavaScript() string }
	// A JPEGer is displayed as a JPEG picture.
	JPEGer interface{ JPEG() []byte }
	// A JSONer is displayed as JSON.
	JSONer interface{ JSON() map[string]any }
	// A Latexer is displayed as a formula.
	Latexer interface{ Latex() string }
	// A Markdowner is displayed as Markdown.
	Markdowner interface{ Markdown() string }
	// A PDFer is displayed as a PDF document.
	PDFer interface{ PDF() []byte }
	// A PNGer is displayed as a PNG picture.
	PNGer interface{ PNG() []byte }
	// An SVGer is displayed as an SVG drawing.
	SVGer interface{ SVG() string }
)

// Auto returns value in every form that it offers, and as text.
func Auto(value any) Data {
	return Describe(value, func() string { return fmt.Sprint(value) })
}

// Describe is Auto with the caller's own text form, which a Data, a Renderer and an image do not need.
func Describe(value any, text func() string) Data {
	switch value := value.(type) {
	case Data:
		return value
	case Renderer:
		return value.Render()
	case image.Image:
		return Image(value)
	}
	d := Data{Forms: map[string][]byte{}}
	offer(d, value, func(v HTMLer) Data { return HTML(v.HTML()) })
	offer(d, value, func(v JavaScripter) Data { return JavaScript(v.JavaScript()) })
	offer(d, value, func(v JPEGer) Data { return JPEG(v.JPEG()) })
	offer(d, value, func(v JSONer) Data { return JSON(v.JSON()) })
	offer(d, value, func(v Latexer) Data { return Latex(v.Latex()) })
	offer(d, value, func(v Markdowner) Data { return Markdown(v.Markdown()) })
	offer(d, value, func(v PDFer) Data { return PDF(v.PDF()) })
	offer(d, value, func(v PNGer) Data { return PNG(v.PNG()) })
	offer(d, value, func(v SVGer) Data { return SVG(v.SVG()) })
	d.Forms[MIMETypeText] = []byte(text())
	return d
}

// offer adds a form to d if value has the method for it.
func offer[Method any](d Data, value any, form func(Method) Data) {
	if v, ok := value.(Method); ok {
		maps.Copy(d.Forms, form(v).Forms)
	}
}

// A session binds the three names below to its own screen. A compiled program has none, and calls
// the methods of a Screen instead.

// Show displays values at once, each as it would be at the end of a cell.
func Show(values ...any) { panic(needsSession("Show")) }

// Update replaces what was shown with the same ID: display.Update(display.HTML(s).WithID("status")).
func Update(d Data) { panic(needsSession("Update")) }

// Clear removes the cell's output so far, as soon as there is new output to take its place.
func Clear() { panic(needsSession("Clear")) }

func needsSession(name string) error {
	return errors.New("display." + name + " works only in a cell; in a compiled program, use a display.Screen")
}
