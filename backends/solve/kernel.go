package solve

import (
	"math"
	"slices"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// Work is in instructions. A kernel is compiled at once if one launch is this much. Any other starts in pure Go, and
// its compiler in the background. It changes over after a fixed amount of work, so that no rounding depends on a clock.
const (
	compileAtOnce = 1_000_000
	prepareLater  = 20_000_000
	compileLater  = 300_000_000
)

// routine is a program whose first slots are vectors that each call names.
type routine struct {
	program  *ir.Program
	inputs   []int // the level's, for the other slots
	id       engine.ID
	work     int
	key      workKey
	compiled bool
}

// builder makes a routine's kernels, one after another.
type builder struct {
	*ir.Graph
	level    *level
	vectors  int
	inputs   []int
	imported map[int]int
	stores   []ir.Store
	fold     ir.Op
	folded   int
}

func (l *level) newBuilder(vectors int) *builder {
	return &builder{Graph: ir.NewGraph(), level: l, vectors: vectors, imported: map[int]int{}}
}

// at returns a vector's value, as earlier stores of the kernel left it.
func (b *builder) at(vector int) int {
	if i := slices.IndexFunc(b.stores, func(s ir.Store) bool { return s.Slot == vector }); i >= 0 {
		return b.stores[i].Value
	}
	return b.Load(vector, ir.Vec{})
}

func (b *builder) set(vector, value int) {
	b.stores = append(b.stores, ir.Store{Slot: vector, Value: b.Narrow(value)})
}

func (b *builder) scalar(i int) int {
	return b.Add(ir.Instr{Op: ir.Scalar, Ref: len(b.level.scalars) + i})
}

func (b *builder) coefficient(term int) int { return b.value(b.level.stencil.Terms[term].Coefficient) }

// value returns one of the stencil's instructions.
func (b *builder) value(instruction int) int {
	return b.Import(b.level.stencil.Code, instruction, b.imported, b.input)
}

// input returns the slot for one of the level's inputs.
func (b *builder) input(n int) int {
	if !slices.Contains(b.inputs, n) {
		b.inputs = append(b.inputs, n)
	}
	return b.vectors + slices.Index(b.inputs, n)
}

func (b *builder) sumOfTerms(value func(term int) int) int {
	sum := b.Const(0)
	for i := range b.level.stencil.Terms {
		sum = b.Apply(ir.Add, sum, value(i))
	}
	return sum
}

func (b *builder) rowSize() int {
	return b.sumOfTerms(func(i int) int { return b.Apply(ir.Abs, b.coefficient(i)) })
}

func (b *builder) centre() int {
	if i := slices.IndexFunc(b.level.stencil.Terms, func(t ir.Term) bool { return t.Offset == ir.Vec{} }); i >= 0 {
		return b.coefficient(i)
	}
	return b.Const(0)
}

// weight returns the share of a cell that the node owns. The operator that is solved has its rows multiplied by it.
func (b *builder) weight() int {
	weight, box := b.Const(1), b.level.box
	for a, sides := range b.level.halved {
		inside := ir.Vec{-ir.Far, ir.Far}
		if sides[0] {
			inside[0] = box.Lo[a] + 1
		}
		if sides[1] {
			inside[1] = box.Hi[a] - 1
		}
		if sides != [2]bool{} {
			within := b.Add(ir.Instr{Op: ir.Within, Ref: a, Offset: inside})
			weight = b.Apply(ir.Select, within, weight, b.Apply(ir.Mul, weight, b.Const(0.5)))
		}
	}
	return weight
}

// weighted is value times the weight, or over it.
func (b *builder) weighted(op ir.Op, value int) int { return b.Apply(op, value, b.weight()) }

// apply returns the stencil at a vector, without the weight. Neighbours with one coefficient are added first.
// Given the sum of the coefficients, it works on differences from the centre, which round far less.
func (b *builder) apply(vector int) int {
	var coefficients, sums []int
	add := func(coefficient, value int) {
		if n := slices.Index(coefficients, coefficient); n >= 0 {
			sums[n] = b.Apply(ir.Add, sums[n], value)
		} else {
			coefficients, sums = append(coefficients, coefficient), append(sums, value)
		}
	}
	s, centre := b.level.stencil, b.Load(vector, ir.Vec{})
	for i, t := range s.Terms {
		switch value := b.Load(vector, t.Offset); {
		case !s.HasSum:
			add(b.coefficient(i), value)
		case value != centre:
			add(b.coefficient(i), b.Apply(ir.Sub, value, centre))
		}
	}
	if s.HasSum {
		add(b.value(s.Sum), centre)
	}
	total := b.Const(0)
	for n, c := range coefficients {
		total = b.Apply(ir.Add, total, b.Apply(ir.Mul, c, sums[n]))
	}
	return total
}

// endKernel adds what has been built to the program.
func (b *builder) endKernel(p *ir.Program) {
	step, k := ir.Step{Kernel: len(p.Kernels), Box: b.level.box}, ir.Kernel{Name: "a solver's kernel", Stores: b.stores, Fold: b.fold}
	if k.Reduces() {
		step.Kind, k.Stores = ir.Reduce, append(k.Stores, ir.Store{Value: b.folded})
		if len(b.stores) == 0 && b.fold != ir.Add && b.Trait(b.folded).Loop == 0 {
			step.Box = ir.Cell(step.Box.Lo)
		}
	}
	k, b.stores = b.Kernel(k), nil
	for _, a := range k.Accesses() {
		if all := p.Grid.Box(); a.Slot < b.vectors && !a.Pointwise() {
			p.Body = append(p.Body, ir.Step{Kind: ir.Exchange, Slot: a.Slot, Box: all.Hull(all.Reach(a.Offsets)), Corners: true})
		}
	}
	p.Kernels, p.Body = append(p.Kernels, k), append(p.Body, step)
}

func (l *level) newRoutine(vectors, scalars int, kernels []func(*builder)) *routine {
	b, p := l.newBuilder(vectors), &ir.Program{Name: "the solver", Grid: l.space.Grid, Scalars: len(l.scalars) + scalars}
	for _, build := range kernels {
		build(b)
		b.endKernel(p)
	}
	for slot := range vectors + len(b.inputs) {
		p.Slots, p.Rotate = append(p.Slots, ir.Slot{}), append(p.Rotate, slot)
	}
	return &routine{program: p, inputs: b.inputs, work: p.Work(p.Body)}
}

// workKey tells routines apart well enough to add up the work of those that would share their code, on any grid.
type workKey struct {
	name                       string
	single                     bool
	terms, slots, length, tiny int
}

func newWorkKey(name string, r *routine, terms int) workKey {
	key := workKey{name: name, single: r.program.Grid.Single, terms: terms, slots: len(r.program.Slots)}
	for _, k := range r.program.Kernels {
		key.length += len(k.Code)
	}
	// A tiny launch gains less than it takes to find its code, unless there are very many.
	if r.work < compileAtOnce/32 {
		key.tiny = r.work
	}
	return key
}

// worthCompiling counts one more launch of a routine. Soon is true for one launch, well before now is.
func (e *Engine) worthCompiling(r *routine) (now, soon bool) {
	const mostKeys = 10_000
	if r.compiled {
		return true, false
	}
	// On a device, only a few numbers that come from no vector are left to the host.
	if e.HasDevice() {
		return len(r.program.Slots) > 0 || r.work > compileAtOnce/100, false
	}
	if len(e.interpreted) > mostKeys {
		clear(e.interpreted)
	}
	// A compiler's time grows faster than the code does, so long code must have more to do.
	const usualLength = 400
	before, work := e.interpreted[r.key], int(float64(r.work)/math.Pow(max(1, float64(r.key.length)/usualLength), 2))
	after := before + work
	if work > compileAtOnce {
		after += compileLater
	}
	e.interpreted[r.key], now = after, after > compileLater
	return now, !now && before <= prepareLater && after > prepareLater
}

// launch runs the routine with a name, whose kernels are built the first time. It returns this rank's part of what the last one folds.
func (l *level) launch(name string, vectors []vector, scalars []float64, kernels ...func(*builder)) float64 {
	k := l.routines[name]
	if k == nil {
		k = l.newRoutine(len(vectors), len(scalars), kernels)
		k.key, l.routines[name] = newWorkKey(name, k, len(l.stencil.Terms)), k
	}
	run := &engine.Run{Space: l.space, ID: k.id, Stepwise: true, Queued: true, Scalars: slices.Concat(l.scalars, scalars), Times: l.scalars[ir.TimeScalar:][:1]}
	worth, soon := l.worthCompiling(k)
	if run.Prepare = soon; k.id == 0 || worth != k.compiled {
		run.ID, run.Program, run.Interpret = l.newID(), k.program, !worth
		l.owned = append(l.owned, run.ID)
	}
	for _, v := range vectors {
		run.Slots = append(run.Slots, engine.Bound{Buffer: v})
	}
	for _, input := range k.inputs {
		run.Slots = append(run.Slots, engine.Bound{Buffer: l.inputs[input]})
	}
	ran := l.ask(&engine.Request{Run: run}).Ran
	if run.Program != nil {
		k.id, k.compiled = run.ID, !run.Interpret
	}
	l.pause.waited += time.Duration(ran.Ranks[0].Wait * float64(time.Second))
	if ran.Fold == ir.Const && k.program.Kernels[0].Fold == ir.Max {
		return math.Inf(-1)
	}
	return ran.Value
}

// over returns the sum or the greatest, over all nodes, of a value that needs no vector.
func (l *level) over(op ir.Op, name string, value func(*builder) int, scalars ...float64) float64 {
	return l.fold(op, l.launch(name, nil, scalars, func(b *builder) { b.fold, b.folded = op, value(b) }))[0]
}

// uniform reports whether a value is the same at all nodes.
func (l *level) uniform(value func(*builder) int) bool {
	b := l.newBuilder(0)
	return b.Trait(value(b)).Loop == 0
}
