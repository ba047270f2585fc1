package sym

import (
	"math/big"
	"testing"
)

// A difference of order p for derivative d is exact on every power below p+d.
func TestTapsAreExactOnPolynomials(t *testing.T) {
	for degree := 1; degree <= 2; degree++ {
		for order := 1; order <= 16; order++ {
			for _, side := range []Side{Centred, Forward, Backward} {
				if side != Centred || order%2 == 0 {
					checkMoments(t, Stencil{degree, order, side}, false)
					checkMoments(t, Stencil{degree, order, side}, true)
				}
			}
		}
	}
}

func checkMoments(t *testing.T, s Stencil, half bool) {
	t.Helper()
	taps := s.Taps(half)
	for power := range s.Order + s.Degree {
		moment, want := new(big.Rat), new(big.Rat)
		for _, tap := range taps {
			if (tap.Offset&1 == 1) != half {
				t.Fatalf("%+v has a point at %d half cells", s, tap.Offset)
			}
			term := new(big.Rat).Set(tap.Weight)
			for range power {
				term.Mul(term, big.NewRat(int64(tap.Offset), 2))
			}
			moment.Add(moment, term)
		}
		if power == s.Degree {
			want.SetInt64(int64(power))
		}
		if moment.Cmp(want) != 0 {
			t.Errorf("%+v, half %t, gives %v for the power %d", s, half, moment, power)
		}
	}
}
