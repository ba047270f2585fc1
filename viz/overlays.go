package viz

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// Over draws fields on top of a model, such as a wavefield on its velocities. The model shows in greys, with a
// colour bar of its own.
func Over(model dsl.Expr) PlotOption {
	if isNil(model) || dsl.GridOf(model) == nil {
		fail("Over needs a model on a grid; give it a field, or an expression of fields or coordinates")
	}
	return setter(func(s *settings) { s.model = model })
}

// Contours draws lines on each image where it has the given values, or at about ten round ones if none is given.
func Contours(levels ...float64) PlotOption {
	const most = 200
	if len(levels) > most || slices.ContainsFunc(levels, func(v float64) bool { return !figure.Finite(v) }) {
		fail("Contours takes up to %d finite levels; give fewer, or none to have them chosen", most)
	}
	levels = append([]float64{}, levels...)
	return setter(func(s *settings) { s.levels = levels })
}

// A VectorField is a thing for Plot to draw as arrows.
type VectorField struct{ components []dsl.Expr }

// Arrows makes a vector field of one expression for each axis of a 2-D or 3-D grid. Plot draws it on the
// pictures of fields of that grid, or, if there are none, on that of its own length.
func Arrows(components ...dsl.Expr) VectorField {
	var grid *dsl.Grid
	for _, e := range components {
		if isNil(e) {
			fail("Arrows got nil; give it an expression for each axis")
		}
		if g := dsl.GridOf(e); g != nil && grid != nil && g != grid {
			fail("the components of Arrows are on different grids; make them on one")
		} else if g != nil {
			grid = g
		}
	}
	if grid == nil || len(components) < 2 || len(components) != len(grid.Shape()) {
		fail("Arrows got %s; give one for each axis of a 2-D or 3-D grid, as in Arrows(vx, vy)",
			count(len(components), "component"))
	}
	components = slices.Clone(components)
	for i, e := range components {
		if dsl.GridOf(e) == nil { // A constant needs a grid to be sampled on.
			components[i] = dsl.Where(dsl.Less(grid.X(), grid.Origin(0)), e, e)
		}
	}
	return VectorField{components}
}

// addBackdrop puts the model under the image of a window of some grid.
func (s *scene) addBackdrop(p *panel) {
	if g := dsl.GridOf(s.model); !sameNodes(g, p.grid) {
		fail("Over's model is on a %v, and %s on a %v; give both the same nodes", g, p.Title, p.grid)
	}
	r := dsl.Sample(s.model, p.window)
	s.modelSpread.include(r.Min, r.Max, nil, 0)
	p.Backdrop = &figure.Image{NX: p.Image.NX, NY: p.Image.NY, Values: r.Values}
}

func sameNodes(a, b *dsl.Grid) bool {
	same := slices.Equal(a.Shape(), b.Shape())
	for axis := 0; same && axis < len(a.Shape()); axis++ {
		tolerance := 1e-9 * a.H(axis)
		same = math.Abs(a.H(axis)-b.H(axis)) <= tolerance && math.Abs(a.Origin(axis)-b.Origin(axis)) <= tolerance
	}
	return same
}

// finishImage gives p its scales and its contours.
func (s *scene) finishImage(p *panel) {
	p.Image.Scale = p.spread.scale(s.settings)
	p.Image.Scale.Label = s.label(p.labels[2], "")
	if p.Backdrop != nil {
		scale := &p.Backdrop.Scale
		scale.Map, scale.Label = colormap.Backdrop, s.label(p.labels[2]+1, nameOf(s.model))
		scale.Cover(s.modelSpread.lo, s.modelSpread.hi, 0)
	}
	if p.Levels = s.levels; s.levels != nil && len(s.levels) == 0 {
		const about = 14
		scale := &p.Image.Scale
		for _, t := range scale.Ticks(about) {
			// Ahead of a wave, zero would trace the rounding noise.
			if t.Value > p.spread.lo && t.Value < p.spread.hi && (t.Value != 0 || !p.spread.wave) {
				p.Levels = append(p.Levels, t.Value)
			}
		}
	}
}

// placeArrows draws a vector field on each image of its grid, with one scale for all.
func (s *scene) placeArrows(v VectorField) {
	grid := dsl.GridOf(v.components[0])
	fits := func(p *panel) bool { return p.grid != nil && sameNodes(p.grid, grid) }
	names, squares := "", dsl.Const(0)
	for _, e := range v.components {
		names, squares = join(", ", names, figure.Shorten(e.String(), 24)), dsl.Add(squares, dsl.Mul(e, e))
	}
	if !slices.ContainsFunc(s.panels, fits) {
		s.addExpr(dsl.Sqrt(squares), "|("+names+")|")
	}
	var sets []*figure.Arrows
	longest, room := 0.0, math.Inf(1)
	for _, p := range s.panels {
		if fits(p) {
			set, apart := p.sampleArrows(v)
			p.Arrows, room = append(p.Arrows, set), min(room, apart)
			sets = append(sets, &p.Arrows[len(p.Arrows)-1])
			for _, a := range set.Each {
				longest = max(longest, math.Hypot(a.DX, a.DY))
			}
		}
	}
	if len(sets) == 0 {
		fail("Arrows needs a plane to be drawn on; leave out the Slice of this 2-D grid")
	}
	for _, set := range sets {
		for i := range set.Each {
			a := &set.Each[i]
			a.DX, a.DY = a.DX/longest*room, a.DY/longest*room
		}
	}
	sets[0].Name = "(" + names + "), up to " + brief(longest)
	s.describe("arrows of %s", sets[0].Name)
}

// sampleArrows returns the mean of v in each of some square cells of p, and the width of one.
func (p *panel) sampleArrows(v VectorField) (set figure.Arrows, apart float64) {
	const alongLonger = 22
	h, w := p.axes[0], p.axes[1]
	window, spans := p.window, map[int]float64{h: p.X.Max - p.X.Min, w: p.Y.Max - p.Y.Min}
	window.Max = slices.Clone(window.Max)
	for axis, span := range spans {
		window.Max[axis] = max(int(math.Round(alongLonger*span/max(spans[h], spans[w]))), 3)
	}
	dx, dy := dsl.Sample(v.components[h], window), dsl.Sample(v.components[w], window)
	centre := func(axis, i int) float64 { return (dx.Origin[axis]+dy.Origin[axis])/2 + float64(i)*dx.Step[axis] }
	for n := range dx.Values {
		a := figure.Arrow{X: centre(h, n/dx.Shape[w]), Y: centre(w, n%dx.Shape[w]), DX: dx.Values[n], DY: dy.Values[n]}
		if length := math.Hypot(a.DX, a.DY); length > 0 && figure.Finite(length) {
			set.Each = append(set.Each, a)
		}
	}
	return set, min(dx.Step[h], dx.Step[w])
}
