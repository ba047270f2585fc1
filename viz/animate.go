package viz

import (
	"cmp"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/display"
	"github.com/ripple-hpc/ripple/viz/figure"
	"github.com/ripple-hpc/ripple/viz/paint"
)

const (
	gifType     = "image/gif"
	framePeriod = 80 * time.Millisecond
	// A page holds all its frames, so their number is limited, and only a few can be of high density.
	mostFrames, mostSharpFrames = 200, 40
	// A terminal plays the frames once, while its user waits.
	mostTerminalFrames = 60
	// movieClip keeps the first moments near a source from making all later frames pale.
	movieClip = 99.8
)

// Animate plays snapshots on one colour scale: in a notebook as a player with a slider, and in a terminal once through.
// After the frames it takes what Plot takes, and SaveAs writes a .gif or an .html file.
func (st *Studio) Animate(frames *dsl.Frames, more ...any) {
	if frames == nil {
		fail("Animate got nil; give it the result of Snapshots")
	}
	m := newMovie(frames, newRequest("Animate", append([]any{frames}, more...), ".gif", ".html"))
	hasPlayer := st.wants(display.MIMETypeHTML)
	f, text := m.frame(frames.Len()-1, screenDensity)
	page := sync.OnceValue(func() []byte { return m.player(text) })
	gif := sync.OnceValue(m.gif)
	var id string
	if !hasPlayer && st.wants(figure.MotionType) {
		for _, k := range chooseFrames(frames, mostTerminalFrames) {
			next := time.Now().Add(framePeriod)
			f, text := m.frame(k, 1)
			st.replace(&id, st.forms(f, text, 1))
			time.Sleep(time.Until(next))
		}
	}
	last := st.forms(f, text, screenDensity)
	if hasPlayer {
		last.Forms[display.MIMETypeHTML] = page()
	} else if st.wants(gifType) {
		last.Forms[gifType] = gif()
	}
	st.replace(&id, last)
	for _, path := range m.paths {
		if extension(path) == ".gif" {
			save(path, gif())
		} else {
			save(path, append([]byte("<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>Animation</title>\n"), page()...))
		}
	}
}

// A movie draws frames one at a time, so that it never holds the values of more than one.
type movie struct {
	*request // whose first thing is the current frame
	frames   *dsl.Frames
	shown    []int
	spreads  []*spread // for each panel, over all the frames
}

func newMovie(frames *dsl.Frames, r *request) *movie {
	m := &movie{request: r, frames: frames, shown: chooseFrames(frames, mostFrames)}
	for _, k := range m.shown {
		m.spreads = m.scene(k, 1).share(m.spreads, func(*panel) bool { return true })
	}
	for _, s := range m.spreads {
		s.clip = cmp.Or(s.clip, movieClip)
	}
	return m
}

func (m *movie) scene(k, density int) *scene {
	m.things[0] = m.frames.Frame(k)
	return newScene(m.request, density)
}

func (m *movie) frame(k, density int) (f *figure.Figure, text string) {
	s := m.scene(k, density)
	for i, p := range s.panels {
		p.spread = m.spreads[i]
	}
	if total := m.frames.Len(); len(m.shown) < total {
		s.describe("%d of %d frames", len(m.shown), total)
	} else {
		s.describe("%s", count(total, "frame"))
	}
	return s.figure(moment(m.frames.Time(k))), s.text(moment(m.frames.Time(k)))
}

func (m *movie) raster(k int) *paint.Raster {
	density := screenDensity
	if len(m.shown) > mostSharpFrames {
		density = 1
	}
	f, _ := m.frame(k, density)
	return paint.Rasterize(f, density)
}

func (m *movie) player(description string) []byte {
	var player paint.Player
	for _, k := range m.shown {
		must(nil, player.Add(m.raster(k)))
	}
	return must(player.HTML(description, framePeriod))
}

func (m *movie) gif() []byte {
	var gif paint.GIF
	for _, k := range m.shown {
		gif.Add(m.raster(k))
	}
	return must(gif.Encode(framePeriod))
}
