package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// printer writes one function.
type printer struct {
	strings.Builder
	ir.Kernel
	slots  []ir.Slot
	traits []ir.Trait
	form   form
	depth  int
	checks int
	pieces *pieces      // nil unless the kernel is long
	lanes  *laneLoops   // nil unless it has many
	hollow *hollow      // nil unless it reads a sponge
	tables map[int]bool // the values that are looked up

	numbers *numbers
}

func (p *printer) line(format string, args ...any) {
	if strings.HasPrefix(format, "}") {
		p.depth--
	}
	fmt.Fprintf(p, strings.Repeat("\t", p.depth)+format+"\n", args...)
	if strings.HasSuffix(format, "{") {
		p.depth++
	}
}

func (p *printer) vectors() bool { return p.form == anyBox || p.form == coreBox }

func (g *generator) function(name string, f function) string {
	k := &g.program.Kernels[f.kernel]
	p := &printer{Kernel: *k, slots: g.program.Slots, form: f.form, numbers: g.numbers}
	rows := ir.Vec{1, 1, 1}
	if f.form == coreBox {
		rows = g.rows(k)
		p.Kernel = k.Block(rows)
	}
	p.traits = p.Traits()
	p.lanes = p.newLaneLoops(name)
	if len(p.Code) > longKernel {
		p.pieces = newPieces(name, &p.Kernel, p.traits)
	}
	p.hollow = p.findHollow()
	p.line("\n%s", comment(k.Name))
	p.line("static double %s(void *const *slot, const double *restrict scalar, const struct task *task) {", name)
	p.line("const struct box box = task->box;")
	p.declareStrides()
	p.declare()
	if p.pieces != nil {
		p.line("struct %s_kept kept[1];", name)
	}
	p.values(0)
	if f.form == atSites {
		p.siteLoop()
	} else if tables, columns := p.chooseTables(g.layout); tables != nil {
		p.stripLoop(rows, tables, columns)
	} else {
		p.boxLoops(rows)
	}
	p.finish()
	p.line("}")
	pieces := p.pieceFunctions()
	return p.lanes.functions() + pieces + p.Builder.String()
}

func (p *printer) declareSlots(accesses []ir.Access, missing string) {
	var declared []int
	for _, a := range accesses {
		if slices.Contains(declared, a.Slot) {
			continue
		}
		declared = append(declared, a.Slot)
		element := "real"
		if kind := p.slots[a.Slot].Kind; kind == ir.InputSlot || kind == ir.OutputSlot {
			element = "double"
		}
		p.line("%s *const s%d = slot[%[2]d]; %s", element, a.Slot, comment(p.slots[a.Slot].Name))
		if p.slots[a.Slot].Kind == ir.FrameSlot {
			p.line("if (!s%d) %s;", a.Slot, missing)
		}
	}
}

func (p *printer) declare() {
	p.declareSlots(p.Accesses(), "return 0")
	if p.vectors() {
		p.line("const struct ends ends = ends_of(box);")
	}
	switch {
	case p.Reduces():
		p.line("const part neutral = SPLAT(part, %s);", p.neutral())
		p.line("part total[2] = {neutral, neutral};")
	case p.vectors():
		p.line("vec poison0 = {0}, poison1 = {0};")
	default:
		p.line("int bad = 0;")
	}
}

func (p *printer) neutral() string {
	return map[ir.Op]string{ir.Add: "0.0", ir.Min: "__builtin_inf()", ir.Max: "-__builtin_inf()"}[p.Fold]
}

func (p *printer) siteLoop() {
	p.line("for (long n = box.lo[0]; n < box.hi[0]; n++) {")
	p.line("const struct site *site = (const struct site *)slot[%d] + n;", p.Sites)
	p.line("const long i = site->node[0], j = site->node[1], k = site->node[2], at = i * PLANE + j * ROW + k;")
	p.values(1)
	p.values(2)
	p.node()
	p.line("}")
}

func (p *printer) boxLoops(rows ir.Vec) {
	if p.form == coreBox {
		p.line("const real *const ahead0 = ahead(slot, task, 0), *const ahead1 = ahead(slot, task, 1);")
	}
	p.line("for (long i = box.lo[0]; i < box.hi[0]; i += %d) {", rows[0])
	p.values(1)
	p.line("for (long j = box.lo[1]; j < box.hi[1]; j += %d) {", rows[1])
	p.values(2)
	if p.hollow != nil {
		p.hollowRow()
	}
	if p.Fold == ir.Add {
		// A sum for each row keeps the rounding error from growing with the whole box.
		p.line("const part earlier = total[0] + total[1];")
		p.line("total[0] = total[1] = neutral;")
	}
	if p.vectors() {
		p.line("for (long k = box.lo[2] & -LANES; k < box.hi[2]; k += LANES) {")
	} else {
		p.line("for (long k = box.lo[2]; k < box.hi[2]; k++) {")
	}
	p.line("const long at = i * PLANE + j * ROW + k;")
	if p.form == coreBox {
		p.line("if (ahead0) {")
		p.line("PREFETCH(ahead0 + at);")
		p.line("if (ahead1) PREFETCH(ahead1 + at);")
		p.line("}")
	}
	p.node()
	p.line("}")
	if p.Fold == ir.Add {
		p.line("total[0] += earlier;")
	}
	p.line("}")
	p.line("}")
}

// values prints the instructions that belong in one of the outer loops.
func (p *printer) values(loop int) {
	if p.pieces != nil {
		p.callPieces(loop)
		return
	}
	for i := range p.Code {
		if p.traits[i].Loop == loop {
			p.instruction(i)
		}
	}
}

// node prints the innermost body. Each store comes as soon as no load has to see past it, which frees its register.
func (p *printer) node() {
	if p.pieces != nil {
		p.nodeInPieces()
		return
	}
	ready := make([]int, len(p.Stores))
	for n, s := range p.Stores {
		ready[n] = s.Value
		for i, in := range p.Code {
			if in.Op == ir.Load && in.Ref == s.Slot && in.Offset == s.Offset {
				ready[n] = max(ready[n], i)
			}
		}
	}
	uses := make([]int, len(p.Code))
	for _, in := range p.Code {
		for _, arg := range in.Operands() {
			uses[arg]++
		}
	}
	later := func(v int) bool { return p.hollow != nil && p.hollow.later[v] }
	for i, in := range p.Code {
		switch {
		case later(i):
		case in.Op == ir.Load && p.form == coreBox && uses[i] > 1:
			p.line("const vec v%d = in_register(%s);", i, p.leaf(in, true))
		case p.traits[i].Loop == ir.Axes:
			p.instruction(i)
		}
		for n, s := range p.Stores {
			if ready[n] == i && !later(s.Value) {
				p.store(s)
			}
		}
	}
	if p.hollow != nil {
		p.bothEnds()
	}
	if p.Reduces() {
		p.accumulate(len(p.Code) - 1)
	}
}

func (p *printer) store(s ir.Store) {
	if p.slots[s.Slot].Kind == ir.OutputSlot {
		p.line("s%d[n] = v%d;", s.Slot, s.Value)
		return
	}
	// x - x and x*0 are 0 for a finite x, and NaN for any other.
	place, value := address(s.Slot, s.Offset), p.operand(s.Value, p.vectors())
	switch {
	case p.vectors() && s.Checked:
		p.checks++
		p.line("poison%d = muladd(store_within(%s, %s, &ends, k), (vec){0}, poison%[1]d);", p.checks%2, place, value)
	case p.vectors():
		p.line("store_within(%s, %s, &ends, k);", place, value)
	default:
		if p.line("*(%s) = %s;", place, value); s.Checked {
			p.line("bad |= %s - %[1]s != 0;", value)
		}
	}
}

func (p *printer) accumulate(v int) {
	p.line("const wide terms = __builtin_convertvector(%s, wide);", p.operand(v, true))
	p.line("EACH_PART {")
	p.line("part term = part_of(terms, h);")
	p.line("if (AT_END(&ends, k)) term = BLEND(part, part_of(__builtin_convertvector(LIVE(&ends, k), wide), h) != 0, term, neutral);")
	switch {
	case p.Squares:
		p.line("total[h] += term * term;")
	case p.Fold == ir.Add:
		p.line("total[h] += term;")
	default:
		p.line("total[h] = %s;", extreme(p.Fold, "part", "total[h]", "term"))
	}
	p.line("}")
}

func (p *printer) finish() {
	switch {
	case p.Fold == ir.Add:
		p.finishFold("total[0] + total[1]", "result + all[l]")
	case p.Reduces():
		p.finishFold(extreme(p.Fold, "part", "total[0]", "total[1]"), extreme(p.Fold, "", "result", "all[l]"))
	case p.vectors():
		p.line("return any_lane((vecmask)(poison0 + poison1 != 0));")
	default:
		p.line("return bad;")
	}
}

// finishFold takes what combines the parts, and then their lanes.
func (p *printer) finishFold(parts, lanes string) {
	p.line("const part all = %s;", parts)
	p.line("double result = all[0];")
	p.line("for (int l = 1; l < VECTOR_BYTES / 8; l++) result = %s;", lanes)
	p.line("return result;")
}
