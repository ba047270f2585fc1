package codegen

import (
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// A compiler's time grows with the square of a function's length, so a kernel of more
// than longKernel instructions is printed as functions of at most pieceLength.
const (
	longKernel  = 2000
	pieceLength = 200
)

// pieces is a long kernel, cut up. A value that is used outside its own piece travels in a struct.
type pieces struct {
	name    string
	lists   [][]int // of instructions, all of one loop
	home    []int   // each instruction's list
	kept    []bool
	results []int // what the kernel stores or folds
}

func newPieces(name string, k *ir.Kernel, traits []ir.Trait) *pieces {
	s := &pieces{name: name, home: make([]int, len(k.Code)), kept: make([]bool, len(k.Code))}
	var loops [ir.Axes + 1][]int
	for v, t := range traits {
		loops[t.Loop] = append(loops[t.Loop], v)
	}
	for _, loop := range loops {
		for list := range slices.Chunk(loop, pieceLength) {
			for _, v := range list {
				s.home[v] = len(s.lists)
			}
			s.lists = append(s.lists, list)
		}
	}
	for v, in := range k.Code {
		for _, arg := range in.Operands() {
			s.kept[arg] = s.kept[arg] || s.home[arg] != s.home[v]
		}
	}
	for _, store := range k.Stores {
		s.results = append(s.results, store.Value)
	}
	if k.Reduces() {
		s.results = append(s.results, len(k.Code)-1)
	}
	for _, v := range s.results {
		s.kept[v] = true
	}
	return s
}

// callPieces computes the values of one loop.
func (p *printer) callPieces(loop int) {
	place := []string{"0", "0", "0", "0", "0"}
	if copy(place, []string{"i", "j", "k"}[:loop]); p.form == atSites && loop == ir.Axes {
		place[3], place[4] = "n", "site"
	}
	for n, list := range p.pieces.lists {
		if p.traits[list[0]].Loop == loop {
			p.line("%s_%d(kept, slot, scalar, %s);", p.pieces.name, n, strings.Join(place, ", "))
		}
	}
}

// nodeInPieces is node for a long kernel. All its stores come last.
func (p *printer) nodeInPieces() {
	p.callPieces(ir.Axes)
	p.recall(p.pieces.results)
	for _, s := range p.Stores {
		p.store(s)
	}
	if p.Reduces() {
		p.accumulate(len(p.Code) - 1)
	}
}

func (p *printer) recall(values []int) {
	for _, v := range slices.Compact(slices.Sorted(slices.Values(values))) {
		p.line("const %s v%d = kept->v%[2]d;", p.declaredType(v), v)
	}
}

func (p *printer) declaredType(v int) string {
	if p.Code[v].Op == ir.Within && p.isVector(v) {
		return "vecmask"
	}
	return p.typeOf(v, p.isVector(v))
}

// pieceFunctions returns what must come before a long kernel's own function.
func (p *printer) pieceFunctions() string {
	s := p.pieces
	if s == nil {
		return ""
	}
	q := &printer{Kernel: p.Kernel, slots: p.slots, traits: p.traits, form: p.form, lanes: p.lanes, numbers: p.numbers}
	q.line("\nstruct %s_kept {", s.name)
	for v, kept := range s.kept {
		if kept {
			q.line("%s v%d;", q.declaredType(v), v)
		}
	}
	q.line("};")
	for n, list := range s.lists {
		var own ir.Kernel
		var foreign []int
		for _, v := range list {
			own.Code = append(own.Code, p.Code[v])
			foreign = append(foreign, p.Code[v].Operands()...)
		}
		q.line("\nstatic __attribute__((noinline)) void %s_%d(struct %[1]s_kept *kept, void *const *slot, const double *scalar,", s.name, n)
		q.line("\t\tlong i, long j, long k, long n, const struct site *site) {")
		q.declareStrides()
		q.line("const long at = i * PLANE + j * ROW + k;")
		q.declareSlots(own.Accesses(), "return")
		q.recall(slices.DeleteFunc(foreign, func(v int) bool { return s.home[v] == n }))
		for _, v := range list {
			if q.instruction(v); s.kept[v] {
				q.line("kept->v%d = v%[1]d;", v)
			}
		}
		q.line("}")
	}
	return q.Builder.String()
}
