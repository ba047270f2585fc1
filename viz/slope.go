package viz

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/ripple-hpc/ripple/viz/figure"
)

// addSlope fits a power law to p's last line, if that is a few measurements on two logarithmic axes,
// such as errors against h.
func (s *scene) addSlope(p *panel) {
	series := len(p.Lines) - 1
	l := p.Lines[series]
	if !p.X.Log || !p.Y.Log || len(l.X) > figure.FewPoints {
		return
	}
	var xs, ys []float64
	for i, x := range l.X {
		if p.X.Admits(x) && p.Y.Admits(l.Y[i]) {
			xs, ys = append(xs, math.Log(x)), append(ys, math.Log(l.Y[i]))
		}
	}
	lo, hi := figure.Extremes(xs)
	if !(lo < hi) {
		return
	}
	intercept, slope := stat.LinearRegression(xs, ys, nil, false)
	fit := figure.Line{Name: fmt.Sprintf("slope %.2f", slope)}
	for _, x := range []float64{lo, hi} {
		fit.X, fit.Y = append(fit.X, math.Exp(x)), append(fit.Y, math.Exp(intercept+slope*x))
	}
	p.Guides = append(p.Guides, figure.Guide{Line: fit, Series: series})
	s.summary[len(s.summary)-1] += ", " + fit.Name
}
