package dsl_test

import (
	"fmt"
	"math"
	"testing"

	. "github.com/ripple-hpc/ripple/dsl"
)

func total(terms ...Operand) Expr {
	sum := Const(terms[0])
	for _, term := range terms[1:] {
		sum = Add(sum, term)
	}
	return sum
}

// observedOrder returns how fast an error falls from one number of cells to another.
func observedOrder(coarse, fine int, errorAt func(cells int) float64) float64 {
	return math.Log(errorAt(coarse)/errorAt(fine)) / math.Log(float64(fine)/float64(coarse))
}

// planeWave is sin(x + 2y + 0.3) on a periodic square, with twice the nodes along y so that both axes resolve it alike.
type planeWave struct {
	g        *Grid
	sin, cos Expr
}

func newPlaneWave(rt *Runtime, cells, order int) planeWave {
	g := rt.NewGrid(Shape(cells, 2*cells), Extent(2*math.Pi), Periodic(), Order(order))
	phase := total(g.X(), Mul(2, g.Y()), 0.3)
	return planeWave{g, Sin(phase), Cos(phase)}
}

func (w planeWave) field(options ...FieldOption) *Field { return w.g.Field("u", options...).Set(w.sin) }

func (w planeWave) miss(got, want Expr, at ...FieldOption) float64 {
	difference := w.g.Field("difference", at...).Set(Sub(got, want))
	return difference.Norm() / math.Sqrt(float64(w.g.Size()))
}

func TestCentredDerivativesConverge(t *testing.T) {
	rt := onGo(t)
	for name, miss := range map[string]func(w planeWave) float64{
		"Dx":      func(w planeWave) float64 { return w.miss(Dx(w.field()), w.cos) },
		"Dy":      func(w planeWave) float64 { return w.miss(Dy(w.field()), Mul(2, w.cos)) },
		"Dxx":     func(w planeWave) float64 { return w.miss(Dxx(w.field()), Neg(w.sin)) },
		"Dyy":     func(w planeWave) float64 { return w.miss(Dyy(w.field()), Mul(-4, w.sin)) },
		"Laplace": func(w planeWave) float64 { return w.miss(Laplace(w.field()), Mul(-5, w.sin)) },
		"mixed":   func(w planeWave) float64 { return w.miss(Dx(Dy(w.field())), Mul(-2, w.sin)) },
		"nested":  func(w planeWave) float64 { return w.miss(Dx(Dxx(w.field())), Neg(w.cos)) },
		"formula": func(w planeWave) float64 { return w.miss(Dx(w.sin), w.cos) },
		"to half points": func(w planeWave) float64 {
			return w.miss(Dx(w.field()), w.cos, Staggered(0))
		},
		"from half points": func(w planeWave) float64 { return w.miss(Dy(w.field(Staggered(1))), Mul(2, w.cos)) },
		"mixed on half points": func(w planeWave) float64 {
			return w.miss(Dx(Dy(w.field())), Mul(-2, w.sin), Staggered())
		},
		"Dxx on half points": func(w planeWave) float64 { return w.miss(Dxx(w.field(Staggered(0))), Neg(w.sin)) },
		"Div(Grad)":          func(w planeWave) float64 { return w.miss(Div(Grad(w.field())), Mul(-5, w.sin)) },
		"Div(k*Grad)": func(w planeWave) float64 {
			k := Add(2, w.sin)
			return w.miss(Div(Mul(k, Grad(w.field()))), Mul(5, Sub(Mul(w.cos, w.cos), Mul(k, w.sin))))
		},
	} {
		for order := 2; order <= 16; order += 2 {
			// High orders reach rounding on few nodes, before their error quite follows its leading term.
			cells := []int{64, 48, 40, 28, 20, 16, 13, 12}[order/2-1]
			if name == "Div(k*Grad)" {
				cells *= 2
			}
			got := observedOrder(cells, cells+cells/4, func(n int) float64 { return miss(newPlaneWave(rt, n, order)) })
			near(t, fmt.Sprintf("the order of %s at Order(%d)", name, order), got, float64(order), 0.07*float64(order))
		}
	}
}

func TestOneSidedDerivativesConverge(t *testing.T) {
	rt := onGo(t)
	for _, side := range []Side{Forward, Backward} {
		for order := 1; order <= 16; order++ {
			cells := max(14, 64-4*order)
			for name, miss := range map[string]func(w planeWave) float64{
				"Dx":  func(w planeWave) float64 { return w.miss(Dx(w.field(), side, Order(order)), w.cos) },
				"Dyy": func(w planeWave) float64 { return w.miss(Dyy(w.field(), side, Order(order)), Mul(-4, w.sin)) },
			} {
				got := observedOrder(cells, cells+cells/4, func(n int) float64 { return miss(newPlaneWave(rt, n, 2)) })
				near(t, fmt.Sprintf("the order of %s, %v, Order(%d)", name, side, order), got, float64(order), 0.04*float64(order))
			}
		}
	}
}

func TestThirdAxisAndMeansConverge(t *testing.T) {
	rt := onGo(t)
	miss := func(of func(u *Field) Expr, want func(sin, cos Expr) Expr, stagger ...FieldOption) float64 {
		return observedOrder(16, 24, func(n int) float64 {
			g := rt.NewGrid(Shape(n, n, n), Extent(2*math.Pi), Periodic(), Order(6))
			phase := total(g.X(), g.Y(), g.Z())
			u := g.Field("u", stagger...).Set(Sin(phase))
			return g.Field("e").Set(Sub(of(u), want(Sin(phase), Cos(phase)))).Norm() / math.Sqrt(float64(g.Size()))
		})
	}
	near(t, "Dz", miss(func(u *Field) Expr { return Dz(u) }, func(_, cos Expr) Expr { return cos }), 6, 0.2)
	near(t, "Dzz", miss(func(u *Field) Expr { return Dzz(u, Order(4)) }, func(sin, _ Expr) Expr { return Neg(sin) }), 4, 0.2)
	near(t, "Dxyz", miss(func(u *Field) Expr { return Dx(Dy(Dz(u))) }, func(_, cos Expr) Expr { return Neg(cos) }), 6, 0.2)
	near(t, "a mean", miss(func(u *Field) Expr { return u }, func(sin, _ Expr) Expr { return sin }, Staggered()), 2, 0.1)
}

// heated is a manufactured solution of diffusion. None of its derivatives vanishes on a face.
type heated struct {
	dims, order int
	low, high   string // the conditions
	stagger     []int
	steady      bool   // in 1-D its conditions are then constant
	k           string // none, formula, field or staggered field
}

func (c heated) miss(rt *Runtime, cells int) float64 {
	g := rt.NewGrid(Shape([]int{cells + 1, cells + 1}[:c.dims]...), Order(c.order))
	phase, slopes := Add(Mul(2, g.X()), 0.4), []float64{2, 1}[:c.dims]
	if c.dims == 2 {
		phase = Add(phase, g.Y())
	}
	speed, squares := 3.0, []float64{4, 5}[c.dims-1]
	if c.steady {
		speed = 0
	}
	at := func(t Operand) Expr { return Add(phase, Mul(speed, t)) }
	sin, cos := Sin(at(g.T())), Cos(at(g.T()))
	var options []FieldOption
	if c.stagger != nil {
		options = append(options, Staggered(c.stagger...))
	}
	u := g.TimeField("u", options...)
	for face := range 2 * c.dims {
		if []string{c.low, c.high}[face%2] == "Dirichlet" {
			u.Dirichlet(sin, faceNumbered(face))
		} else {
			u.Neumann(Mul(slopes[face/2]*float64(face%2*2-1), cos), faceNumbered(face))
		}
	}
	u.Set(Sin(phase))
	diffusion, exact := Laplace(u), Mul(-squares, sin)
	if c.k != "none" {
		k := Add(1, Mul(0.5, g.X()))
		exact = Add(Mul(k, exact), cos)
		switch c.k {
		case "field":
			k = g.Field("k").Set(k)
		case "staggered field":
			between := g.Field("k", Staggered()).Set(k)
			if k = between; c.low == "Neumann" {
				between.Neumann(-0.5, XMin) // it has no node on this face, and a mirror would put it h/2 off
			}
		}
		diffusion = Div(Mul(k, Grad(u)))
	}
	const end = 0.05
	steps := cells * cells * c.dims / 2
	NewOperator(Eq(Dt(u), total(diffusion, Mul(speed, cos), Neg(exact))).For(u.Next())).Run(steps, end/float64(steps))
	return Abs(Sub(u, Sin(at(end)))).Max()
}

func TestBoundaryConditionsAreOfSecondOrder(t *testing.T) {
	rt := onGo(t)
	for _, c := range []heated{
		{dims: 1, steady: true}, {dims: 1}, {dims: 1, stagger: []int{0}}, {dims: 1, stagger: []int{0}, steady: true},
		{dims: 2}, {dims: 2, stagger: []int{0, 1}},
	} {
		for _, c.order = range [][]int{{2, 4, 8, 16}, {4}}[c.dims-1] {
			for _, c.k = range []string{"none", "formula", "field", "staggered field"} {
				for _, faces := range [][2]string{{"Dirichlet", "Neumann"}, {"Neumann", "Dirichlet"}} {
					c.low, c.high = faces[0], faces[1]
					cells := 32 / c.dims
					if got := observedOrder(cells, 3*cells/2, func(n int) float64 { return c.miss(rt, n) }); got < 1.75 {
						t.Errorf("%+v converges at order %.2f", c, got)
					}
				}
			}
		}
	}
}

func TestWaveWithDrivenFacesIsOfSecondOrder(t *testing.T) {
	onEachBackend(t, func(t *testing.T, rt *Runtime) {
		got := observedOrder(40, 80, func(cells int) float64 {
			g, dt := rt.NewGrid(Shape(cells+1), Order(4)), 0.5/float64(cells)
			at := func(t Operand) Expr { return Mul(3, Sub(g.X(), t)) }
			u := g.TimeField("u", TimeOrder(2)).Dirichlet(Sin(at(g.T())), XMin).Neumann(Mul(3, Cos(at(g.T()))), XMax)
			u.Now().Set(Sin(at(0)))
			u.Prev().Set(Sin(at(-dt)))
			NewOperator(Eq(Dtt(u), Laplace(u)).For(u.Next())).Run(2*cells, dt)
			return Abs(Sub(u, Sin(at(1)))).Max()
		})
		near(t, "the order", got, 2, 0.2)
	})
}

func TestInsulatedDiffusionConserves(t *testing.T) {
	rt := onGo(t)
	for order := 2; order <= 8; order += 2 {
		for _, stagger := range [][]FieldOption{nil, {Staggered()}} {
			g := rt.NewGrid(Shape(21), Order(order))
			k := g.Field("k").Set(Add(1, Noise(1)))
			u := g.TimeField("u", stagger...).Neumann(0.5, XMin).Neumann(0, XMax).Set(Noise(2))
			heat := func() float64 {
				if stagger != nil {
					return (u.Sum() - u.At(20)) * g.H(0)
				}
				return (u.Sum() - (u.At(0)+u.At(20))/2) * g.H(0)
			}
			before := heat()
			NewOperator(Eq(Dt(u), Div(Mul(k, Grad(u)))).For(u.Next())).Run(100, 1e-4)
			near(t, fmt.Sprintf("the gain at order %d, staggered %t", order, stagger != nil), heat()-before, 0.01*0.5*k.At(0), 1e-13)
		}
	}
}
