package ir

import (
	"math"
	"slices"
)

// Graph builds instructions. It keeps each distinct one once, which removes
// common subexpressions, and it folds constants. It never reorders arithmetic.
type Graph struct {
	code   []Instr
	traits []Trait
	known  map[instrKey]int
}

// instrKey compares a constant by its bits, which tells -0 from 0 and finds NaN again.
type instrKey struct {
	Instr
	bits uint64
}

// NewGraph returns an empty graph.
func NewGraph() *Graph { return &Graph{known: map[instrKey]int{}} }

// Len returns the number of values.
func (g *Graph) Len() int { return len(g.code) }

// Instr returns the instruction that computes v.
func (g *Graph) Instr(v int) Instr { return g.code[v] }

// Trait returns v's trait.
func (g *Graph) Trait(v int) Trait { return g.traits[v] }

// Add returns the value of in, exactly as it is given.
func (g *Graph) Add(in Instr) int {
	key := instrKey{in, math.Float64bits(in.Value)}
	key.Value = 0
	v, ok := g.known[key]
	if !ok {
		v = len(g.code)
		g.known[key] = v
		g.code = append(g.code, in)
		g.traits = append(g.traits, TraitOf(in, g.traits))
	}
	return v
}

// Const returns a constant.
func (g *Graph) Const(x float64) int { return g.Add(Instr{Op: Const, Value: x}) }

// Load returns a slot's value at an offset from the node.
func (g *Graph) Load(slot int, offset Vec) int {
	return g.Add(Instr{Op: Load, Ref: slot, Offset: offset})
}

// Constant returns v's value, if it is known.
func (g *Graph) Constant(v int) (float64, bool) { return g.code[v].Value, g.code[v].Op == Const }

func (g *Graph) is(v int, x float64) bool {
	c, ok := g.Constant(v)
	return ok && c == x
}

// Narrow returns v in the grid's precision.
func (g *Graph) Narrow(v int) int {
	if g.traits[v].Narrow {
		return v
	}
	return g.Add(Instr{Op: Narrow, Args: [3]int{v}})
}

// Apply returns op of args. If any of them has the grid's precision, all are rounded to it.
func (g *Graph) Apply(op Op, args ...int) int {
	in := Instr{Op: op}
	copy(in.Args[:], args)
	if v, ok := g.simplify(in); ok {
		return v
	}
	if !TraitOf(in, g.traits).Narrow {
		return g.Add(in)
	}
	for i, arg := range args {
		// Back ends look for a Within that chooses directly, so it stays as it is.
		if op != Select || i > 0 || g.code[arg].Op != Within {
			in.Args[i] = g.Narrow(arg)
		}
	}
	return g.Add(g.fuse(in))
}

// simplify applies the rules that hold for every value of the operands.
func (g *Graph) simplify(in Instr) (int, bool) {
	a, b, c := in.Args[0], in.Args[1], in.Args[2]
	if !slices.ContainsFunc(in.Operands(), func(v int) bool { return g.code[v].Op != Const }) {
		return g.Const(in.Op.Apply(g.code[a].Value, g.code[b].Value, g.code[c].Value, in.Ref)), true
	}
	switch op := in.Op; {
	case op == Add && g.is(a, 0), op == Mul && g.is(a, 1), op == Select && b == c:
		return b, true
	case (op == Add || op == Sub) && g.is(b, 0), (op == Mul || op == Quo) && g.is(b, 1):
		return a, true
	case op == Neg && g.code[a].Op == Neg:
		return g.code[a].Args[0], true
	case (op == Add || op == Sub) && g.code[b].Op == Neg:
		return g.Apply(Add+Sub-op, a, g.code[b].Args[0]), true
	case op == Add && g.code[a].Op == Neg:
		return g.Apply(Sub, b, g.code[a].Args[0]), true
	case op == Select && g.is(a, 0):
		return c, true
	case op == Select && g.code[a].Op == Const:
		return b, true
	}
	return 0, false
}

// fuse turns a sum with a product into MulAdd. Deciding it here, and not in the
// C compiler, makes a node's rounding the same in every loop that computes it.
func (g *Graph) fuse(in Instr) Instr {
	if in.Op != Add && in.Op != Sub {
		return in
	}
	a, b := in.Args[0], in.Args[1]
	signed := func(v int) int {
		if in.Op == Sub {
			return g.Apply(Neg, v)
		}
		return v
	}
	if product := g.code[b]; product.Op == Mul {
		return Instr{Op: MulAdd, Args: [3]int{signed(product.Args[0]), product.Args[1], a}}
	}
	if product := g.code[a]; product.Op == Mul {
		return Instr{Op: MulAdd, Args: [3]int{product.Args[0], product.Args[1], signed(b)}}
	}
	return in
}

// Import adds a kernel's code as it would be for the node at shift, and returns
// its stores. With interior set, each choice by Within is taken as made. The
// value of a reduction comes back as a store.
func (g *Graph) Import(k *Kernel, shift Vec, interior bool) []Store {
	values := make([]int, len(k.Code))
	for i, in := range k.Code {
		for n, arg := range in.Operands() {
			in.Args[n] = values[arg]
		}
		switch {
		case in.Op == Select && interior && g.code[in.Args[0]].Op == Within:
			values[i] = in.Args[1]
			continue
		case in.Op == Index:
			values[i] = g.Apply(Add, g.Add(in), g.Const(float64(shift[in.Ref])))
			continue
		case in.Op == Within:
			in.Offset = Vec{in.Offset[0] - shift[in.Ref], in.Offset[1] - shift[in.Ref]}
		case in.Op == Load:
			in.Offset = in.Offset.Plus(shift)
		}
		values[i] = g.Add(in)
	}
	if k.Reduces() {
		return []Store{{Value: values[len(values)-1]}}
	}
	stores := slices.Clone(k.Stores)
	for i, s := range stores {
		stores[i].Value, stores[i].Offset = values[s.Value], s.Offset.Plus(shift)
	}
	return stores
}

// Kernel returns k, whose stores name values of g, with the code that they need.
func (g *Graph) Kernel(k Kernel) Kernel {
	place := map[int]int{}
	var visit func(v int) int
	visit = func(v int) int {
		if at, ok := place[v]; ok {
			return at
		}
		in := g.code[v]
		// Operands that were built first come first, which keeps few values alive at once.
		for _, arg := range slices.Sorted(slices.Values(in.Operands())) {
			visit(arg)
		}
		for n, arg := range in.Operands() {
			in.Args[n] = place[arg]
		}
		place[v] = len(k.Code)
		k.Code = append(k.Code, in)
		return place[v]
	}
	k.Code, k.Stores = nil, slices.Clone(k.Stores)
	for i, s := range k.Stores {
		k.Stores[i].Value = visit(s.Value)
	}
	if k.Reduces() {
		k.Stores = nil
	}
	return k
}
