package paint

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/internal/testtool"
	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

const hostile = `</text><script>alert("η")</script> & 'x'`

// corners is a field twice as wide as high: 0 at the bottom left, 1 at the top left, 2 at the bottom right, and NaN.
func corners() *figure.Figure {
	return &figure.Figure{Panels: []figure.Panel{{
		Title: hostile + "\x00\x1b", TrueAspect: true,
		X: figure.Axis{Label: "east", Max: 2}, Y: figure.Axis{Label: "north", Max: 1},
		Image: &figure.Image{NX: 2, NY: 2, Values: []float64{0, 1, 2, math.NaN()},
			Scale: figure.Scale{Axis: figure.Axis{Max: 2}, Map: "viridis"}},
	}}}
}

func distance(a, b color.Color) int {
	x, y := color.RGBAModel.Convert(a).(color.RGBA), color.RGBAModel.Convert(b).(color.RGBA)
	d := func(u, v uint8) int { return max(int(u)-int(v), int(v)-int(u)) }
	return max(d(x.R, y.R), d(x.G, y.G), d(x.B, y.B))
}

// colorAt returns img's colour at a place in the first panel of f.
func colorAt(img image.Image, f *figure.Figure, at figure.Point) color.Color {
	pg := layOut(f)
	x, y := within(pg.frames[0].data, at)
	scale := float64(img.Bounds().Dx()) / float64(pg.size.X)
	return img.At(int(x*scale), int(y*scale))
}

func checkCorners(t *testing.T, img image.Image, f *figure.Figure) {
	t.Helper()
	m := f.Panels[0].Image.Scale.Colors()
	for at, want := range map[figure.Point]color.RGBA{
		{X: 0.02, Y: 0.02}: m.At(0), {X: 0.48, Y: 0.52}: m.At(0.5), {X: 0.52, Y: 0.48}: m.At(1), {X: 0.98, Y: 0.98}: m.Invalid,
	} {
		if f.Panels[0].Y.Reversed {
			at.Y = 1 - at.Y
		}
		if got := colorAt(img, f, at); distance(got, want) > 3 {
			t.Errorf("at %v: got %v, want %v", at, got, want)
		}
	}
}

func decodePNG(t *testing.T, data []byte, err error) image.Image {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestImageOrientationAndAspect(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		f := corners()
		f.Panels[0].Y.Reversed = reversed
		r := Rasterize(f, 2)
		data, err := r.PNG()
		img := decodePNG(t, data, err)
		checkCorners(t, img, f)
		if img.Bounds().Size() != r.Size.Mul(2) {
			t.Errorf("%v pixels for a size of %v", img.Bounds().Size(), r.Size)
		}
		if data := layOut(f).frames[0].data; data.Dx() != 2*data.Dy() {
			t.Errorf("a 2:1 field is drawn in %v", data)
		}
	}
}

func TestColorBarRisesUpward(t *testing.T) {
	f := corners()
	data, img := layOut(f).frames[0].data, Rasterize(f, 1).Pixels
	m, x := f.Panels[0].Image.Scale.Colors(), data.Max.X+barGap+barWidth/2
	if top, bottom := img.At(x, data.Min.Y), img.At(x, data.Max.Y-1); top != m.At(1) || bottom != m.At(0) {
		t.Errorf("the bar runs from %v up to %v", bottom, top)
	}
}

func TestLinePassesThroughItsData(t *testing.T) {
	x, y := make([]float64, 100_000), make([]float64, 100_000)
	for i := range x {
		x[i], y[i] = float64(i), 10
	}
	y[25_000] = 1000
	for i := 70_000; i < 80_000; i++ {
		y[i] = math.NaN()
	}
	f := &figure.Figure{Panels: []figure.Panel{{
		X: figure.Axis{Max: 1e5}, Y: figure.Axis{Min: 1, Max: 1e4, Log: true}, Lines: []figure.Line{{X: x, Y: y}},
	}}}
	img := Rasterize(f, 2).Pixels
	for at, drawn := range map[figure.Point]bool{
		{X: 0.13, Y: 0.25}: true, {X: 0.93, Y: 0.25}: true, {X: 0.25, Y: 0.73}: true, // the spike, of one point
		{X: 0.25, Y: 0.8}: false, {X: 0.75, Y: 0.25}: false,
	} {
		if got := distance(colorAt(img, f, at), colormap.Series(0)) < 40; got != drawn {
			t.Errorf("at %v: drawn is %v", at, got)
		}
	}
}

func TestPaletteLosesLittle(t *testing.T) {
	f := field(64, func(i, j int) float64 { return float64(64*i+j) / 4096 })
	r := Rasterize(f, 1)
	small, data := r.paletted(), layOut(f).frames[0].data
	for y := data.Min.Y; y < data.Max.Y; y++ {
		for x := data.Min.X; x < data.Max.X; x++ {
			if d := distance(small.At(x, y), r.Pixels.At(x, y)); d > 4 {
				t.Fatalf("pixel (%d, %d) is off by %d", x, y, d)
			}
		}
	}
}

func TestPanelsDoNotOverlap(t *testing.T) {
	for n := 1; n <= 8; n++ {
		f := &figure.Figure{Title: "all"}
		for i := range n {
			p := corners().Panels[0]
			p.X.Max = math.Pow(10, float64(i-3))
			f.Panels = append(f.Panels, p)
		}
		pg := layOut(f)
		var boxes []image.Rectangle
		for _, fr := range pg.frames {
			box := image.Rectangle{Min: fr.data.Min.Sub(fr.before), Max: fr.data.Max.Add(fr.after)}
			if !box.In(image.Rectangle{Max: pg.size}) || slices.ContainsFunc(boxes, box.Overlaps) {
				t.Errorf("%d panels: %v leaves the page %v or overlaps %v", n, box, pg.size, boxes)
			}
			boxes = append(boxes, box)
		}
	}
}

func TestSlicesHaveOneUnit(t *testing.T) {
	f := &figure.Figure{Panels: slices.Repeat(corners().Panels, 3)}
	for i, size := range [][2]float64{{8, 6}, {8, 4}, {6, 4}} {
		f.Panels[i].X.Max, f.Panels[i].Y.Max, f.Panels[i].SharesScale = size[0], size[1], i < 2
	}
	if frames := layOut(f).frames; frames[2].data.Size() != image.Pt(frames[0].data.Dy(), frames[1].data.Dy()) {
		t.Errorf("the slices are %v, %v and %v", frames[0].data, frames[1].data, frames[2].data)
	}
}

func TestSVGKeepsTextAsText(t *testing.T) {
	svg, err := SVG(corners())
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for d := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, strings.TrimSpace(string(text)))
		}
	}
	for _, want := range []string{hostile, "east", "north", "NaN or Inf"} {
		if !slices.Contains(texts, want) {
			t.Errorf("no text %q in %q", want, texts)
		}
	}
	found := regexp.MustCompile(`preserveAspectRatio="none" xlink:href="data:image/png;base64,([^"]*)`).FindSubmatch(svg)
	if found == nil {
		t.Fatal("no stretchable PNG in the SVG")
	}
	data, err := base64.StdEncoding.DecodeString(string(found[1]))
	if got := decodePNG(t, data, err).At(0, 0); distance(got, corners().Panels[0].Image.Scale.Colors().At(0.5)) > 0 {
		t.Errorf("the image's top left is %v", got)
	}
}

func TestPDFAsPopplerReadsIt(t *testing.T) {
	toImage, toText := testtool.Need(t, "pdftoppm"), testtool.Need(t, "pdftotext")
	f, path := corners(), filepath.Join(t.TempDir(), "figure.pdf")
	pdf, err := PDF(f)
	if err := errors.Join(err, os.WriteFile(path, pdf, 0o600)); err != nil {
		t.Fatal(err)
	}
	data, err := exec.Command(toImage, "-png", "-r", "96", path).Output()
	checkCorners(t, decodePNG(t, data, err), f)
	text, err := exec.Command(toText, path, "-").Output()
	if err != nil || !bytes.Contains(text, []byte("east")) || bytes.Contains(text, []byte("Î")) {
		t.Errorf("the text is %q (%v)", text, err)
	}
}

func TestMovies(t *testing.T) {
	var player Player
	var movie GIF
	up, down := corners(), corners()
	down.Panels[0].Y.Reversed = true
	for _, f := range []*figure.Figure{up, down} {
		movie.Add(Rasterize(f, 1))
		if err := player.Add(Rasterize(f, 1)); err != nil {
			t.Fatal(err)
		}
	}
	data, err := movie.Encode(80 * time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := gif.DecodeAll(bytes.NewReader(data))
	if err != nil || !slices.Equal(decoded.Delay, []int{8, 8}) {
		t.Fatalf("the GIF is %v (%v)", decoded, err)
	}
	checkCorners(t, decoded.Image[0], up)
	checkCorners(t, decoded.Image[1], down)

	page, err := player.HTML(hostile, time.Second)
	if err != nil || bytes.Contains(page, []byte("<script")) || bytes.Contains(page, []byte("http")) {
		t.Fatalf("the player is not inert and self-contained (%v)", err)
	}
	frames := regexp.MustCompile(`base64,([^"]*)`).FindAllSubmatch(page, -1)
	if len(frames) != 2 || !bytes.Contains(page, []byte(`max="1"`)) {
		t.Fatalf("the player has %d frames", len(frames))
	}
	data, err = base64.StdEncoding.DecodeString(string(frames[1][1]))
	checkCorners(t, decodePNG(t, data, err), down)
}

func TestFlattenPlacesWords(t *testing.T) {
	words := map[string]figure.Word{}
	for _, w := range Flatten(corners()).Words {
		words[w.Text] = w
	}
	if w := words["north"]; !w.Upright || w.At.X > 0.05 || math.Abs(w.At.Y-0.55) > 0.1 {
		t.Errorf("the y label is %+v", w)
	}
	if w := words["east"]; w.Upright || w.At.Y > 0.15 || math.Abs(w.At.X-0.5) > 0.1 {
		t.Errorf("the x label is %+v", w)
	}
}

func field(n int, value func(i, j int) float64) *figure.Figure {
	f := corners()
	p := &f.Panels[0]
	p.X.Max, p.Image.Scale.Max, p.Image.NX, p.Image.NY, p.Image.Values = 1, 1, n, n, nil
	for i := range n * n {
		p.Image.Values = append(p.Image.Values, value(i/n, i%n))
	}
	return f
}

func BenchmarkPNG(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, f := range map[string]*figure.Figure{
		"wave":  field(800, func(i, j int) float64 { return 0.5 + math.Sin(math.Hypot(float64(i), float64(j))/8)/2 }),
		"noise": field(800, func(int, int) float64 { return random.Float64() }),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Rasterize(f, 2).PNG(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
