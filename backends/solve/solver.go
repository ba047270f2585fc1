package solve

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

const (
	defaultTol     = 1e-8
	defaultRestart = 30
	// An operator whose rows' other entries sum to less than this share of the diagonal needs no more than Jacobi.
	dominant = 0.85
	// Multigrid's smoother copes with an unsymmetric part up to about this share of the operator.
	nearlySymmetric = 0.1
)

// solver solves one system, again and again. What it has set up lasts while the coefficients do.
type solver struct {
	*Engine
	system *ir.System
	right  formula
	given  *level
	fine   *level    // what is solved: the given one, unless its rows have had to be scaled
	state  []float64 // of the coefficients, when they were last looked at

	bounds
	asymmetry float64
	contrast  float64
	singular  bool // a constant can be added to any solution
	choices   []choice
	inverse   preconditioner // of the first choice, once it is made
}

type choice struct {
	method         ir.Method
	preconditioner ir.Preconditioner
	restart        int
}

func (c choice) String() string {
	if c.preconditioner == ir.NoPrecond {
		return c.method.String()
	}
	return fmt.Sprint(c.method, " + ", c.preconditioner)
}

func (s *solver) release() {
	s.dropInverse()
	if s.given != nil {
		s.fine.release()
		s.given.release()
	}
}

func (s *solver) dropInverse() {
	if s.inverse.release != nil {
		s.inverse.release()
	}
	s.inverse = preconditioner{}
}

// solve improves x. It overwrites b.
func (s *solver) solve(r *engine.Run, scalars []float64, b, x vector) *engine.Solution {
	start, compiled := time.Now(), s.compiling
	o := s.system.Options
	solution := &engine.Solution{Tol: cmp.Or(o.Tol, defaultTol)}
	// Even a failure must let the program go on, since that puts the guess back in its field.
	if err := catch(func() { s.solveInto(solution, r, scalars, b, x) }); err != nil {
		solution.Failed, solution.Reason = true, err.Error()
	}
	if solution.Failed {
		// Its vectors may hold values that are not finite.
		s.release()
		s.given, s.fine, s.state = nil, nil, nil
	}
	solution.Seconds = time.Since(start).Seconds() - (s.compiling - compiled)
	return solution
}

func (s *solver) solveInto(solution *engine.Solution, r *engine.Run, scalars []float64, b, x vector) {
	if s.system.Box.Empty() {
		solution.History, solution.Reason = []float64{0}, "the conditions decide every node"
		return
	}
	s.bind(r, scalars)
	run := &attempt{level: s.fine, solver: s, Solution: solution, b: b, x: x, stepping: !r.Reports}
	defer func() { s.underWay = false }()
	if !run.begin() {
		return
	}
	for {
		c := s.choices[0]
		solution.Method = c.String()
		err := catch(func() { run.iterate(c) })
		if err == nil || len(s.choices) == 1 || s.pause.stop || solution.Iterations >= run.most {
			run.end()
			must(err)
			return
		}
		s.choices = s.choices[1:]
		s.dropInverse()
	}
}

// bind gives the operator its buffers and scalars, and looks at it afresh if they have changed.
func (s *solver) bind(r *engine.Run, scalars []float64) {
	if s.given == nil {
		s.given = s.newLevel(r.Space, s.system.Box)
		s.given.stencil, s.given.halved, s.fine = s.system.Exact, s.system.Halved, s.given
	}
	l := s.given
	l.scalars, l.inputs = scalars, l.inputs[:0]
	for _, bound := range r.Slots {
		l.inputs = append(l.inputs, bound.Buffer)
	}
	s.fine.scalars, s.fine.inputs = l.scalars, l.inputs
	state := []float64{0}
	for _, in := range l.stencil.Code {
		switch in.Op {
		case ir.Load:
			state = append(state, float64(s.Stamp(l.inputs[in.Ref])))
		case ir.Scalar:
			state = append(state, scalars[in.Ref])
		}
	}
	for _, id := range r.Matrices {
		state = append(state, float64(id))
	}
	if slices.Equal(state, s.state) {
		return
	}
	if s.dropInverse(); s.fine != l {
		s.fine.release()
		s.fine = l
	}
	if slices.ContainsFunc(l.stencil.Terms, func(t ir.Term) bool { return t.Matrix != ir.NoMatrix }) {
		l.useMatrix(s.assemble(r.Matrices))
	}
	if s.examine(); s.lopsided() {
		s.fine = s.newLevel(r.Space, s.system.Box)
		s.fine.stencil, s.fine.halved, s.fine.scalars, s.fine.inputs = overDiagonal(l.stencil), l.halved, l.scalars, l.inputs
		s.examine()
	}
	s.choose(!r.Reports)
	s.state = state
}

// assemble sums an operator that has matrices in it into one.
func (s *solver) assemble(ids []engine.ID) *matrix {
	l := s.fine
	var terms []*sparse.CSR
	var scales, neighbours []sparse.Tap
	var last *matrix
	for i, tap := range l.taps() {
		if n := l.stencil.Terms[i].Matrix; n == ir.NoMatrix {
			neighbours = append(neighbours, tap)
		} else {
			last = s.matrices[ids[n]]
			terms, scales = append(terms, last.CSR), append(scales, tap)
		}
	}
	if neighbours != nil {
		terms = append(terms, sparse.FromStencil(l.space.Grid, l.own(), l.box, neighbours, s.Threads()))
		scales = append(scales, sparse.Tap{Values: []float64{1}})
	}
	sum := sparse.Sum(terms, scales, s.Threads())
	// Ranks must agree on whether the matrix's own plan serves, since making one takes them all.
	if s.fold(ir.Max, ir.Truth(sum != last.CSR))[0] == 0 {
		return last
	}
	return &matrix{Engine: s.Engine, CSR: sum, rowOwners: last.rowOwners, columnOwners: last.columnOwners}
}

// examine measures the operator: its size, how far it is from symmetric, and whether it ignores a constant.
func (s *solver) examine() {
	l := s.fine
	s.bounds = l.bounds()
	if math.IsNaN(s.norm) || math.IsInf(s.norm, 0) {
		fail("the equation has a coefficient that is not finite; look for a division by zero")
	}
	if s.norm == 0 {
		fail("the unknown cancels out of the equation; check its coefficients")
	}
	s.contrast = s.findContrast()
	u, v := l.newVector(), l.newVector()
	defer l.recycle(u, v)
	l.update(set(u, of(0)))
	// Scaled, so that the squares stay within float32's range.
	size := 1 / s.norm
	constant := l.dot(opOf(u).times(size), opOf(u).times(size))
	noise := 2 * l.epsilon()
	if l.stencil.HasSum {
		noise = 0x1p-49
	}
	s.singular = math.Sqrt(constant/float64(l.box.Size())) < noise
	l.update(set(u, term{1, 0, random}), set(v, term{1 << 40, 0, random}))
	d := l.dots(of(u), opOf(v).times(size), opOf(v).times(size), opOf(v).times(size), of(v), opOf(u).times(size))
	// For noise, the difference is about the size of the unsymmetric part, on this scale.
	s.asymmetry = math.Abs(d[0]-d[2]) / math.Sqrt(d[1]/3)
}

func (s *solver) symmetric() bool { return !(s.asymmetry > max(1e-11, 100*s.fine.epsilon())) }

// choose lists what to try. If the user chose nothing, sturdier choices follow the fitting one.
func (s *solver) choose(stepping bool) {
	o := s.system.Options
	fitting := choice{ir.GMRES, ir.ILU, cmp.Or(o.Restart, defaultRestart)}
	switch {
	case !s.oneSign():
		fitting.preconditioner, fitting.restart = ir.NoPrecond, cmp.Or(o.Restart, 5*defaultRestart)
	case stepping && s.isBand():
		// ILU is exact. An iteration's error would swamp the tiny values ahead of a front, which a reaction makes grow.
	case s.radius-1 < dominant:
		fitting.preconditioner = ir.Jacobi
	case s.asymmetry < nearlySymmetric:
		fitting.preconditioner = ir.Multigrid
	}
	if s.symmetric() && s.oneSign() && o.Restart == 0 {
		fitting.method = ir.CG
	}
	s.choices = []choice{{cmp.Or(o.Method, fitting.method), cmp.Or(o.Preconditioner, fitting.preconditioner), fitting.restart}}
	if o.Method != 0 || o.Fixed {
		return
	}
	for _, p := range []ir.Preconditioner{fitting.preconditioner, ir.ILU, ir.NoPrecond} {
		if c := (choice{ir.GMRES, cmp.Or(o.Preconditioner, p), cmp.Or(o.Restart, 5*defaultRestart)}); !slices.Contains(s.choices, c) {
			s.choices = append(s.choices, c)
		}
	}
	if s.symmetric() && o.Preconditioner == 0 && o.Restart == 0 {
		// If CG fails, the operator is indefinite. Multigrid may cope if it is only just so; else restarts would stall.
		place := map[ir.Preconditioner]int{ir.NoPrecond: 0, ir.Jacobi: 1, ir.ILU: 2, ir.Multigrid: 2}[fitting.preconditioner]
		s.choices = slices.Insert(s.choices, place, choice{ir.MINRES, ir.NoPrecond, 0})
	}
}

// isBand reports whether the operator is a stencil along one axis with two ends, all in this process's memory.
func (s *solver) isBand() bool {
	l := s.fine
	// In float32 the entries keep the term in dt only if it is not too small a part of the diagonal.
	precise := !l.space.Grid.Single || s.radius < 1.999
	return precise && l.matrix == nil && !s.singular && s.Comm().Size() == 1 && !s.HasDevice() &&
		l.box.Size() == l.box.Len(ir.Last) && !l.space.Grid.Periodic[ir.Last]
}

func fail(format string, args ...any) { must(fmt.Errorf(format, args...)) }
