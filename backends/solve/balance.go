package solve

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// formula is the code that computes a system's right side.
type formula struct {
	code  []ir.Instr
	value int
}

// formulaOf returns no code if the slot is computed from anything but fields.
func formulaOf(p *ir.Program, slot int) formula {
	for _, k := range p.Kernels {
		i := slices.IndexFunc(k.Stores, func(s ir.Store) bool { return s.Slot == slot })
		if i >= 0 && !slices.ContainsFunc(k.Accesses(), func(a ir.Access) bool { return p.Slots[a.Slot].Kind != ir.FieldSlot }) {
			return formula{k.Code, k.Stores[i].Value}
		}
	}
	return formula{}
}

// bulk returns what a formula would give if none of its terms cancelled. Its rounding error is about ε times that.
func (b *builder) bulk(f formula) int {
	values, bulks := map[int]int{}, map[int]int{}
	var bulk func(v int) int
	bulk = func(v int) (size int) {
		if size, ok := bulks[v]; ok {
			return size
		}
		value := func(v int) int { return b.Import(f.code, v, values, b.input) }
		switch in := f.code[v]; in.Op {
		case ir.Narrow, ir.Neg:
			size = bulk(in.Args[0])
		case ir.Add, ir.Sub:
			size = b.Apply(ir.Add, bulk(in.Args[0]), bulk(in.Args[1]))
		case ir.Mul:
			size = b.Apply(ir.Mul, bulk(in.Args[0]), bulk(in.Args[1]))
		case ir.MulAdd:
			size = b.Apply(ir.Add, b.Apply(ir.Mul, bulk(in.Args[0]), bulk(in.Args[1])), bulk(in.Args[2]))
		case ir.Quo:
			size = b.Apply(ir.Quo, bulk(in.Args[0]), b.Apply(ir.Abs, value(in.Args[1])))
		case ir.Select:
			size = b.Apply(ir.Select, value(in.Args[0]), bulk(in.Args[1]), bulk(in.Args[2]))
		case ir.Load: // what underflow takes counts as rounding too
			size = b.Apply(ir.Add, b.Apply(ir.Abs, value(v)), b.Const(b.level.leastNormal()/b.level.epsilon()))
		default:
			size = b.Apply(ir.Abs, value(v))
		}
		bulks[v] = size
		return size
	}
	return bulk(f.value)
}

// mean returns that of a right side, whose rows are weighted.
func (a *attempt) mean(v vector) float64 {
	sums := a.dots(of(v), of(0), of(0).with(weighted), of(0))
	return sums[0] / sums[1]
}

// balance deals with a right side whose mean no solution can match. It removes one that is only the rounding of
// terms which cancel, as in the divergence of a flow that has almost none, and refuses any other.
func (a *attempt) balance() {
	mean, nodes := a.mean(a.b), float64(a.box.Size())
	if math.Abs(mean)*math.Sqrt(nodes)/a.size <= max(a.Tol/2, 4*a.epsilon()) || a.solver.system.Options.Fixed {
		return
	}
	rounding := 0.0
	if right := a.solver.right; right.code != nil {
		rounding = 4 * a.epsilon() * a.factor * a.over(ir.Add, "bulk", func(b *builder) int { return b.bulk(right) }) / nodes
	}
	if !(math.Abs(mean) <= rounding) {
		fail("the right side is incompatible: with no value held anywhere, its sources and boundary fluxes must sum to zero, "+
			"and their mean is %v; subtract that from the right side, or hold a face with Dirichlet "+
			"(a term in the unknown itself counts only if it is above rounding)", mean/a.factor)
	}
	// The first subtraction leaves its own rounding, which can be large beside what remains.
	a.update(set(a.b, of(a.b), of(0).with(weighted).times(-mean)))
	a.update(set(a.b, of(a.b), of(0).with(weighted).times(-a.mean(a.b))))
	left := a.safeNorm(of(a.b).with(unweighted))
	a.size = left * ir.Truth(left > 4*a.epsilon()*a.size)
}
