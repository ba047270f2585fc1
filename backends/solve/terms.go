package solve

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// term is a multiple of something at each node. All vector work is sums of
// terms and dot products of them, and each call of update is one pass over memory.
type term struct {
	scale float64
	v     vector // or 0, for 1 at every node
	form  form
}

// form says what is done to a term's vector, in this order.
type form uint8

const (
	applied    form = 1 << iota // the operator times it
	divided                     // by the diagonal
	weighted                    // as the operator's rows are
	unweighted                  // back to the equation as the user wrote it
	random                      // in place of a vector: noise, whose seed is the scale
)

func of(v vector) term { return term{1, v, 0} }

// opOf is the operator times a vector.
func opOf(v vector) term { return term{1, v, applied} }

func (t term) times(scale float64) term { return term{t.scale * scale, t.v, t.form} }

func (t term) with(f form) term { return term{t.scale, t.v, t.form | f} }

// assignment sets a vector to a sum. Later terms of the same pass see its new values.
type assignment struct {
	to    vector
	terms []term
}

func set(to vector, terms ...term) assignment { return assignment{to, terms} }

// pass is the operands of one kernel, and a name for its shape.
type pass struct {
	*level
	vectors []vector
	scalars []float64
	name    []byte
}

// placed is a term whose vector and scale are a kernel's slot and scalar.
type placed struct {
	slot, diagonal, scalar int
	form                   form
}

func (p *pass) slot(v vector) int {
	if v != 0 && !slices.Contains(p.vectors, v) {
		p.vectors = append(p.vectors, v)
	}
	slot := slices.Index(p.vectors, v)
	p.name = append(p.name, byte(slot))
	return slot
}

func (p *pass) place(t term) placed {
	diagonal := -1
	if p.matrix != nil && t.form&applied != 0 {
		t.v, t.form = p.product(t.v), t.form&^applied
	}
	if p.halved == [ir.Axes][2]bool{} {
		t.form &^= weighted | unweighted
	}
	p.name, p.scalars = append(p.name, '+', byte(t.form)), append(p.scalars, t.scale)
	if p.matrix != nil && t.form&divided != 0 {
		diagonal = p.slot(p.diagonal)
	}
	return placed{p.slot(t.v), diagonal, len(p.scalars) - 1, t.form}
}

func (b *builder) term(t placed) int {
	scale, value := b.scalar(t.scalar), b.Const(1)
	switch {
	case t.form&random != 0:
		index := func(a int) int { return b.Add(ir.Instr{Op: ir.Index, Ref: a}) }
		noise := b.Add(ir.Instr{Op: ir.Noise, Args: [3]int{b.Apply(ir.Sub, index(0), scale), index(1), index(2)}})
		return b.Apply(ir.Sub, noise, b.Const(0.5))
	case t.form&applied != 0:
		value = b.apply(t.slot)
	case t.slot >= 0:
		value = b.at(t.slot)
	}
	// The operator and its diagonal both carry the weight.
	switch t.form & (applied | divided) {
	case applied:
		value = b.weighted(ir.Mul, value)
	case divided:
		value = b.weighted(ir.Quo, value)
	}
	switch {
	case t.diagonal >= 0:
		value = b.Apply(ir.Quo, value, b.at(t.diagonal))
	case t.form&divided != 0:
		scale = b.Apply(ir.Quo, scale, b.centre())
	case t.form&weighted != 0:
		value = b.weighted(ir.Mul, value)
	case t.form&unweighted != 0:
		value = b.weighted(ir.Quo, value)
	}
	return b.Apply(ir.Mul, scale, value)
}

// fused makes some assignments, and returns this rank's part of the dot product of a pair of terms if there is one.
func (l *level) fused(assignments []assignment, pair ...term) float64 {
	p := &pass{level: l}
	targets, sums := make([]int, len(assignments)), make([][]placed, len(assignments)+1)
	for i, a := range assignments {
		for _, t := range a.terms {
			sums[i] = append(sums[i], p.place(t))
		}
		p.name = append(p.name, '=')
		targets[i] = p.slot(a.to)
	}
	for _, t := range pair {
		sums[len(assignments)] = append(sums[len(assignments)], p.place(t))
	}
	return l.launch(string(p.name), p.vectors, p.scalars, func(b *builder) {
		for i, to := range targets {
			total := b.Const(0)
			for _, t := range sums[i] {
				total = b.Apply(ir.Add, total, b.term(t))
			}
			b.set(to, total)
		}
		if factors := sums[len(targets)]; factors != nil {
			b.fold, b.folded = ir.Add, b.Apply(ir.Mul, b.term(factors[0]), b.term(factors[1]))
		}
	})
}

func (l *level) update(assignments ...assignment) { l.fused(assignments) }

// dots returns the dot products of pairs of terms, for one exchange between the ranks.
func (l *level) dots(terms ...term) []float64 {
	var parts []float64
	for pair := range slices.Chunk(terms, 2) {
		parts = append(parts, l.fused(nil, pair...))
	}
	return l.fold(ir.Add, parts...)
}

func (l *level) dot(a, b term) float64 { return l.dots(a, b)[0] }

// norm makes some assignments, and returns the norm that a term has afterwards.
func (l *level) norm(t term, first ...assignment) float64 {
	return math.Sqrt(l.fold(ir.Add, l.fused(first, t, t))[0])
}

// residual is norm for a residual, which is measured without the rows' weights.
func (l *level) residual(r vector, first ...assignment) float64 {
	return l.norm(of(r).with(unweighted), first...)
}
