package dsl

import (
	"fmt"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl/lower"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

const (
	maxRestart = 1000
	// keepSolverBelow is the size of field up to which a solver's set-up and vectors stay for the next Solve.
	keepSolverBelow = 8 << 20
)

// SolveOption is an option of [Solve] and [Equation.For].
type SolveOption interface{ applyToSolve(*ir.SolveOptions) }

// Method is an iterative method.
type Method int

// The methods.
const (
	CG       = Method(ir.CG)         // conjugate gradients, for a symmetric definite operator
	FCG      = Method(ir.FCG)        // flexible conjugate gradients
	CGS      = Method(ir.CGS)        // conjugate gradients squared
	BiCGStab = Method(ir.BiCGStab)   // stabilised biconjugate gradients
	GMRES    = Method(ir.GMRES)      // restarted, flexible GMRES, for any operator
	IR       = Method(ir.Refinement) // iterative refinement with the preconditioner
)

func (m Method) applyToSolve(o *ir.SolveOptions) {
	if m < CG || m > IR || o.Method != 0 && o.Method != ir.Method(m) {
		fail("a solve takes one method, of CG, FCG, CGS, BiCGStab, GMRES and IR; leave the others out")
	}
	o.Method = ir.Method(m)
}

func (m Method) String() string { return ir.Method(m).String() }

// Preconditioner is an approximate inverse that speeds a method up.
type Preconditioner int

// The preconditioners.
const (
	NoPrecond   = Preconditioner(ir.NoPrecond)   // none
	Jacobi      = Preconditioner(ir.Jacobi)      // the diagonal
	BlockJacobi = Preconditioner(ir.BlockJacobi) // blocks of 8 rows along the diagonal
	Chebyshev   = Preconditioner(ir.Chebyshev)   // a polynomial of degree 4 in the operator
	ILU         = Preconditioner(ir.ILU)         // ILU(0) of each rank's block; incomplete Cholesky if symmetric
	Multigrid   = Preconditioner(ir.Multigrid)   // geometric on grids, algebraic on matrices
)

func (p Preconditioner) applyToSolve(o *ir.SolveOptions) {
	if p < NoPrecond || p > Multigrid || o.Preconditioner != 0 && o.Preconditioner != ir.Preconditioner(p) {
		fail("a solve takes one preconditioner, of NoPrecond, Jacobi, BlockJacobi, Chebyshev, ILU and Multigrid; leave the others out")
	}
	o.Preconditioner = ir.Preconditioner(p)
}

func (p Preconditioner) String() string { return ir.Preconditioner(p).String() }

type solveOption func(*ir.SolveOptions)

func (o solveOption) applyToSolve(options *ir.SolveOptions) { o(options) }

// Tol sets the tolerance on ‖b - Ax‖/‖b‖. Without it a solve stops at 1e-8, or where rounding allows no better.
func Tol(t float64) SolveOption {
	if inside := t > 0 && t < 1; !inside {
		fail("a tolerance cannot be %v; it is relative to the right side, so use a value between 0 and 1", t)
	}
	return solveOption(func(o *ir.SolveOptions) { o.Tol = t })
}

// MaxIter sets the number of iterations after which a solve fails.
func MaxIter(n int) SolveOption {
	if n < 1 {
		fail("MaxIter cannot be %d; use 1 or more", n)
	}
	return solveOption(func(o *ir.SolveOptions) { o.MaxIter, o.Fixed = n, false })
}

// Iterations runs n iterations and accepts the result.
func Iterations(n int) SolveOption {
	if n < 0 {
		fail("Iterations cannot be %d; use 0 or more", n)
	}
	return solveOption(func(o *ir.SolveOptions) { o.MaxIter, o.Fixed = n, true })
}

// Restart sets how many vectors GMRES keeps. The default is 30.
func Restart(m int) SolveOption {
	if m < 1 || m > maxRestart {
		fail("Restart cannot be %d; use 1 to %d", m, maxRestart)
	}
	return solveOption(func(o *ir.SolveOptions) { o.Restart = m })
}

func solveOptions(options []SolveOption) (o ir.SolveOptions) {
	for _, option := range options {
		if option == nil {
			fail("a solve was given a nil option; leave it out")
		}
		option.applyToSolve(&o)
	}
	return o
}

// Solution says how a solve went. Residuals are ‖b - Ax‖/‖b‖.
type Solution struct {
	Iterations int
	Residual   float64   // recomputed from x
	History    []float64 // the first guess's residual, and that after each iteration
	Reason     string    // why it stopped
	Seconds    float64   // set-up and solve, less compilation
	Method     string    // with its preconditioner
	Tol        float64
}

func solutionOf(s *engine.Solution) Solution {
	return Solution{s.Iterations, s.Residual, s.History, s.Reason, s.Seconds, s.Method, s.Tol}
}

func (s Solution) String() string {
	return fmt.Sprintf("%s: residual %.3g after %d iterations, in %.3g s; %s", s.Method, s.Residual, s.Iterations, s.Seconds, s.Reason)
}

// keptSolver is a program that the engine has set a solver up for.
type keptSolver struct {
	text    string
	program *handle
	scratch []*handle
}

// Solve solves a linear equation for the field x, with x's boundary conditions,
// starting from x's values. With no options it picks a method and a
// preconditioner. If it misses the tolerance it fails, and x has the best values that it found.
func Solve(eq Equation, x *Field, options ...SolveOption) Solution {
	eq = eq.For(x, options...)
	eq.value = nil
	statement, g := eq.statement()
	timeless("Solve", statement.Value)
	started, name := time.Now(), "the solve for "+x.n.Brief()
	progress := Progress{Name: name}
	defer func() {
		progress.Elapsed, progress.Done = time.Since(started), true
		g.rt.progress(progress)
	}()
	result, compiling := x.solve(name, statement, func(s *engine.Solution) {
		progress.Step, progress.Residual, progress.Tol, progress.Elapsed = s.Iterations, s.Residual, s.Tol, time.Since(started)
		g.rt.progress(progress)
	})
	progress.Step, progress.Residual = result.Iterations, result.Residual
	if ctx := g.rt.context(); result.Failed && ctx.Err() != nil {
		panic(interrupted(ctx, fmt.Sprintf("interrupted after %d iterations of %s; it has the values so far, and Solve goes on from there", result.Iterations, name)))
	}
	if result.Seconds = time.Since(started).Seconds() - compiling; result.Failed {
		g.rt.failSolve(x.n.Brief(), result)
	}
	return solutionOf(result)
}

func (rt *Runtime) failSolve(unknown string, s *engine.Solution) {
	if rt.config.Failed != nil && len(s.History) > 1 {
		rt.config.Failed(solutionOf(s))
	}
	fail("the solve for %s failed: %s", unknown, s.Reason)
}

func (f *Field) solve(name string, statement lower.Statement, report func(*engine.Solution)) (result *engine.Solution, compiling float64) {
	s, g := f.state, f.state.grid
	defer g.rt.enter()()
	statements := []lower.Statement{statement}
	if len(f.writable("Solve")) == 2 {
		statements = append(statements, lower.Statement{Target: sym.At(s.sym, sym.Prev), Value: f.n, Box: statement.Box})
	}
	lowered := lower.Once(name, g.sym, statements...)
	run := &engine.Run{Space: g.space, Times: []float64{0}, Reports: true}
	kept := s.solver
	if s.solver = nil; kept == nil || kept.text != lowered.Program.String() || !g.rt.holds(kept.program) {
		kept.release(g.rt)
		kept = &keptSolver{lowered.Program.String(), g.rt.newProgram(), make([]*handle, len(lowered.Bindings))}
		run.Program = lowered.Program
	}
	defer func() {
		if result == nil || g.bytes() > keepSolverBelow {
			kept.release(g.rt)
		} else {
			s.solver = kept
		}
	}()
	run.ID, run.Slots = kept.program.id, g.bind(lowered, kept.scratch, false)
	run.Scalars, run.Matrices = scalarValues(lowered.Scalars, 0, 0), g.rt.matrices(lowered)
	reply := g.rt.call(&engine.Request{Run: run})
	for reply.Progress != nil {
		report(reply.Progress)
		answer := engine.GoOn
		if g.rt.context().Err() != nil {
			answer = engine.Stop
		}
		reply = g.rt.call(&engine.Request{Resume: answer})
	}
	return reply.Ran.Solution, reply.Ran.CompileSeconds
}

func (k *keptSolver) release(rt *Runtime) {
	if k != nil {
		if rt.holds(k.program) {
			rt.drop(k.program.id)
		}
		rt.release(k.scratch...)
	}
}
