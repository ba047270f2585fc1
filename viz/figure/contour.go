package figure

import "slices"

// A Contour is the curves along which a panel's image has one value.
type Contour struct {
	Level  float64
	Curves []Line
}

// Contours traces p.Levels through p's image, by marching squares. An image so rough that the curves
// would fill it is averaged until they do not.
func (p *Panel) Contours() (contours []Contour) {
	const finest, mostPoints = 400, 60_000
	for detail := finest; len(p.Levels) > 0; detail /= 2 {
		m, points := p.Image.Averaged(detail, detail), 0
		for i := 0; i < len(p.Levels) && points <= mostPoints; i++ {
			t := tracer{panel: p, Image: m, level: p.Levels[i], joined: map[edge][]edge{}}
			contours = append(contours[:i], Contour{p.Levels[i], t.curves()})
			points += len(t.edges)
		}
		if points <= mostPoints {
			break
		}
	}
	return contours
}

// An edge joins two neighbouring values of an image, by their indices.
type edge struct{ from, to int }

// A tracer follows one level.
type tracer struct {
	*Image
	panel  *Panel
	level  float64
	edges  []edge // that the level crosses
	joined map[edge][]edge
}

func (t *tracer) curves() (curves []Line) {
	for i := range t.NX - 1 {
		for at := i * t.NY; at < (i+1)*t.NY-1; at++ {
			t.cross([4]int{at, at + t.NY, at + t.NY + 1, at + 1})
		}
	}
	for _, links := range []int{1, 2} { // Curves with ends go first, and then only loops are left.
		for _, e := range t.edges {
			if len(t.joined[e]) == links {
				curves = append(curves, t.follow(e))
			}
		}
	}
	return curves
}

// cross joins the crossed edges of a square, whose corners are given in turn.
func (t *tracer) cross(corners [4]int) {
	crossed, mean := make([]edge, 0, 4), 0.0
	for k, a := range corners {
		b := corners[(k+1)%4]
		if (t.Values[a] > t.level) != (t.Values[b] > t.level) {
			crossed = append(crossed, edge{min(a, b), max(a, b)})
		}
		mean += t.Values[a] / 4
	}
	if !Finite(mean) {
		return
	}
	// At a saddle, the curves cut off the two corners that lie on the other side from the centre.
	if len(crossed) == 4 && (mean > t.level) != (t.Values[corners[0]] > t.level) {
		crossed[1], crossed[3] = crossed[3], crossed[1]
	}
	for k, e := range crossed {
		if t.joined[e] == nil {
			t.edges = append(t.edges, e)
		}
		t.joined[e] = append(t.joined[e], crossed[k^1])
	}
}

// follow returns the curve that starts on an edge, and forgets its links.
func (t *tracer) follow(e edge) (curve Line) {
	for {
		a, b := t.Values[e.from]/2, t.Values[e.to]/2
		share := (t.level/2 - a) / (b - a)
		place := func(axis *Axis, from, to, n int) float64 {
			f := (float64(from) + share*float64(to-from) + 0.5) / float64(n)
			return axis.Min*(1-f) + axis.Max*f
		}
		curve.X = append(curve.X, place(&t.panel.X, e.from/t.NY, e.to/t.NY, t.NX))
		curve.Y = append(curve.Y, place(&t.panel.Y, e.from%t.NY, e.to%t.NY, t.NY))
		if len(t.joined[e]) == 0 {
			return curve
		}
		next := t.joined[e][0]
		t.joined[e] = t.joined[e][1:]
		t.joined[next] = slices.DeleteFunc(t.joined[next], func(back edge) bool { return back == e })
		e = next
	}
}
