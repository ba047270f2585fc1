package viz

import (
	"cmp"
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// A spread is what is known of a panel's values, from which its scale is chosen.
type spread struct {
	lo, hi float64       // of the finite values; lo is above hi if there are none
	sample []float64     // for percentiles
	clip   float64       // the percentile at which signed values are clipped by default, or zero
	wave   bool          // the values belong to a wave, whatever their signs are now
	chosen *figure.Scale // kept, because all the frames of a movie ask for it
}

func newSpread() *spread { return &spread{lo: math.Inf(1), hi: math.Inf(-1)} }

// include widens s to hold lo and hi, and adds up to n of the values to its sample.
func (s *spread) include(lo, hi float64, values []float64, n int) {
	if lo <= hi && figure.Finite(lo) && figure.Finite(hi) {
		s.lo, s.hi = min(s.lo, lo), max(s.hi, hi)
	}
	for i := range min(n, len(values)) {
		if len(values) > n { // Steps of the golden ratio cover the values evenly, and keep time with no row length.
			_, t := math.Modf(float64(i) * math.Phi)
			i = int(t * float64(len(values)))
		}
		if figure.Finite(values[i]) {
			s.sample = append(s.sample, values[i])
		}
	}
}

// signed says that the values swing both ways, by more than a scheme's undershoot.
func (s *spread) signed() bool {
	const undershoot = 0.05
	swing := min(-s.lo, s.hi) / undershoot
	if s.wave { // It will swing, if it starts from around zero.
		return s.lo <= s.hi && swing >= -max(-s.lo, s.hi)
	}
	return s.lo <= s.hi && swing >= max(-s.lo, s.hi)
}

// scale chooses a colour scale, as far as the settings leave that open.
func (s *spread) scale(set *settings) figure.Scale {
	if s.chosen != nil {
		return *s.chosen
	}
	lo, hi, centred := s.lo, s.hi, s.signed()
	switch {
	case set.limits != nil:
		lo, hi = set.limits[0], set.limits[1]
		centred = lo == -hi
	case centred:
		hi = s.amplitude(cmp.Or(set.clip, s.clip, 100))
		lo = -hi
	case set.clip > 0 && set.clip < 100 && len(s.sample) > 0:
		sorted := slices.Sorted(slices.Values(s.sample))
		if a, b := percentile(sorted, 100-set.clip), percentile(sorted, set.clip); a < b {
			lo, hi = a, b
		}
	}
	scale := figure.Scale{Map: cmp.Or(set.colormap, colormap.Sequential), Below: s.lo < lo, Above: s.hi > hi}
	if centred {
		scale.Map = cmp.Or(set.colormap, colormap.Diverging)
	}
	scale.Cover(lo, hi, 0)
	s.chosen = &scale
	return scale
}

// amplitude returns a percentile of the values' sizes.
func (s *spread) amplitude(p float64) float64 {
	// Where a wave fills little of the picture, the percentile falls in the rounding noise ahead of it.
	const floor = 0.01
	peak := max(-s.lo, s.hi)
	if p == 100 || len(s.sample) == 0 {
		return peak
	}
	sizes := make([]float64, len(s.sample))
	for i, v := range s.sample {
		sizes[i] = math.Abs(v)
	}
	slices.Sort(sizes)
	return max(percentile(sizes, p), floor*peak)
}

func percentile(sorted []float64, p float64) float64 {
	return sorted[int(math.Round(p/100*float64(len(sorted)-1)))]
}
