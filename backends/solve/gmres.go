package solve

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// cycle is one restart's worth of flexible GMRES.
type cycle struct {
	basis, directions []vector // orthonormal, and those preconditioned
	columns           [][]float64
	rotations         [][2]float64
	projected         []float64 // the right side, rotated
}

// minimalResidual is Saad's flexible GMRES, restarted. It keeps the preconditioned vectors, so the preconditioner may vary.
func (a *attempt) minimalResidual(r, x vector, work func() vector) {
	var basis, kept []vector
	nth := func(list *[]vector, n int) vector {
		for len(*list) <= n {
			*list = append(*list, work())
		}
		return (*list)[n]
	}
	// The method minimises the weighted residual, which may be several times smaller than the user's.
	weighted := a.norm(of(r))
	ratio := a.residual(r) / weighted
	for {
		c := cycle{basis: []vector{nth(&basis, 0)}, projected: []float64{weighted}}
		a.update(set(c.basis[0], of(r).times(1/weighted)))
		over := false
		for j := 0; j < min(a.restart, a.box.Size()) && !over; j++ {
			c.directions = append(c.directions, a.preconditioned(c.basis[j], func() vector { return nth(&kept, j) }))
			next := nth(&basis, j+1)
			column := a.orthogonalise(next, c.directions[j], c.basis)
			exact := column[j+1] == 0
			c.basis = append(c.basis, next)
			c.rotate(column)
			a.divisor(column[j])
			over = a.done(ratio*math.Abs(c.projected[j+1])) || exact
		}
		steps := c.solve()
		a.combine(x, c.directions, steps)
		if over {
			return
		}
		change := c.basis[len(c.directions)]
		a.update(set(change))
		a.combine(change, c.directions, steps)
		before := weighted
		if weighted = a.norm(of(r), set(r, of(r), opOf(change).times(-1))); weighted > 0.999*before && !a.solver.system.Options.Fixed {
			a.stagnate()
		}
	}
}

// orthogonalise makes next the part of A z that is new to the basis, with length 1, and returns its column.
// Classical Gram-Schmidt needs one reduction for all its dot products. Where it loses digits it is done twice.
func (a *attempt) orthogonalise(next, z vector, basis []vector) []float64 {
	// Scaled, so that the squares stay within float32's range.
	scale := 1.0
	if a.preconditioner == ir.NoPrecond {
		scale = a.solver.norm
	}
	a.update(set(next, opOf(z).times(1/scale)))
	column := make([]float64, len(basis)+1)
	pairs := []term{of(next), of(next)}
	for _, v := range basis {
		pairs = append(pairs, of(v), of(next))
	}
	for range 2 {
		dots := a.dots(pairs...)
		for i := range basis {
			column[i], dots[i+1] = column[i]+scale*dots[i+1], -dots[i+1]
		}
		a.combine(next, basis, dots[1:])
		left := a.norm(of(next))
		if column[len(basis)] = scale * left; left > 0.1*math.Sqrt(dots[0]) {
			break
		}
	}
	if left := column[len(basis)]; left > 0 {
		a.update(set(next, of(next).times(scale/left)))
	}
	return column
}

// combine adds multiples of some vectors, a few in each pass.
func (a *attempt) combine(to vector, vectors []vector, scales []float64) {
	const together = 4
	for first := 0; first < len(vectors); first += together {
		terms := []term{of(to)}
		for i := first; i < min(first+together, len(vectors)); i++ {
			terms = append(terms, of(vectors[i]).times(scales[i]))
		}
		a.update(set(to, terms...))
	}
}

// rotate takes in a column of the Hessenberg matrix, and keeps that triangular by Givens rotations.
func (c *cycle) rotate(column []float64) {
	turn := func(values []float64, r [2]float64) {
		values[0], values[1] = r[0]*values[0]+r[1]*values[1], r[0]*values[1]-r[1]*values[0]
	}
	for i, r := range c.rotations {
		turn(column[i:], r)
	}
	j := len(c.columns)
	length := math.Hypot(column[j], column[j+1])
	r := [2]float64{column[j] / length, column[j+1] / length}
	c.columns, c.rotations, c.projected = append(c.columns, column), append(c.rotations, r), append(c.projected, 0)
	turn(column[j:], r)
	turn(c.projected[j:], r)
}

// solve returns the multiples of the directions that leave the least residual.
func (c *cycle) solve() []float64 {
	y := slices.Clone(c.projected[:len(c.columns)])
	for j, column := range slices.Backward(c.columns) {
		y[j] /= column[j]
		for i := range j {
			y[i] -= y[j] * column[i]
		}
	}
	return y
}
