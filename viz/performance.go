package viz

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// addRoofline draws runs against the most that their machine can do.
func (s *scene) addRoofline(reports []dsl.Report) {
	const room = 4 // around the runs and the ridges, as a factor
	p := s.addPanel(figure.Panel{
		Title: "Roofline",
		X:     figure.Axis{Label: "operations a byte", Log: true}, Y: figure.Axis{Label: "GFLOP/s", Log: true},
	})
	p.settled = true
	var roofs []dsl.Roofline
	var xs, ys []float64
	for i, r := range reports {
		if r.Steps == 0 {
			fail("this report has no steps to draw; take one that Run returns, of at least one step")
		}
		name := join(": ", s.reportName(i), brief(r.GPts)+" GPts/s, "+brief(r.GFlops)+" GFLOP/s")
		s.describe("%s, %s, on %s", count(r.Steps, "step"), name, count(len(r.Ranks), "rank"))
		if intensity := r.GFlops / r.GBs; p.X.Admits(intensity) { // A run that only copies has no place.
			p.Markers = append(p.Markers, figure.Markers{Name: name, X: []float64{intensity}, Y: []float64{r.GFlops}})
			xs, ys = append(xs, intensity), append(ys, r.GFlops)
		}
		if roof := r.KnownRoofline(); !slices.Contains(roofs, roof) {
			roofs, xs, ys = append(roofs, roof), append(xs, roof.GFlops/roof.GBs), append(ys, roof.GFlops)
		}
	}
	p.X.Cover(slices.Min(xs)/room, slices.Max(xs)*room, 0)
	for i, roof := range roofs {
		line := figure.Line{
			Name: "roof: " + roof.String(),
			X:    []float64{p.X.Min, roof.GFlops / roof.GBs, p.X.Max},
			Y:    []float64{p.X.Min * roof.GBs, roof.GFlops, roof.GFlops},
		}
		p.Guides, ys = append(p.Guides, figure.Guide{Line: line, Series: figure.Neutral + i}), append(ys, line.Y[0])
	}
	p.Y.Cover(slices.Min(ys)/2, slices.Max(ys)*2, 0)
}

func (s *scene) reportName(i int) string {
	if i += s.lineCount() + len(s.points); i < len(s.legend) {
		return s.legend[i]
	}
	return ""
}

// addRankTimes draws a bar for each rank: the time that it computed, and on top the time that it waited.
func (s *scene) addRankTimes(r dsl.Report, name string) {
	if len(r.Ranks) < 2 {
		return // One rank waits for nobody.
	}
	const halfWidth = 0.35
	compute, wait, longest := figure.Boxes{Name: "compute"}, figure.Boxes{Name: "wait"}, 0.0
	for rank, t := range r.Ranks {
		left, right := float64(rank)-halfWidth, float64(rank)+halfWidth
		compute.Each = append(compute.Each, figure.Box{X0: left, X1: right, Y1: t.Compute})
		wait.Each = append(wait.Each, figure.Box{X0: left, X1: right, Y0: t.Compute, Y1: t.Compute + t.Wait, Series: 1})
		longest = max(longest, t.Compute+t.Wait)
	}
	p := s.addPanel(figure.Panel{
		Title: join(": ", name, "Time of each rank"), Boxes: []figure.Boxes{compute, wait},
		X: figure.Axis{Label: "rank", Whole: true}, Y: figure.Axis{Label: "seconds"},
	})
	p.settled = true
	p.X.Cover(-0.7, float64(len(r.Ranks))-0.3, 0)
	p.Y.Cover(0, 1.05*longest, 0)
}

// addShares draws which rank owns each part of a grid. For three axes it draws the faces at their low ends.
func (s *scene) addShares(g *dsl.Grid) {
	shares, shape := g.Shares(), g.Shape()
	dims := len(shape)
	edge := func(axis, index int) float64 { return g.Origin(axis) + (float64(index)-0.5)*g.H(axis) }
	views := [][][2]int{1: {{0, 0}}, 2: {{0, 1}}, 3: {{0, 1}, {0, 2}, {1, 2}}}[dims]
	for _, axes := range views {
		h, v := axes[0], axes[1]
		p := s.addPanel(figure.Panel{
			Title: "Ranks", TrueAspect: true, X: figure.Axis{Label: axisName(h)}, Y: s.verticalAxis(v, dims),
			Boxes: []figure.Boxes{{}},
		})
		p.settled, p.dims, p.axes = true, dims, axes
		p.X.Cover(edge(h, 0), edge(h, shape[h]), 0)
		p.Y.Cover(edge(v, 0), edge(v, shape[v]), 0)
		hidden := 3 - h - v
		switch dims {
		case 1:
			p.Y, p.dims = figure.Axis{Max: (p.X.Max - p.X.Min) / 6, Bare: true}, 0
		case 3:
			p.Title += " at " + axisName(hidden) + " = " + coordinate(g.Origin(hidden), g.H(hidden))
			p.labels = [3]int{h, v, 3}
		}
		for rank, share := range shares {
			if slices.Contains(share.Hi, 0) || dims == 3 && share.Lo[hidden] > 0 {
				continue
			}
			box := figure.Box{
				X0: edge(h, share.Lo[h]), X1: edge(h, share.Hi[h]), Y0: edge(v, share.Lo[v]), Y1: edge(v, share.Hi[v]),
				Series: rank, Label: strconv.Itoa(rank),
			}
			if dims == 1 {
				box.Y0, box.Y1 = p.Y.Min, p.Y.Max
			}
			p.Boxes[0].Each = append(p.Boxes[0].Each, box)
		}
	}
	s.describe("%s nodes on %s", shapeText(shape), count(len(shares), "rank"))
}

// brief writes a number with three digits.
func brief(v float64) string { return fmt.Sprintf("%.3g", v) }
