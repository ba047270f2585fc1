package viz

import (
	"fmt"
	"image"
	"reflect"

	imagedraw "golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// add draws one thing. A new kind of thing needs a case here, and one in Render if it is shown unasked.
func (s *scene) add(thing any) {
	if isNil(thing) {
		fail("cannot draw a nil value (%T); give it a value first", thing)
	}
	switch thing := thing.(type) {
	case *dsl.Matrix: // which is an Expr too
		s.addMatrix(thing)
	case dsl.Solution:
		s.addSolution(thing)
	case dsl.Expr:
		s.addExpr(thing, nameOf(thing))
	case *dsl.Traces:
		s.addTraces(thing)
	case *dsl.Frames:
		s.addFrames(thing)
	case *dsl.Points:
		s.points = append(s.points, coordinatesOf(thing))
		s.describe("%s", count(thing.Len(), "point"))
	case VectorField:
		if thing.components == nil {
			fail("cannot draw an empty VectorField; make one with Arrows(vx, vy)")
		}
		s.vectors = append(s.vectors, thing)
	case dsl.Report:
		s.reports = append(s.reports, thing)
	case *dsl.Grid:
		s.addShares(thing)
	case *plot.Plot:
		s.addForeign(gonumPlot{thing}, 3, 2)
		s.describe("%s", join(" ", "plot", thing.Title.Text))
	case image.Image:
		size := checkedSize(thing)
		s.addForeign(picture{thing}, size.X, size.Y)
		s.describe("image, %d×%d", size.X, size.Y)
	case string:
		fail("cannot draw the text %q; write Title(%[1]q) for a title, or SaveAs for a file", figure.Shorten(thing, 40))
	default:
		s.addEach(thing)
	}
}

// addEach draws the elements of a slice, such as a []*Field.
func (s *scene) addEach(thing any) {
	list := reflect.ValueOf(thing)
	if list.Kind() != reflect.Slice || list.Len() == 0 || list.Type().Elem().Kind() == reflect.Slice {
		fail("cannot draw this %T; give fields, expressions, traces, points, frames, solutions, matrices, "+
			"reports, grids, slices of numbers, a *plot.Plot or an image.Image", thing)
	}
	for i := range list.Len() {
		element := list.Index(i).Interface()
		if reflect.ValueOf(element).Kind() == reflect.Slice { // It might be the list itself.
			fail("cannot draw a slice inside a %T; pass the elements one by one, with ... after the slice", thing)
		}
		s.add(element)
	}
}

func isNil(thing any) bool {
	v := reflect.ValueOf(thing)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// numbersOf returns a slice or an array of real numbers as one row, and a slice of those as many.
func numbersOf(thing any) (rows [][]float64, ok bool) {
	isList := func(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }
	float := reflect.TypeFor[float64]()
	isRow := func(t reflect.Type) bool { return isList(t) && t.Elem().ConvertibleTo(float) }
	row := func(v reflect.Value) []float64 {
		if values, ok := v.Interface().([]float64); ok {
			return values
		}
		values := make([]float64, v.Len())
		for i := range values {
			values[i] = v.Index(i).Convert(float).Float()
		}
		return values
	}
	switch v := reflect.ValueOf(thing); {
	case !v.IsValid():
	case isRow(v.Type()):
		return [][]float64{row(v)}, true
	case isList(v.Type()) && isRow(v.Type().Elem()):
		for i := range v.Len() {
			rows = append(rows, row(v.Index(i)))
		}
		if len(rows) == 0 {
			rows = append(rows, nil)
		}
		return rows, true
	}
	return nil, false
}

// addNumbers draws rows of numbers as lines: against the first, if there are several of one length, else by index.
func (s *scene) addNumbers(rows [][]float64, firstMayBeX bool) {
	if len(rows) == 0 {
		return
	}
	paired, longest := firstMayBeX && len(rows) > 1, 0
	for _, row := range rows {
		paired, longest = paired && len(row) == len(rows[0]), max(longest, len(row))
	}
	x, variable := evenly(0, 1, longest), "index"
	if paired {
		x, rows, variable = rows[0], rows[1:], "x"
	}
	p := s.graph(variable)
	for i, y := range rows {
		l := figure.Line{X: x[:len(y)], Y: y}
		if len(rows) > 1 || len(p.Lines) > 0 {
			l.Name = fmt.Sprintf("line %d", i+1)
		}
		p.addLine(l)
		s.describe("%s, %s", count(len(y), "value"), extent(figure.Extremes(y)))
		s.addSlope(p)
	}
}

func evenly(first, step float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = first + float64(i)*step
	}
	return values
}

func (s *scene) addForeign(d figure.Drawer, width, height int) {
	s.addPanel(figure.Panel{
		Foreign: d, TrueAspect: true,
		X: figure.Axis{Max: float64(width)}, Y: figure.Axis{Max: float64(height)},
	})
}

type gonumPlot struct{ *plot.Plot }

// Draw turns gonum's complaints, which are bare strings, into errors.
func (p gonumPlot) Draw(c draw.Canvas) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case string:
			fail("gonum/plot cannot draw this plot (%s); check its data and the ranges of its axes", failure)
		default:
			panic(failure)
		}
	}()
	p.Plot.Draw(c)
}

type picture struct{ image.Image }

// Draw centres the picture, which keeps its shape even where the panel could not take it.
func (p picture) Draw(c draw.Canvas) {
	size, room := p.Bounds().Size(), c.Size()
	scale := min(room.X/vg.Length(size.X), room.Y/vg.Length(size.Y))
	half := vg.Point{X: vg.Length(size.X), Y: vg.Length(size.Y)}.Scale(scale / 2)
	// The canvases expect 8 bits to a channel, and a corner at the origin. They would also blur a small picture.
	plain := image.NewNRGBA(image.Rectangle{Max: size.Mul(max(1, int(2*scale)))})
	imagedraw.NearestNeighbor.Scale(plain, plain.Rect, p.Image, p.Bounds(), imagedraw.Src, nil)
	c.DrawImage(vg.Rectangle{Min: c.Center().Sub(half), Max: c.Center().Add(half)}, plain)
}

func checkedSize(img image.Image) image.Point {
	const mostPixels = 1 << 27
	size := img.Bounds().Size()
	if size.X <= 0 || size.Y <= 0 || size.X > mostPixels/size.Y {
		fail("cannot draw an image of %d×%d pixels; give it bounds that hold from 1 to %d pixels", size.X, size.Y, mostPixels)
	}
	return size
}
