package solve

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// Rounding x alone leaves a residual of about atRounding times ε‖A‖‖x‖. One that
// iterations no longer reduce is put down to rounding if it is within nearRounding times that.
const (
	atRounding   = 0.05
	nearRounding = 2
	// A residual above blind, on the scale of the smallest rows, says little about the error.
	// Then x is believed only once a correction is below settled times x.
	blind   = 1e-2
	settled = 1e-3
	// weakestRow is the residual that the smallest rows may keep, on their own scale.
	weakestRow = 1e-4
	// ofChange is the share of its first residual that an implicit step may leave. A step can be far smaller than its field.
	ofChange = 1e-6
	// diverged is growth of the residual from which no method comes back.
	diverged = 1e12
	// trialIterations is what GMRES is given on an operator for which a cheaper method waits.
	trialIterations = 150
)

// attempt is one solve. A method never sees x: it finds a correction for the
// recomputed residual, and only that residual decides whether the solve is over.
type attempt struct {
	*level
	*engine.Solution
	solver *solver
	choice
	b, x     vector
	size     float64 // of b
	factor   float64 // by which b and x are magnified
	most     int     // iterations
	tried    []ir.Preconditioner
	stepping bool    // it is an implicit step, whose small changes must not be taken for rounding
	goal     float64 // for the residual, at most Tol
	contrast float64 // by which a residual may understate that of the smallest rows

	// For the method in hand. Its residual is scaled to start at 1, which keeps squares in range.
	unit   float64 // that residual's size, relative to b
	target float64
	best   float64
	bestAt int
	moved  float64 // the size of the last correction, relative to x, while the residual is blind
}

// begin measures the right side, and reports whether there is anything to solve.
func (a *attempt) begin() bool {
	longest := slices.Max(a.space.Grid.Shape[:])
	a.most = a.solver.system.Options.MaxIter
	if !a.solver.system.Options.Fixed {
		a.most = cmp.Or(a.most, max(10_000, 4*longest))
	}
	a.Method, a.Residual = a.solver.choices[0].String(), math.NaN()
	if given := a.solver.given; given != a.level {
		// Its diagonal carries the weight.
		given.update(set(a.b, of(a.b).with(weighted)), set(a.b, of(a.b).with(divided)))
	}
	if a.size = a.safeNorm(of(a.b)); math.IsNaN(a.size) || math.IsInf(a.size, 0) {
		fail("the right side is not finite; look for NaN in its fields, or a division by zero")
	}
	if a.factor = 1; a.size > 0 {
		a.factor = a.magnify()
	}
	if a.halved != [ir.Axes][2]bool{} {
		a.update(set(a.b, of(a.b).with(weighted)))
	}
	if a.size > 0 && a.solver.singular && a.solver.symmetric() {
		a.balance()
	}
	if a.size == 0 {
		a.update(set(a.x))
		a.Residual, a.History, a.Reason = 0, []float64{0}, "the right side is zero, and so is the solution"
	}
	return a.size > 0
}

// aim sets the residual to go on to, from that of the first guess. With no tolerance from the user it is below the
// default where that would leave the answer wrong.
func (a *attempt) aim() {
	o := a.solver.system.Options
	a.goal, a.contrast = a.Tol, 1
	if o.Tol != 0 || o.Fixed {
		return
	}
	// Whoever names a method for a matrix is likely to be comparing iterations.
	if a.matrix == nil || o.Method == 0 && o.Preconditioner == 0 {
		a.contrast = a.solver.contrast
		a.goal = min(a.goal, weakestRow/a.contrast)
	}
	if a.stepping {
		a.goal = min(a.goal, ofChange*a.Residual)
	}
}

// end removes the constant that a singular problem leaves open, and the factor.
func (a *attempt) end() {
	if a.solver.singular {
		a.update(set(a.x, of(a.x), of(0).times(-a.dot(of(a.x), of(0))/float64(a.box.Size()))))
	}
	if a.factor != 1 {
		a.update(set(a.x, of(a.x).times(1/a.factor)))
	}
}

// iterate runs one choice to the end. It fails, with the reason, unless the solve is done.
func (a *attempt) iterate(c choice) {
	a.choice, a.tried = c, append(a.tried, c.preconditioner)
	if (c.method == ir.CG || c.method == ir.FCG) && !a.solver.symmetric() {
		fail("%v needs a symmetric operator, and this one is not; use BiCGStab or GMRES", c.method)
	}
	r, correction := a.newVector(), a.newVector()
	defer a.recycle(r, correction)
	var trouble error
	scale := 0.0
	a.moved = math.Inf(1)
	for before := math.Inf(1); ; before = a.Residual {
		a.Residual = a.safeNorm(of(r).with(unweighted), set(r, of(a.b), opOf(a.x).times(-1))) / a.size
		a.History = append(a.History[:a.Iterations], a.Residual)
		if a.contrast == 0 {
			a.aim()
		}
		if a.isOver(before, trouble, of(correction).times(scale)) {
			return
		}
		if a.solver.inverse.apply == nil {
			a.solver.inverse = a.solver.precondition(c.preconditioner)
		}
		a.unit, a.best, a.bestAt = a.Residual, 1, a.Iterations
		// Below rounding, a method's own idea of the residual means nothing.
		if a.target = max(a.goal/a.unit, a.epsilon()); a.solver.system.Options.Fixed {
			a.target = a.epsilon()
		}
		scale = a.unit * a.size
		excess := 0.0
		if a.solver.singular && a.solver.symmetric() {
			// No correction can match a mean, and rounding soon gives the method's own residual a new one.
			excess, a.target = a.mean(r), max(a.target, 64*a.epsilon())
		}
		a.update(set(r, of(r).times(1/scale), of(0).with(weighted).times(-excess/scale)), set(correction))
		trouble = catch(func() { a.run(r, correction) })
		// A failure leaves the best values that are known. One that only ran out of iterations may be
		// well on its way with a larger residual, as CG often is, but not with one that is vastly larger.
		switch unfinished := a.Iterations >= a.most && !a.solver.system.Options.Fixed; {
		case trouble != nil && !(a.left(r, correction, scale) < 1):
		case trouble == nil && unfinished && !(a.left(r, correction, scale) < 1/math.Sqrt(a.epsilon())):
		default:
			a.update(set(a.x, of(a.x), of(correction).times(scale)))
		}
	}
}

// left returns the residual that a correction would leave, over scale.
func (a *attempt) left(r, correction vector, scale float64) float64 {
	a.update(set(r, of(a.b).times(1/scale), opOf(a.x).times(-1/scale)))
	return a.residual(r, set(r, of(r), opOf(correction).times(-1)))
}

// isOver judges the recomputed residual. It reports success, and fails if there is no way on.
func (a *attempt) isOver(before float64, trouble error, correction term) bool {
	o := a.solver.system.Options
	if math.IsNaN(a.Residual) || math.IsInf(a.Residual, 0) {
		if a.Iterations == 0 {
			fail("the first guess is not finite; Set the field to 0 first")
		}
		fail("the residual stopped being finite after %d iterations of %v; try GMRES, or another preconditioner", a.Iterations, a.choice)
	}
	// Going on to the goal must not fail a solve that has met its tolerance, unless its answer is in doubt.
	doubtful, stalled := a.Residual*a.contrast > blind, a.Residual > before/2
	spent := (stalled || trouble != nil || a.Iterations >= a.most) && !doubtful
	if (a.Residual <= a.goal || a.Residual <= a.Tol && spent) && !o.Fixed || a.Residual == 0 {
		a.Reason = "the residual is within the tolerance"
		return true
	}
	if a.pause.stop {
		fail("interrupted after %d iterations", a.Iterations)
	}
	extent := a.safeNorm(of(a.x))
	rounding := a.epsilon() * a.solver.norm * extent / a.size
	atFloor := a.Residual <= atRounding*rounding || stalled && a.Residual <= nearRounding*max(rounding, a.epsilon())
	switch {
	case o.Fixed && a.Iterations >= a.most:
		a.Reason = "it ran the iterations that were asked for"
	case o.Fixed && trouble == nil:
		return false
	case atFloor && correction.scale == 0 && (a.stepping || doubtful) && a.Iterations < a.most:
		return false
	case atFloor && doubtful && o.Tol == 0 && !o.Fixed && !a.hasSettled(a.safeNorm(correction)/extent, trouble):
		return false
	case atFloor && (o.Tol == 0 || o.Fixed):
		if a.Reason = "rounding allows no smaller residual"; a.Residual <= a.Tol {
			a.Reason = "the residual is within the tolerance"
		}
	case atFloor && stalled:
		a.solver.choices = a.solver.choices[:1]
		fail("the tolerance %.3g is unreachable: rounding allows a residual of about %.3g; leave Tol out, raise it, or use float64", a.Tol, a.Residual)
	case trouble != nil && !stalled && a.Iterations < a.most && (a.method == ir.BiCGStab || a.method == ir.CGS):
		return false // these break down by chance, and starting again cures it
	case trouble != nil:
		must(trouble)
	case a.Iterations >= a.most:
		fail("%v did not converge: after %d iterations the residual is %.3g, and the tolerance %.3g; raise MaxIter, or try %s",
			a.choice, a.Iterations, a.Residual, a.Tol, a.alternative())
	case stalled && a.Residual > 0.99*before:
		a.stagnate()
	default:
		return false
	}
	return true
}

// hasSettled takes the relative size of the last correction. It fails if corrections have stopped shrinking.
func (a *attempt) hasSettled(moved float64, trouble error) bool {
	before := a.moved
	// In float64 only an operator that is singular to rounding leaves as much as the right side.
	hopeless := !a.space.Grid.Single && a.Residual > 10*blind
	if a.moved = moved; moved <= settled && trouble == nil && !hopeless {
		return true
	}
	if hopeless || !(moved < before/2) || a.Iterations >= a.most {
		remedy := ""
		if a.space.Grid.Single {
			remedy = ", or leave out Float32"
		}
		fail("the operator is singular, or too near it for this precision: the residual stays at %.3g; "+
			"look for a coefficient that vanishes, or rows that depend on each other%s", a.Residual, remedy)
	}
	return false
}

func (a *attempt) alternative() string {
	switch {
	case a.space.Grid.Single && a.solver.contrast*a.epsilon() > 1e-3:
		return "leaving out Float32, since the coefficients differ so widely"
	case !slices.Contains(a.tried, ir.Multigrid) && a.solver.oneSign() && a.solver.asymmetry < nearlySymmetric:
		return "Multigrid"
	case !slices.Contains(a.tried, ir.ILU) && a.solver.oneSign():
		return "GMRES with ILU"
	}
	return "GMRES with a larger Restart"
}

func (a *attempt) stagnate() {
	advice := "try " + a.alternative()
	if a.solver.singular {
		advice = "the operator ignores a constant, so the right side may be incompatible; else " + advice
	}
	fail("%v stagnated at a residual of %.3g after %d iterations; %s", a.choice, a.History[len(a.History)-1], a.Iterations, advice)
}

// isTrial reports whether the choice in hand is only being tried before MINRES.
func (a *attempt) isTrial() bool {
	choices := a.solver.choices
	return a.method == ir.GMRES && len(choices) > 1 && choices[1].method == ir.MINRES
}

// divisor returns a number that a method must divide by.
func (a *attempt) divisor(x float64) float64 {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		fail("%v had a breakdown in iteration %d, dividing by %v; the operator may be singular, or try GMRES", a.choice, a.Iterations+1, x)
	}
	return x
}

// done counts an iteration that left a residual of some size, and reports whether the method should return.
func (a *attempt) done(size float64) bool {
	a.Iterations++
	a.underWay = true
	a.History = append(a.History, size*a.unit)
	if size < 0.99*a.best {
		a.best, a.bestAt = size, a.Iterations
	}
	if a.pause.due {
		a.pause.yield(&engine.Reply{Progress: &engine.Solution{Iterations: a.Iterations, Residual: size * a.unit, Tol: a.Tol, Method: a.Method}})
		a.pause.due, a.pause.since = false, time.Now()
	}
	// Without a coarse grid, news crosses one node in an iteration.
	patience := max(2000, 2*slices.Max(a.space.Grid.Shape[:]))
	if a.preconditioner == ir.Multigrid {
		patience = 200
	}
	switch fixed := a.solver.system.Options.Fixed; {
	case math.IsNaN(size) || size > diverged:
		fail("%v diverged: the residual is %.3g after %d iterations; try %s", a.choice, size*a.unit, a.Iterations, a.alternative())
	case !fixed && a.Iterations-a.bestAt > patience, a.isTrial() && a.Iterations > trialIterations:
		a.stagnate()
	}
	return size <= a.target || a.Iterations >= a.most || a.pause.stop
}
