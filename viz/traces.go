package viz

import (
	"fmt"
	"math"
	"strings"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/figure"
)

func coordinatesOf(points *dsl.Points) [][]float64 {
	set := make([][]float64, points.Len())
	for i := range set {
		set[i] = points.At(i)
	}
	return set
}

// addTraces draws a few traces as lines, and many as a shot record.
func (s *scene) addTraces(traces *dsl.Traces) {
	const fewTraces, recordClip = 4, 99
	name, times, points := figure.Shorten(traces.Name(), 60), traces.Times(), coordinatesOf(traces.Points())
	// The rows of the data are steps, so as an image it has time along x.
	data := &figure.Image{NX: len(times), NY: len(points), Values: traces.Data()}
	lo, hi := figure.Extremes(data.Values)
	s.describe("%s, %s at %s, %s", name, count(data.NX, "step"), count(data.NY, "point"), extent(lo, hi))

	cuts := s.cuts
	for _, c := range cuts {
		if c.axis == 0 && data.NX == 0 {
			fail("Slice has no step to cut at, because %s has none yet; run its operator first", name)
		}
		s.checkCut(c, name, []int{data.NX, data.NY})
	}
	if len(cuts) == 0 && len(points) <= fewTraces {
		for i := range points {
			cuts = append(cuts, cut{1, i})
		}
	}
	across, positions := receiverAxis(points)
	for _, c := range cuts {
		if c.axis == 0 {
			row := data.Values[c.index*data.NY:][:data.NY]
			s.graph(across).addLine(figure.Line{Name: name + ", " + moment(times[c.index]), X: positions, Y: row})
			continue
		}
		trace := make([]float64, data.NX)
		for step := range trace {
			trace[step] = data.Values[step*data.NY+c.index]
		}
		place := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.6g", points[c.index]), "[]"), " ", ", ")
		s.graph("t").addLine(figure.Line{Name: name + " at (" + place + ")", X: times, Y: trace})
	}
	if len(cuts) > 0 {
		return
	}
	if len(data.Values) == 0 {
		s.graph("t")
		return
	}

	p := s.addPanel(figure.Panel{
		Title: name, Image: data.Transposed(),
		X: figure.Axis{Label: across}, Y: figure.Axis{Label: "t", Reversed: true},
	})
	step, _ := spacing(positions)
	coverCells(&p.X, positions[0], step, len(positions))
	if dt, even := spacing(times); even {
		coverCells(&p.Y, times[0], dt, len(times))
	} else { // Runs with different time steps.
		p.Y.Label = "step"
		coverCells(&p.Y, 0, 1, len(times))
	}
	p.spread.include(lo, hi, data.Values, pictureSample)
	p.spread.clip = recordClip
}

// receiverAxis returns the first coordinate that rises evenly from point to point, or else the points' numbers.
func receiverAxis(points [][]float64) (label string, positions []float64) {
	positions = make([]float64, len(points))
	for axis := 0; len(points) > 1 && axis < len(points[0]); axis++ {
		for i, point := range points {
			positions[i] = point[axis]
		}
		if _, even := spacing(positions); even {
			return axisName(axis), positions
		}
	}
	return "point", evenly(0, 1, len(points))
}

// spacing returns the mean step between values, and whether they rise by it evenly.
func spacing(values []float64) (step float64, even bool) {
	last := len(values) - 1
	if last < 1 {
		return 1, false
	}
	step = (values[last] - values[0]) / float64(last)
	for i, v := range values {
		if !(math.Abs(v-values[0]-float64(i)*step) < step/100) {
			return step, false
		}
	}
	return step, true
}
