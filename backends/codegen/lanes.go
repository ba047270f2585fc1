package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// mostLaneLoops is how many loops over lanes a function may have. A compiler's time grows steeply with their number.
const mostLaneLoops = 12

// laneLoops is the functions that a kernel calls in place of such loops.
type laneLoops struct {
	name        string
	types, text []string // the result, and what follows the name
}

// byLane reports whether v is a vector that a library function computes one lane at a time.
func (p *printer) byLane(v int) bool {
	op := p.Code[v].Op
	return (op.Costly() || op == ir.Sqrt) && p.isVector(v)
}

// newLaneLoops returns nil if the kernel's loops are few enough to stay in it.
func (p *printer) newLaneLoops(name string) *laneLoops {
	count := 0
	for v := range p.Code {
		if p.byLane(v) {
			count++
		}
	}
	if count <= mostLaneLoops {
		return nil
	}
	return &laneLoops{name: name}
}

// sharedLaneLoop spells the call that computes v.
func (p *printer) sharedLaneLoop(v int) string {
	var parameters, lanes, args []string
	for n, arg := range p.Code[v].Operands() {
		parameters = append(parameters, fmt.Sprintf("%s a%d", p.typeOf(arg, true), n))
		lanes, args = append(lanes, fmt.Sprintf("a%d[l]", n)), append(args, p.operand(arg, true))
	}
	l, result := p.lanes, p.typeOf(v, true)
	text := fmt.Sprintf("(%s) {\n\t%s r;\n\tEACH_LANE r[l] = %s;\n\treturn r;\n}\n", strings.Join(parameters, ", "), result, p.callWith(v, lanes))
	n := slices.Index(l.text, text)
	if n < 0 {
		n, l.types, l.text = len(l.text), append(l.types, result), append(l.text, text)
	}
	return fmt.Sprintf("%s_lanes%d(%s)", l.name, n, strings.Join(args, ", "))
}

func (l *laneLoops) functions() string {
	if l == nil {
		return ""
	}
	var b strings.Builder
	for n, text := range l.text {
		fmt.Fprintf(&b, "\nstatic __attribute__((noinline)) %s %s_lanes%d%s", l.types[n], l.name, n, text)
	}
	return b.String()
}
