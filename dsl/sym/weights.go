package sym

import "math/big"

// Side says where a difference takes its points from.
type Side int

// The sides.
const (
	Centred Side = iota
	Forward
	Backward
)

// Stencil is a finite difference along one axis.
type Stencil struct {
	Degree int // 1 or 2
	Order  int // of accuracy
	Side   Side
}

// Tap is one point of a difference, for unit spacing.
type Tap struct {
	Offset int // in half cells
	Weight *big.Rat
}

// Taps returns the points whose weight is not zero. With half set they lie
// half a cell off the position of the result.
func (s Stencil) Taps(half bool) []Tap {
	count := s.Order + s.Degree
	// Symmetry gains a centred difference one order, and fixes the parity of its count.
	if s.Side == Centred && (count%2 == 0) != half {
		count--
	}
	first := 1 - count
	overhang := 0
	if half {
		overhang = 1
	}
	switch s.Side {
	case Forward:
		first = -overhang
	case Backward:
		first = overhang - 2*(count-1)
	case Centred:
	}
	var taps []Tap
	for i := range count {
		if w := lagrangeWeight(s.Degree, first, count, i); w.Sign() != 0 {
			taps = append(taps, Tap{first + 2*i, w})
		}
	}
	return taps
}

// lagrangeWeight differentiates, at zero, the polynomial that is 1 at point i
// and 0 at the others. The points are first, first+2, ... in half cells.
func lagrangeWeight(degree, first, count, i int) *big.Rat {
	// Only the product's coefficients up to x² matter.
	c := [3]*big.Int{big.NewInt(1), new(big.Int), new(big.Int)}
	scale := big.NewInt(1)
	for j := range count {
		if j == i {
			continue
		}
		root := big.NewInt(int64(-first - 2*j))
		c[2].Add(c[2].Mul(c[2], root), c[1])
		c[1].Add(c[1].Mul(c[1], root), c[0])
		c[0].Mul(c[0], root)
		scale.Mul(scale, big.NewInt(int64(2*(i-j))))
	}
	// degree! for the derivative, and 2^degree for whole cells.
	factor := big.NewInt(int64(degree << degree))
	return new(big.Rat).SetFrac(factor.Mul(factor, c[degree]), scale)
}
