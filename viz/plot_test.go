package viz

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/ripple-hpc/ripple/backends/testranks"
	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/display"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// A recorder is a screen that keeps what it is given.
type recorder struct {
	shown, updated []display.Data
	latest         display.Data
	wanted         []string // nil: all forms
}

func (r *recorder) Show(d display.Data)    { r.shown, r.latest = append(r.shown, d), d }
func (r *recorder) Update(d display.Data)  { r.updated, r.latest = append(r.updated, d), d }
func (r *recorder) Wants(mime string) bool { return r.wanted == nil || slices.Contains(r.wanted, mime) }

func newGrid(t testing.TB, options ...dsl.GridOption) *dsl.Grid {
	t.Helper()
	return newGridOn(t, 1, options...)
}

func newGridOn(t testing.TB, ranks int, options ...dsl.GridOption) *dsl.Grid {
	t.Helper()
	rt, err := dsl.NewRuntime(dsl.Config{Backend: "go", CacheDir: t.TempDir(), Ranks: ranks, Start: testranks.Start})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	return rt.NewGrid(options...)
}

func plotted(things ...any) display.Data {
	var screen recorder
	NewStudio(&screen).Plot(things...)
	return screen.latest
}

func panelsOf(t *testing.T, d display.Data, n int) []figure.Panel {
	t.Helper()
	s, err := figure.Decode(d.Forms[figure.MIMEType])
	if err != nil || len(s.Figure.Panels) != n {
		t.Fatalf("want %d panels in %s (%v)", n, d.Forms[display.MIMETypeText], err)
	}
	return s.Figure.Panels
}

func pixelsOf(t *testing.T, d display.Data) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(d.Forms[display.MIMETypePNG]))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// valueAt returns the value that p's image shows at a point.
func valueAt(p figure.Panel, x, y float64) float64 {
	p.Y.Reversed = false
	at := p.Place(x, y)
	return p.Image.Values[int(at.X*float64(p.Image.NX))*p.Image.NY+int(at.Y*float64(p.Image.NY))]
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*(1+math.Abs(b)) }

func TestFieldHasPhysicalAxes(t *testing.T) {
	g := newGrid(t, dsl.Shape(21, 11), dsl.Spacing(10), dsl.Origin(100, -50))
	d := plotted(g.Field("c").Set(func(x, y float64) float64 { return 100*x + y }), g.Points([]float64{120, 30}))
	p := panelsOf(t, d, 1)[0]
	if p.Title != "c" || p.X.Min != 95 || p.X.Max != 305 || p.Y.Min != -55 || p.Y.Max != 55 || !p.TrueAspect {
		t.Errorf("%q has the axes %+v and %+v", p.Title, p.X, p.Y)
	}
	if got := valueAt(p, 120, 30); got != 12030 || p.Markers[0].X[0] != 120 || p.Markers[0].Y[0] != 30 {
		t.Errorf("the value is %g, and the markers %v", got, p.Markers)
	}
	if text := string(d.Forms[display.MIMETypeText]); text != "[Figure: c, 21×11 nodes, from 9950 to 3.005e+04; 1 point]" {
		t.Errorf("the text is %s", text)
	}
}

func TestPixelsAreWhereTheDataSay(t *testing.T) {
	g := newGrid(t, dsl.Shape(40, 40))
	u := g.Field("u").Set(func(x, y float64) float64 { return max(0, math.Copysign(1, min(0.5-x, y-0.5))) })
	for _, flags := range []PlotFlag{0, DepthDown} {
		d := plotted(u, flags, Colormap("gray_r"))
		img := pixelsOf(t, d)
		size := img.Bounds().Size()
		dark := func(x, y int) bool {
			return color.GrayModel.Convert(img.At(size.X*x/10, size.Y*y/10)).(color.Gray).Y < 50
		}
		if dark(3, 3) != (flags == 0) || dark(3, 7) != (flags == DepthDown) || dark(7, 3) || dark(7, 7) {
			t.Errorf("with flags %d, the quarter of small x and large y is misplaced", flags)
		}
		if size != image.Pt(2*d.Width, 2*d.Height) {
			t.Errorf("%v pixels are shown at %d×%d", size, d.Width, d.Height)
		}
	}
}

func TestColorScales(t *testing.T) {
	g := newGrid(t, dsl.Shape(101, 2))
	for name, c := range map[string]struct {
		first, last float64
		option      PlotOption
		lo, hi      float64
		colors      string
	}{
		"signed":     {-1, 3, Title(""), -3, 3, colormap.Diverging},
		"positive":   {1, 3, Title(""), 1, 3, colormap.Sequential},
		"undershoot": {-0.001, 3, Title(""), -0.001, 3, colormap.Sequential},
		"zero":       {0, 0, Title(""), -1, 1, colormap.Diverging},
		"constant":   {10, 10, Title(""), 9, 11, colormap.Sequential},
		"NaN":        {math.NaN(), 0, Title(""), 0, 1, colormap.Sequential},
		"range":      {-1, 3, Range(0, 2), 0, 2, colormap.Sequential},
		"clip":       {0, 100, Clip(90), 10, 90, colormap.Sequential},
	} {
		f := g.Field("f").Set(func(x, _ float64) float64 { return c.first + x*(c.last-c.first) })
		s := panelsOf(t, plotted(f, c.option), 1)[0].Image.Scale
		if !near(s.Min, c.lo) || !near(s.Max, c.hi) || s.Map != c.colors || s.Above != (c.last > c.hi) {
			t.Errorf("%s: the scale is %+v", name, s)
		}
	}
}

func TestAWaveIsCentredFromTheStart(t *testing.T) {
	g := newGrid(t, dsl.Shape(9, 9))
	for offset, centred := range map[float64]bool{0.01: true, 100: false} {
		u := g.TimeField("u", dsl.TimeOrder(2)).Set(dsl.Add(g.X(), offset))
		if s := panelsOf(t, plotted(u), 1)[0].Image.Scale; s.Centred() != centred {
			t.Errorf("from %g, the scale is %+v", offset, s)
		}
	}
}

func TestOneNaNInALargeFieldShows(t *testing.T) {
	u := newGrid(t, dsl.Shape(1700, 900), dsl.Float32).Field("u").Set(1)
	u.SetAt(math.NaN(), 1234, 567)
	p := panelsOf(t, plotted(u), 1)[0]
	if legend := p.Legend(); len(legend) != 1 || !math.IsNaN(valueAt(p, 1234.0/1699, 567.0/899)) {
		t.Errorf("the NaN is not shown; the legend is %v", legend)
	}
	if !near(p.X.Max, 1+0.5/1699) || !near(p.Y.Min, -0.5/899) {
		t.Errorf("the axes are %+v and %+v", p.X, p.Y)
	}
}

func TestSlices(t *testing.T) {
	g := newGrid(t, dsl.Shape(5, 7, 9), dsl.Spacing(1))
	u := g.Field("u").Set(func(x, y, z float64) float64 { return 100*x + 10*y + z })
	for i, p := range panelsOf(t, plotted(u, DepthDown, Labels("E", "N", "D")), 3) {
		title, axes := []string{"u, z = 4", "u, y = 3", "u, x = 2"}[i], []string{"EN", "ED", "ND"}[i]
		if p.Title != title || p.X.Label+p.Y.Label != axes || valueAt(p, 1, 5) != []float64{154, 135, 215}[i] {
			t.Errorf("panel %d is %q on %s and %s, with %g", i, p.Title, p.X.Label, p.Y.Label, valueAt(p, 1, 5))
		}
		if p.Y.Reversed != (i > 0) || p.SharesScale != (i < 2) || p.Image.Scale.Max != 464 {
			t.Errorf("panel %d has the axis %+v and the scale %+v", i, p.Y, p.Image.Scale)
		}
	}
	if got := valueAt(panelsOf(t, plotted(dsl.Mul(2, u), Slice(1, 6)), 1)[0], 4, 8); got != 936 {
		t.Errorf("the slice of an expression has %g", got)
	}
	flat := newGrid(t, dsl.Shape(3, 4), dsl.Spacing(1)).Field("f").Set(func(x, y float64) float64 { return 10*x + y })
	if got := panelsOf(t, plotted(flat, Slice(1, 2)), 1)[0].Lines[0].Y; !slices.Equal(got, []float64{2, 12, 22}) {
		t.Errorf("the line of a plane is %v", got)
	}
}

func TestLinesShareAPanel(t *testing.T) {
	g := newGrid(t, dsl.Shape(3), dsl.Extent(4))
	a, b := g.Field("a").Set(g.X()), g.Field("b").Set(7)
	p := panelsOf(t, plotted([]*dsl.Field{a, b}, Legend("first")), 1)[0]
	if legend := p.Legend(); len(legend) != 2 || legend[0].Name != "first" || legend[1].Name != "b" ||
		!slices.Equal(p.Lines[0].X, []float64{0, 2, 4}) || p.Y.Min > 0 || p.Y.Max < 7 {
		t.Errorf("got %+v", p)
	}
}

func TestNumbers(t *testing.T) {
	for _, c := range []struct {
		things []any
		x, y   []float64 // of the last line
		lines  int
	}{
		{[]any{[]int{5, 7}}, []float64{0, 1}, []float64{5, 7}, 1},
		{[]any{[]float32{4, 2}, [2]float64{5, 7}}, []float64{4, 2}, []float64{5, 7}, 1},
		{[]any{[]int{4, 2}, [][]int{{1, 1}, {5, 7}}}, []float64{4, 2}, []float64{5, 7}, 2},
		{[]any{[][]int{{4, 2}, {5, 7}}}, []float64{0, 1}, []float64{5, 7}, 2},
		{[]any{[]int{4, 2, 1}, []int{5, 7}}, []float64{0, 1}, []float64{5, 7}, 2},
		{[]any{[]float64{}}, nil, nil, 1},
	} {
		lines := panelsOf(t, plotted(c.things...), 1)[0].Lines
		if last := lines[len(lines)-1]; len(lines) != c.lines || !slices.Equal(last.X, c.x) || !slices.Equal(last.Y, c.y) {
			t.Errorf("%v: got %v", c.things, lines)
		}
	}
	p := panelsOf(t, plotted([]float64{0, 1, 10, 100}, []float64{5, 0, 0.1, 1e-3}, LogLog), 1)[0]
	if !p.X.Log || !p.Y.Log || p.X.Min < 5 || p.Y.Max > 1 {
		t.Errorf("the axes %+v and %+v should hold just the positive points", p.X, p.Y)
	}
}

func TestTraces(t *testing.T) {
	g := newGrid(t, dsl.Shape(11, 11), dsl.Spacing(10))
	u := g.TimeField("u").Set(dsl.Sub(g.X(), 50))
	line := g.Line([]float64{0, 20}, []float64{100, 20}, 21).Record(u)
	one := g.Points([]float64{70, 20}).Record(u)
	if !panelsOf(t, plotted(line), 1)[0].Empty() {
		t.Error("traces with no steps are not empty")
	}
	dsl.NewOperator(dsl.Eq(u.Next(), dsl.Mul(1.1, u)), line, one).Run(50, 0.5)

	p := panelsOf(t, plotted(line), 1)[0]
	if !p.Y.Reversed || p.Y.Label != "t" || p.X.Label != "x" || !near(valueAt(p, 70, 1), 20*1.1*1.1) {
		t.Errorf("the record is on %+v and %+v, with %g", p.X, p.Y, valueAt(p, 70, 1))
	}
	clipped := 0
	for _, v := range p.Image.Values {
		if math.Abs(v) > p.Image.Scale.Max {
			clipped++
		}
	}
	if s := p.Image.Scale; !s.Centred() || !s.Above || clipped < 8 || clipped > 11 {
		t.Errorf("%+v clips %d of 1050 values", s, clipped)
	}
	for _, things := range [][]any{{one}, {line, Slice(1, 14)}} {
		p := panelsOf(t, plotted(things...), 1)[0]
		if l := p.Lines[0]; l.X[2] != 1 || !near(l.Y[2], 20*1.1*1.1) || !strings.HasSuffix(p.Y.Label, "at (70, 20)") {
			t.Errorf("the trace %q starts %v, %v", p.Y.Label, l.X[:3], l.Y[:3])
		}
	}
}

func TestRender(t *testing.T) {
	g, studio := newGrid(t, dsl.Shape(4, 4)), NewStudio(new(recorder))
	for _, v := range []any{nil, 3, "text", []float64{1}, (*dsl.Field)(nil), g.X()} {
		if _, ok := studio.Render(v); ok {
			t.Errorf("%T has a picture", v)
		}
	}
	if d, ok := studio.Render(g.Field("u")); !ok || panelsOf(t, d, 1)[0].Title != "u" {
		t.Error("a field has no picture")
	}
	img := image.NewGray(image.Rect(5, 5, 8, 7))
	img.SetGray(7, 5, color.Gray{Y: 200})
	if d, _ := studio.Render(img); pixelsOf(t, d).At(2, 0) != (color.Gray{Y: 200}) {
		t.Error("an image is not shown as it is")
	}
	p := plot.New()
	p.BackgroundColor = color.Black
	d, _ := studio.Render(p)
	if r, _, _, _ := pixelsOf(t, d).At(d.Width, d.Height).RGBA(); r != 0 {
		t.Error("a gonum plot is not shown")
	}
}

func TestDisplay(t *testing.T) {
	var screen recorder
	NewStudio(&screen).Display(42, display.HTML("<hr>"), (*dsl.Field)(nil), newGrid(t, dsl.Shape(3)).Field("u"))
	for i, want := range []string{"42", "<hr>", "<nil>", "[Figure: u, 3 nodes, all 0]"} {
		if got := screen.shown[i].String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyWantedFormsAreMade(t *testing.T) {
	screen := recorder{wanted: []string{display.MIMETypePNG}}
	NewStudio(&screen).Plot([]int{1, 2}, Title("a\x1b[2Jb"))
	forms := screen.latest.Forms
	if len(forms) != 2 || forms[display.MIMETypePNG] == nil || !bytes.Contains(forms[display.MIMETypeText], []byte("a [2Jb")) {
		t.Errorf("%d forms, with the text %q", len(forms), forms[display.MIMETypeText])
	}
}

func TestSaveAs(t *testing.T) {
	dir := t.TempDir()
	old, link := filepath.Join(dir, "old"), filepath.Join(dir, "link.svg")
	if os.WriteFile(old, []byte("old"), 0o600) != nil || os.Symlink(old, link) != nil {
		t.Fatal("cannot set up the files")
	}
	starts := map[string]string{filepath.Join(dir, "a.PNG"): "\x89PNG", filepath.Join(dir, "a.pdf"): "%PDF", link: "<?xml"}
	for path, start := range starts {
		NewStudio(nil).Plot([]int{1, 2}, SaveAs(path))
		if data, err := os.ReadFile(path); err != nil || !bytes.HasPrefix(data, []byte(start)) {
			t.Errorf("%s starts %.8q (%v)", path, data, err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if info, err := os.Stat(old); err != nil || info.Mode().Perm() != 0o600 || info.Size() < 100 || len(entries) != 4 {
		t.Errorf("the link's target is %v (%v), among %v", info, err, entries)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	g := newGrid(t, dsl.Shape(4, 5))
	u, line := g.Field("u"), []float64{1, 2}
	logOfZero := plot.New()
	logOfZero.Y.Scale = plot.LogScale{}
	logOfZero.Add(plotter.NewGrid())
	cycle := []any{nil}
	cycle[0] = cycle
	for want, call := range map[string]func(){
		"nothing to draw":        func() { plotted(Title("x")) },
		"nil value (*dsl.Field)": func() { plotted((*dsl.Field)(nil)) },
		`Title("heat")`:          func() { plotted(u, "heat") },
		"cannot draw this int":   func() { plotted(3) },
		"a slice inside":         func() { plotted(cycle) },
		"on no grid":             func() { plotted(dsl.Const(2)) },
		"index from 0 to 4":      func() { plotted(u, Slice(1, 5)) },
		"axis from 0 to 1":       func() { plotted(u, Slice(2, 0)) },
		"nothing to cut":         func() { plotted(line, Slice(0, 0)) },
		"Log(Abs(u))":            func() { plotted(u, LogLog) },
		"above zero":             func() { plotted(line, LogY, Range(0, 1)) },
		"the lower one first":    func() { Range(1, math.NaN()) },
		"use viridis":            func() { Colormap("jet") },
		"such as Clip(99)":       func() { Clip(0.99) },
		"such as Size(600, 400)": func() { Size(6, 4) },
		"Legend has 2 names":     func() { plotted(line, Legend("a", "b")) },
		"36 panels":              func() { plotted(slices.Repeat([]any{u}, 37)...) },
		".png, .svg, .pdf":       func() { plotted(u, SaveAs("u.gif")) },
		"no such file":           func() { plotted(line, SaveAs(filepath.Join(t.TempDir(), "missing", "u.png"))) },
		"gonum/plot cannot":      func() { plotted(logOfZero) },
		"an image of 0×0":        func() { plotted(image.NewRGBA(image.Rectangle{})) },
		"no frames yet":          func() { NewStudio(nil).Animate(dsl.Snapshots(u, 1)) },
		"Slice(0, 9) is outside": func() { NewStudio(nil).Live(u, Slice(0, 9)) },
	} {
		if err := dsl.Try(call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func BenchmarkPlot(b *testing.B) {
	for name, c := range map[string]struct {
		shape  []int
		option PlotOption
	}{
		"4096x4096":       {[]int{4096, 4096}, Title("")},
		"512^3/one slice": {[]int{512, 512, 512}, Slice(2, 256)},
		"512^3/three":     {[]int{512, 512, 512}, Title("")},
	} {
		b.Run(name, func(b *testing.B) {
			g := newGrid(b, dsl.Shape(c.shape...), dsl.Float32)
			u := g.Field("u").Set(dsl.Sin(dsl.Mul(200, dsl.Mul(g.X(), g.Y()))))
			for b.Loop() {
				NewStudio(&recorder{wanted: []string{display.MIMETypePNG}}).Plot(u, c.option)
			}
		})
	}
}
