package dsl_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/dsl/sym"
)

const (
	scenarioSteps = 7
	scenarioDt    = 0.125
)

// scenario is a random operator, built at once in the language and in the model.
type scenario struct {
	*rand.Rand
	*modelGrid
	grid       *Grid
	single     bool
	fields     []pair
	statements []Statement
	actions    []func()
	traces     []*Traces
	frames     []*Frames
	recorded   [][]float64 // by the model: the traces' values, then the frames'
	kept       [][]float64
}

type pair struct {
	*modelField
	field *Field
}

func (p pair) level(n int) Expr {
	switch n {
	case -1:
		return p.field.Prev()
	case 1:
		return p.field.Next()
	}
	return p.field
}

type twin struct {
	expr  Expr
	value value
}

// newScenario makes grids with up to longest nodes on an axis.
func newScenario(rt *Runtime, seed uint64, longest int) *scenario {
	s := &scenario{Rand: rand.New(rand.NewPCG(seed, 1))}
	s.makeGrid(rt, longest)
	for range 1 + s.IntN(3) {
		s.makeField()
	}
	for range 1 + s.IntN(4) {
		s.makeAssignment()
		if s.IntN(3) == 0 {
			s.makeInjection()
		}
		if s.IntN(3) == 0 {
			s.makeRecords()
		}
	}
	// A field follows the clock only if the operator has it.
	for _, f := range s.fields {
		s.statements = append(s.statements, s.grid.Points().Record(f.field))
	}
	return s
}

func (s *scenario) String() string {
	text := fmt.Sprintln(s.grid, "periodic", s.periodic)
	for _, f := range s.fields {
		text += fmt.Sprintln(f.field, "time order", f.timeOrder, "stagger", f.stagger, "conditions", f.conditions)
	}
	return text + NewOperator(s.statements...).String()
}

func pick[T any](s *scenario, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *scenario) makeGrid(rt *Runtime, longest int) {
	s.modelGrid = &modelGrid{dims: pick(s, 1, 2, 2, 3, 3), shape: index{1, 1, 1}, order: pick(s, 2, 2, 4, 4, 6, 8), dt: scenarioDt}
	var periodic []int
	for a := range s.dims {
		s.shape[a], s.h[a] = 1+s.IntN(longest/s.dims), 1+s.Float64()
		if s.IntN(6) == 0 {
			s.shape[a] = 1 + s.IntN(4)
		} else if a == s.dims-1 {
			s.shape[a] = 1 + s.IntN(longest)
		}
		if s.periodic[a] = s.IntN(5) == 0; s.periodic[a] {
			periodic = append(periodic, a)
		}
	}
	options := []GridOption{Shape(s.shape[:s.dims]...), Spacing(s.h[:s.dims]...), Order(s.order)}
	if periodic != nil {
		options = append(options, Periodic(periodic...))
	}
	if s.single = s.IntN(3) == 0; s.single {
		options = append(options, Float32)
	}
	s.grid = rt.NewGrid(options...)
}

func (s *scenario) axis(a int) Expr { return []func() Expr{s.grid.X, s.grid.Y, s.grid.Z}[a]() }

func (s *scenario) makeField() {
	m := &modelField{modelGrid: s.modelGrid, timeOrder: pick(s, 0, 1, 1, 2, 2)}
	var options []FieldOption
	for a := range s.dims {
		if s.IntN(4) == 0 {
			m.stagger[a], options = 1, append(options, Staggered(a))
		}
	}
	create := s.grid.Field
	if m.timeOrder > 0 {
		create, options = s.grid.TimeField, append(options, TimeOrder(m.timeOrder))
	}
	data := make([]float64, s.size())
	for i := range data {
		data[i] = float64(s.Float32() - 0.5)
	}
	f := create(fmt.Sprint("f", len(s.fields)), options...).SetData(data)
	m.levels = map[int][]float64{-1: slices.Clone(data), 0: data}
	conditioned := s.IntN(2) == 0
	for _, face := range s.Perm(2 * s.dims) {
		a := face / 2
		if !conditioned || s.periodic[a] || s.shape[a] < 2 || s.IntN(4) == 0 {
			continue
		}
		along, base, rate := s.IntN(s.dims), s.Float64(), pick(s, 0, 0.5)
		given := Add(base, Mul(0.01, s.axis(along)))
		if rate != 0 {
			given = Add(given, Mul(rate, s.grid.T()))
		}
		c := modelCondition{a, face % 2, s.IntN(2) == 0, func(p index, t float64) float64 { return base + 0.01*s.coordinate(along, p) + rate*t }}
		if m.conditions = append(m.conditions, c); c.neumann {
			f.Neumann(given, faceNumbered(face))
		} else {
			f.Dirichlet(given, faceNumbered(face))
		}
		m.hold(0)
		m.hold(-1)
	}
	s.fields = append(s.fields, pair{m, f})
}

func (s *scenario) anyLevel() (pair, int) {
	f := pick(s, s.fields...)
	// Before a field's first write its Next shares storage with Now, and so its ghosts.
	return f, pick(s, [][]int{{0}, {0, 0, int(boolToFloat(f.advanced))}, {-1, 0, 0, int(boolToFloat(f.advanced))}}[f.timeOrder]...)
}

func faceNumbered(i int) Face { return []Face{XMin, XMax, YMin, YMax, ZMin, ZMax}[i] }

func boolToFloat(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (s *scenario) derivative(of twin, home pair) twin {
	a, stencil := s.IntN(s.dims), sym.Stencil{Degree: pick(s, 1, 1, 2), Order: s.order}
	var options []DerivativeOption
	if s.IntN(3) == 0 {
		side := pick(s, Forward, Backward)
		stencil.Side, stencil.Order = map[Side]sym.Side{Forward: sym.Forward, Backward: sym.Backward}[side], 1+s.IntN(2)
		options = []DerivativeOption{side, Order(stencil.Order)}
	}
	differentiate := [][]func(Operand, ...DerivativeOption) Expr{{Dx, Dy, Dz}, {Dxx, Dyy, Dzz}}[stencil.Degree-1][a]
	return twin{differentiate(of.expr, options...), s.difference(of.value, home.modelField, a, stencil)}
}

func (s *scenario) leaf() twin {
	f, level := s.anyLevel()
	plain := twin{f.level(level), f.at(level)}
	switch s.IntN(9) {
	case 0:
		a := s.IntN(s.dims)
		return twin{Cos(Add(s.axis(a), s.grid.T())), func(p index) float64 { return math.Cos(s.coordinate(a, p) + s.t) }}
	case 1:
		var offset index
		for a := range s.dims {
			offset[a] = s.IntN(7) - 3
		}
		return twin{Shift(plain.expr, offset[:s.dims]...), func(p index) float64 {
			return plain.value(index{p[0] + 2*offset[0], p[1] + 2*offset[1], p[2] + 2*offset[2]})
		}}
	case 2, 3, 4:
		return s.derivative(plain, f)
	case 5:
		inner := s.derivative(plain, f)
		return s.derivative(twin{Sin(inner.expr), func(p index) float64 { return math.Sin(inner.value(p)) }}, f)
	case 6:
		k, kLevel := s.anyLevel()
		return twin{Div(Mul(k.level(kLevel), Grad(plain.expr))), f.diffusion(k.modelField, k.at(kLevel), level)}
	}
	return plain
}

func (s *scenario) expression(depth int) twin {
	if depth == 0 {
		return s.leaf()
	}
	a, b, w := s.expression(depth-1), s.expression(s.IntN(depth)), s.Float64()
	switch s.IntN(7) {
	case 0:
		return twin{Mul(a.expr, b.expr), func(p index) float64 { return a.value(p) * b.value(p) }}
	case 1:
		return twin{Max(a.expr, Neg(Abs(b.expr))), func(p index) float64 { return max(a.value(p), -math.Abs(b.value(p))) }}
	case 2:
		return twin{Quo(a.expr, Sqrt(Add(1, Pow(b.expr, 2)))), func(p index) float64 { return a.value(p) / math.Hypot(1, b.value(p)) }}
	case 3:
		axis := s.IntN(s.dims)
		edge := w * float64(s.shape[axis])
		return twin{Where(And(Less(s.axis(axis), edge), Not(0)), a.expr, b.expr), func(p index) float64 {
			if s.coordinate(axis, p) < edge {
				return a.value(p)
			}
			return b.value(p)
		}}
	}
	return twin{Sub(a.expr, Mul(Param("w", w), b.expr)), func(p index) float64 { return a.value(p) - w*b.value(p) }}
}

func (s *scenario) target() (pair, int) {
	f := pick(s, s.fields...)
	if f.timeOrder == 0 || s.IntN(8) == 0 {
		return f, 0
	}
	f.advanced = true
	return f, 1
}

func (s *scenario) makeAssignment() {
	e := s.expression(s.IntN(3))
	f, level := s.target()
	// A small slope and a bound keep rounding errors from growing.
	eq := Eq(f.level(level), Add(Mul(0.9, f.field), Quo(Mul(0.05, e.expr), Add(1, Abs(e.expr)))))
	lo, hi := index{}, s.shape
	if kind := s.IntN(4); kind < 2 {
		for a := range s.dims {
			if kind == 0 {
				lo[a] = s.IntN(s.shape[a]/2 + 1)
				hi[a] = lo[a] + s.IntN(s.shape[a]-lo[a]+1)
			} else if !s.periodic[a] {
				lo[a], hi[a] = 1, s.shape[a]-1
			}
		}
		region := s.grid.Interior()
		if kind == 0 {
			region = s.grid.Box(lo[:s.dims], hi[:s.dims])
		}
		eq = eq.On(region)
	}
	now := f.at(0)
	s.statements = append(s.statements, eq)
	s.actions = append(s.actions, func() {
		f.assign(level, lo, hi, func(p index) float64 {
			x := e.value(p)
			return 0.9*now(p) + 0.05*x/(1+math.Abs(x))
		})
	})
}

func (s *scenario) points() [][]float64 {
	points := make([][]float64, 1+s.IntN(6))
	for i := range points {
		for a := range s.dims {
			last := float64(s.shape[a]-1) + boolToFloat(s.periodic[a])
			points[i] = append(points[i], s.h[a]*pick(s, 0, last, s.Float64()*last, s.Float64()*last, math.Floor(s.Float64()*last)))
		}
	}
	return points
}

func (s *scenario) makeInjection() {
	points, e := s.points(), s.leaf()
	f, level := s.target()
	rows := make([][]float64, scenarioSteps)
	for i := range rows {
		for range points {
			rows[i] = append(rows[i], s.Float64()/50)
		}
	}
	s.statements = append(s.statements, s.grid.Points(points...).Inject(f.level(level), Mul(Series(rows), Tanh(e.expr))))
	s.actions = append(s.actions, func() {
		f.inject(level, points, func(p index, point int) float64 { return rows[s.step][point] * math.Tanh(e.value(p)) })
	})
}

func (s *scenario) makeRecords() {
	f, level := s.anyLevel()
	points, every, n := s.points(), 1+s.IntN(4), len(s.traces)
	s.traces, s.frames = append(s.traces, s.grid.Points(points...).Record(f.level(level))), append(s.frames, Snapshots(f.level(level), every))
	s.recorded, s.kept = append(s.recorded, nil), append(s.kept, nil)
	s.statements = append(s.statements, s.traces[n], s.frames[n])
	s.actions = append(s.actions, func() {
		for _, point := range points {
			total := 0.0
			f.around(point, true, func(i index, weight float64) { total += weight * f.read(level, i) })
			s.recorded[n] = append(s.recorded[n], total)
		}
		if s.step%every == 0 {
			f.each(func(i index) { s.kept[n] = append(s.kept[n], f.read(level, i)) })
		}
	})
}

// run takes the steps in parts, and returns all that can be seen afterwards.
func (s *scenario) run(parts ...int) (results [][]float64) {
	op := NewOperator(s.statements...)
	for _, steps := range parts {
		op.Run(steps, scenarioDt)
	}
	for _, f := range s.fields {
		if results = append(results, f.field.Data()); f.timeOrder == 2 {
			results = append(results, f.field.Prev().Data())
		}
	}
	for i, traces := range s.traces {
		var kept []float64
		for k := range s.frames[i].Len() {
			kept = append(kept, s.frames[i].Frame(k).Data()...)
		}
		results = append(results, traces.Data(), kept)
	}
	return results
}

// runModel returns what run should.
func (s *scenario) runModel() (results [][]float64) {
	for s.step = range scenarioSteps {
		s.t = float64(s.step) * scenarioDt
		for _, f := range s.fields {
			f.beginStep()
		}
		for _, action := range s.actions {
			action()
		}
		for _, f := range s.fields {
			f.endStep()
		}
	}
	for _, f := range s.fields {
		if results = append(results, f.levels[0]); f.timeOrder == 2 {
			results = append(results, f.levels[-1])
		}
	}
	for i := range s.traces {
		results = append(results, s.recorded[i], s.kept[i])
	}
	return results
}
