package solve

import "math"

// safeExponent returns the power of 2 within which, either way, a norm's squares are well inside the precision's range.
func (l *level) safeExponent() int {
	if l.space.Grid.Single {
		return 45
	}
	return 400
}

// leastNormal returns the size below which compiled kernels take a number for zero.
func (l *level) leastNormal() float64 {
	if l.space.Grid.Single {
		return 0x1p-126
	}
	return 0x1p-1022
}

// safeNorm is norm for a vector whose squares may leave that range.
func (a *attempt) safeNorm(t term, first ...assignment) float64 {
	safe := math.Ldexp(1, a.safeExponent())
	switch size, shift := a.norm(t, first...), safe*safe; {
	case size > safe:
		return a.norm(t.times(1/shift)) * shift
	case size < 1/safe:
		return a.norm(t.times(shift)) / shift
	default:
		return size
	}
}

// magnify multiplies a tiny problem by a power of 2, which is exact, and returns that. Otherwise its residual
// would underflow before it met the tolerance, as that of any field which decays does in the end.
func (a *attempt) magnify() float64 {
	safe := a.safeExponent()
	ofB, ofA := math.Ilogb(a.size), math.Ilogb(a.solver.norm)
	if min(ofB, ofB-ofA) > -safe {
		return 1
	}
	// The sizes of b and x then lie either side of 1.
	factor := math.Ldexp(1, min(max(0, ofA/2-ofB), 2*safe))
	guess := set(a.x, of(a.x).times(factor))
	if extent := a.safeNorm(of(a.x)); extent*factor > math.Ldexp(1, 2*safe) && !math.IsInf(extent, 0) {
		guess = set(a.x) // zero is a far better one
	}
	a.update(set(a.b, of(a.b).times(factor)), guess)
	a.size *= factor
	return factor
}
