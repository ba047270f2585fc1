package viz

import (
	"bytes"
	"image/gif"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/display"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// counter returns a field that starts as x and gains 1 in each step, and that step.
func counter(t *testing.T, shape ...int) (*dsl.Field, dsl.Statement) {
	t.Helper()
	g := newGrid(t, dsl.Shape(shape...))
	u := g.TimeField("u").Set(g.X())
	return u, dsl.Eq(u.Next(), dsl.Add(u, 1))
}

func TestLiveShowsTheFinalStateOfEachRun(t *testing.T) {
	u, step := counter(t, 5, 5)
	var screen recorder
	op, option := dsl.NewOperator(step), NewStudio(&screen).Live(u)
	for run, title := range []string{"u, t = 1.5", "u, t = 3"} {
		op.Run(3, 0.5, option)
		if p := panelsOf(t, screen.latest, 1)[0]; p.Title != title || valueAt(p, 1, 0) != float64(3*run+4) {
			t.Errorf("run %d ends with %q and %g", run, p.Title, valueAt(p, 1, 0))
		}
	}
	if len(screen.shown) != 2 || screen.shown[0].ID == screen.shown[1].ID || screen.latest.ID != screen.shown[1].ID {
		t.Errorf("two runs made %d pictures, or shared one", len(screen.shown))
	}
}

func TestLiveFollowsOneTraceFromItsFirstStep(t *testing.T) {
	u, step := counter(t, 5)
	traces := dsl.GridOf(u).Line([]float64{0}, []float64{1}, 5).Record(u)
	var screen recorder
	dsl.NewOperator(step, traces).Run(3, 0.5, NewStudio(&screen).Live(traces, Slice(1, 4)))
	if l := panelsOf(t, screen.latest, 1)[0].Lines[0]; len(l.Y) != 3 || l.Y[2] != 3 {
		t.Errorf("the trace is %v", l.Y)
	}
}

func TestLiveKeepsToItsBudget(t *testing.T) {
	for _, cost := range []time.Duration{time.Millisecond, 20 * time.Millisecond, 100 * time.Millisecond} {
		screen := recorder{wanted: []string{}}
		var clock time.Time
		l := live{studio: NewStudio(&screen), request: newRequest("Live", []any{[]int{1, 2}}), now: func() time.Time {
			clock = clock.Add(cost)
			return clock
		}}
		const batches, batch = 400, 50 * time.Millisecond
		spent := func() time.Duration { return cost * time.Duration(len(screen.shown)+len(screen.updated)) }
		for i := 1; i <= batches; i++ {
			l.watch(dsl.Progress{Step: i, Elapsed: time.Duration(i)*batch + spent(), Done: i == batches})
		}
		if share := spent().Seconds() / (batches * batch).Seconds(); share >= 0.05 || share < 0.015 || len(screen.shown) != 1 {
			t.Errorf("drawings of %v take %.1f%% of the run, in %d pictures", cost, 100*share, len(screen.shown))
		}
	}
}

func TestLiveLinesKeepTheirAxis(t *testing.T) {
	var screen recorder
	values := []float64{-10, 10}
	l := live{studio: NewStudio(&screen), request: newRequest("Live", []any{values}), now: time.Now}
	l.watch(dsl.Progress{Elapsed: time.Minute})
	values[0], values[1] = 0, 1
	l.watch(dsl.Progress{Elapsed: time.Hour, Done: true})
	if p := panelsOf(t, screen.updated[0], 1)[0]; p.Y.Min > -10 || p.Y.Max < 10 || p.Lines[0].Y[1] != 1 {
		t.Errorf("%v is drawn on %+v", p.Lines[0].Y, p.Y)
	}
}

func TestAnimate(t *testing.T) {
	u, step := counter(t, 5, 5)
	frames := dsl.Snapshots(u, 2)
	dsl.NewOperator(step, frames).Run(6, 0.5)

	var notebook recorder
	path := filepath.Join(t.TempDir(), "u.gif")
	NewStudio(&notebook).Animate(frames, SaveAs(path), Title(`"><script>`))
	page := notebook.latest.Forms[display.MIMETypeHTML]
	if bytes.Count(page, []byte("<img ")) != 3 || bytes.Contains(page, []byte("<script")) || len(notebook.updated) > 0 {
		t.Errorf("the player is %.200s", page)
	}
	data, _ := os.ReadFile(path)
	movie, err := gif.DecodeAll(bytes.NewReader(data))
	if err != nil || len(movie.Image) != 3 {
		t.Fatalf("the GIF does not have three frames (%v)", err)
	}
	brightest := uint32(0)
	for i, frame := range movie.Image {
		_, green, _, _ := frame.At(frame.Rect.Dx()/2, frame.Rect.Dy()/2).RGBA()
		if green <= brightest {
			t.Errorf("frame %d is no brighter than the one before", i)
		}
		brightest = green
	}

	terminal := recorder{wanted: []string{figure.MIMEType, figure.MotionType}}
	NewStudio(&terminal).Animate(frames)
	for k, d := range append(terminal.shown, terminal.updated[:2]...) {
		p := panelsOf(t, d, 1)[0]
		if s := p.Image.Scale; s.Min != 0 || s.Max != 5 || valueAt(p, 0, 0) != float64(2*k) || d.ID != terminal.shown[0].ID {
			t.Errorf("frame %d, %q, shows %g on %+v", k, p.Title, valueAt(p, 0, 0), s)
		}
	}
	album := recorder{wanted: []string{gifType}}
	NewStudio(&album).Animate(frames, Title(`"><script>`))
	if !bytes.Equal(album.latest.Forms[gifType], data) || len(album.updated) > 0 {
		t.Error("a screen that nobody watches should get the GIF, and at once")
	}
	if title := panelsOf(t, plotted(frames), 3)[2].Title; title != "t = 2" {
		t.Errorf("the last panel of the frames is %q", title)
	}
}
