// Package paint draws figures on gonum/plot's canvases, and encodes them as PNG, SVG, PDF, GIF and an HTML player.
//
// It lays panels out itself, in whole CSS pixels from the top left, because plot.Plot can neither keep a true aspect
// nor put an image on exact device pixels.
package paint

import (
	"image"
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/viz/figure"
)

// Sizes in CSS pixels.
const (
	tickFont, labelFont, titleFont = 12, 13, 15

	edge       = 8  // around the figure
	gap        = 16 // between panels
	tickLength = 4
	textRow    = 18
	titleRow   = 24
	barGap     = 12
	barWidth   = 14
	barLabels  = 40 // at least, so that a live picture keeps its size as the numbers change
	signWidth  = 26
)

// A page is a figure that has been laid out.
type page struct {
	title  string
	size   image.Point
	frames []frame
}

// A frame is a panel that has been laid out.
type frame struct {
	*figure.Panel
	data           image.Rectangle
	before, after  image.Point // the margins at the top left and the bottom right of data
	xTicks, yTicks []figure.Tick
	bars           []bar
	legend         []placedEntry
}

// A bar is a colour bar that has been laid out.
type bar struct {
	scale  *figure.Scale
	levels []float64 // of contours
	ticks  []figure.Tick
	offset int // from the right of the data
}

type placedEntry struct {
	figure.Entry
	offset image.Point // from the bottom left of the data
}

// arrange returns how many panels go in a row, and the largest data area that each may have.
func arrange(f *figure.Figure) (columns int, box image.Point) {
	flat := true
	for i := range f.Panels {
		w, h := f.Panels[i].Fit(1000, 1000)
		flat = flat && w >= 2*h
	}
	switch n := len(f.Panels); {
	case n <= 1 || flat:
		columns, box = 1, image.Pt(600, 400)
	case n == 2 || n == 4:
		columns, box = 2, image.Pt(340, 320)
	default:
		columns, box = 3, image.Pt(256, 256)
	}
	if f.Width > 0 && f.Height > 0 {
		box = image.Pt(f.Width, f.Height)
	}
	return columns, box
}

// sliceBoxes returns the box for each panel. Panels that share a colour bar are slices of one field, so their boxes
// shrink until a unit has one length in all of them, though never to less than half.
func sliceBoxes(panels []figure.Panel, box image.Point) []image.Point {
	boxes := slices.Repeat([]image.Point{box}, len(panels))
	unit := func(p *figure.Panel) float64 {
		w, h := p.Fit(box.X, box.Y)
		return min(float64(w)/(p.X.Max-p.X.Min), float64(h)/(p.Y.Max-p.Y.Min))
	}
	for first, last := 0, 0; last < len(panels); last++ {
		if panels[last].SharesScale {
			continue
		}
		least := math.Inf(1)
		for i := first; i <= last; i++ {
			least = min(least, unit(&panels[i]))
		}
		for i := first; i <= last; i++ {
			if factor := max(least/unit(&panels[i]), 0.5); factor < 1 {
				boxes[i] = image.Pt(int(factor*float64(box.X)), int(factor*float64(box.Y)))
			}
		}
		first = last + 1
	}
	return boxes
}

func layOut(f *figure.Figure) *page {
	columns, box := arrange(f)
	pg := &page{title: f.Title, frames: make([]frame, len(f.Panels))}
	// Data areas line up: each column and each row takes the largest margins and data of its frames.
	type track struct{ before, data, after int }
	across, down := make([]track, columns), make([]track, (len(f.Panels)+columns-1)/columns)
	for i, box := range sliceBoxes(f.Panels, box) {
		fr := newFrame(&f.Panels[i], box, f.Width > 0)
		c, r := &across[i%columns], &down[i/columns]
		*c = track{max(c.before, fr.before.X), max(c.data, fr.data.Dx()), max(c.after, fr.after.X)}
		*r = track{max(r.before, fr.before.Y), max(r.data, fr.data.Dy()), max(r.after, fr.after.Y)}
		pg.frames[i] = fr
	}
	starts := func(tracks []track, at int) (starts []int, end int) {
		for _, t := range tracks {
			starts = append(starts, at+t.before)
			at += t.before + t.data + t.after + gap
		}
		return starts, max(at-gap, 0) + edge
	}
	top := edge
	if f.Title != "" {
		top += titleRow
	}
	xs, width := starts(across, edge)
	ys, height := starts(down, top)
	for i := range pg.frames {
		fr := &pg.frames[i]
		fr.data = fr.data.Add(image.Pt(xs[i%columns], ys[i/columns]+(down[i/columns].data-fr.data.Dy())/2))
	}
	pg.size = image.Pt(width, height)
	return pg
}

// newFrame measures p, with its data at the origin. Unless the box is exact, a plain graph takes a pleasing shape in it.
func newFrame(p *figure.Panel, box image.Point, exact bool) frame {
	fr := frame{Panel: p}
	if p.Foreign != nil {
		fr.data.Max.X, fr.data.Max.Y = p.Fit(box.X, box.Y)
		return fr
	}
	switch {
	case exact || p.TrueAspect:
	case p.Image != nil:
		box.X = min(box.X, box.Y*6/5)
	default:
		box = image.Pt(min(box.X, 540), min(box.Y, box.X*3/4, 320))
	}
	w, h := p.Fit(box.X, box.Y)
	fr.data.Max = image.Pt(w, h)

	fr.xTicks = p.X.Ticks(w / 48)
	for n := w / 48; n > 2 && labelled(fr.xTicks)*(widest(fr.xTicks)+14) > w+widest(fr.xTicks); n-- {
		fr.xTicks = p.X.Ticks(n - 1)
	}
	fr.yTicks = p.Y.Ticks(h / 36)
	fr.before = image.Pt(max(widest(fr.yTicks), 24)+2*tickLength, textRow/2)
	fr.after = image.Pt(widest(fr.xTicks)/2, tickLength+textRow)
	if p.Title != "" {
		fr.before.Y = titleRow
	}
	if p.Y.Label != "" {
		fr.before.X += textRow
	}
	if p.X.Label != "" {
		fr.after.Y += textRow
	}
	if p.HasBar() {
		fr.after.X = 0
		if fr.placeBar(&p.Image.Scale, p.Levels); p.Backdrop != nil {
			fr.placeBar(&p.Backdrop.Scale, nil)
		}
	}
	fr.placeLegend()
	return fr
}

func (fr *frame) placeBar(scale *figure.Scale, levels []float64) {
	b := bar{scale, levels, scale.Ticks(fr.data.Dy() / 36), fr.after.X + barGap}
	fr.bars = append(fr.bars, b)
	fr.after.X = b.offset + barWidth + 2*tickLength + max(widest(b.ticks), barLabels)
	if scale.Label != "" {
		fr.after.X += textRow
	}
}

// placeLegend puts the legend in rows below the axes, where it covers no data.
func (fr *frame) placeLegend() {
	x, room := 0, fr.data.Dx()+fr.after.X
	for i, e := range fr.Legend() {
		e.Name = fitText(e.Name, tickFont, room-signWidth)
		width := signWidth + textWidth(e.Name, tickFont)
		if i == 0 || x+width > room {
			x = 0
			fr.after.Y += textRow
		}
		fr.legend = append(fr.legend, placedEntry{e, image.Pt(x, fr.after.Y-textRow/2)})
		x += width + gap
	}
}

func widest(ticks []figure.Tick) (width int) {
	for _, t := range ticks {
		width = max(width, tickWidth(t))
	}
	return width
}

func labelled(ticks []figure.Tick) (n int) {
	for _, t := range ticks {
		if t.Label != "" {
			n++
		}
	}
	return n
}
