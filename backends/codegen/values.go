package codegen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
)

func (p *printer) isVector(v int) bool { return p.vectors() && p.traits[v].Loop == ir.Axes }

// typeOf returns v's type, or that of a vector of it.
func (p *printer) typeOf(v int, vector bool) string {
	switch narrow := p.traits[v].Narrow; {
	case vector && narrow:
		return "vec"
	case vector:
		return "wide"
	case narrow:
		return "real"
	}
	return "double"
}

// operand names v, spread over the lanes if a vector is wanted.
func (p *printer) operand(v int, vector bool) string {
	if vector && !p.isVector(v) {
		return fmt.Sprintf("SPLAT(%s, v%d)", p.typeOf(v, true), v)
	}
	return fmt.Sprint("v", v)
}

func address(slot int, offset ir.Vec) string {
	text := fmt.Sprintf("s%d + at", slot)
	for a, unit := range [...]string{" * PLANE", " * ROW", ""} {
		if offset[a] != 0 {
			text += fmt.Sprintf(" + %d%s", offset[a], unit)
		}
	}
	return strings.ReplaceAll(text, "+ -", "- ")
}

func literal(x float64) string {
	switch {
	case math.IsNaN(x):
		return `__builtin_nan("")`
	case math.IsInf(x, 0):
		return strconv.Itoa(int(math.Copysign(1, x))) + " * __builtin_inf()"
	}
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

func (p *printer) instruction(v int) {
	in, vector := p.Code[v], p.isVector(v)
	kind := p.typeOf(v, vector)
	switch {
	case p.tables[v]:
		p.line("const %s v%d = %s;", kind, v, tableEntry(v))
	case in.Op == ir.Within && vector:
		p.line("const vecmask v%d = lanes_within(k, %s, %s);", v, p.numbers.index(in.Offset[0]), p.numbers.index(in.Offset[1]))
	case in.Op.Arity() == 0:
		p.line("const %s v%d = %s;", kind, v, p.leaf(in, vector))
	case p.byLane(v) && p.lanes != nil:
		p.line("const %s v%d = %s;", kind, v, p.sharedLaneLoop(v))
	case p.byLane(v):
		p.line("%s v%d;", kind, v)
		p.line("EACH_LANE v%d[l] = %s;", v, p.call(v))
	case in.Op.Costly() || in.Op == ir.Sqrt:
		p.line("const %s v%d = %s;", kind, v, p.call(v))
	default:
		p.line("const %s v%d = %s;", kind, v, p.arithmetic(v))
	}
}

func (p *printer) leaf(in ir.Instr, vector bool) string {
	switch in.Op {
	case ir.Const:
		return p.numbers.real(in.Value)
	case ir.Scalar:
		return fmt.Sprintf("scalar[%d]", in.Ref)
	case ir.Index:
		if vector {
			return "(wide){FROM(0)} + (double)k"
		}
		return "ijk"[in.Ref : in.Ref+1]
	case ir.Within:
		return fmt.Sprintf("%c >= %s && %[1]c < %[3]s", "ijk"[in.Ref], p.numbers.index(in.Offset[0]), p.numbers.index(in.Offset[1]))
	case ir.Weight:
		return "site->weight"
	case ir.PointColumn:
		return fmt.Sprintf("s%d[site->point]", in.Ref)
	case ir.SiteColumn:
		return fmt.Sprintf("s%d[n]", in.Ref)
	default:
		along := in.Offset[ir.Last]
		switch {
		case !vector:
			return "*(" + address(in.Ref, in.Offset) + ")"
		case along == 0:
			return "LOAD(" + address(in.Ref, in.Offset) + ")"
		}
		in.Offset[ir.Last] = 0
		return fmt.Sprintf("LOAD_ALONG(%s, %d)", address(in.Ref, in.Offset), along)
	}
}

// call spells a library function, for lane l if the value is a vector.
func (p *printer) call(v int) string {
	in := p.Code[v]
	var args []string
	for _, arg := range in.Operands() {
		name := p.operand(arg, false)
		if p.isVector(arg) {
			name += "[l]"
		}
		args = append(args, name)
	}
	return p.callWith(v, args)
}

func (p *printer) callWith(v int, args []string) string {
	in := p.Code[v]
	if in.Op == ir.Noise {
		return fmt.Sprintf("noise(%#xul, %s)", uint64(in.Ref), strings.Join(args, ", "))
	}
	return p.builtin(v, in.Op.String()) + "(" + strings.Join(args, ", ") + ")"
}

func (p *printer) builtin(v int, name string) string {
	if p.traits[v].Narrow {
		return "REAL(" + name + ")"
	}
	return "WIDE(" + name + ")"
}

// choose spells a choice between vectors of a type, or between scalars if there is no type.
func choose(vector, condition, a, b string) string {
	if vector == "" {
		return fmt.Sprintf("(%s) ? %s : %s", condition, a, b)
	}
	return fmt.Sprintf("BLEND(%s, %s, %s, %s)", vector, condition, a, b)
}

// extreme spells Min or Max so that a NaN on either side comes through.
func extreme(op ir.Op, vector, a, b string) string {
	sign := "<"
	if op == ir.Max {
		sign = ">"
	}
	return choose(vector, fmt.Sprintf("(%s %s %s) | (%[1]s != %[1]s)", a, sign, b), a, b)
}

func (p *printer) arithmetic(v int) string {
	in, isVector := p.Code[v], p.isVector(v)
	vector := ""
	if isVector {
		vector = p.typeOf(v, true)
	}
	a, b, c := p.operand(in.Args[0], isVector), p.operand(in.Args[1], isVector), p.operand(in.Args[2], isVector)
	truth := func(condition string) string {
		if !isVector {
			return condition
		}
		return choose(vector, condition, "("+vector+"){0} + 1", "("+vector+"){0}")
	}
	switch op := in.Op; {
	case op == ir.Narrow && isVector:
		return "__builtin_convertvector(" + a + ", vec)"
	case op == ir.Narrow:
		return a
	case op == ir.Neg:
		return "-" + a
	case op == ir.Not:
		return truth(a + " == 0")
	case op == ir.Abs && isVector:
		return fmt.Sprintf("(%s)((%[1]smask)%s & ~(%[1]smask)-(%[1]s){0})", vector, a)
	case op == ir.Abs:
		return p.builtin(v, "fabs") + "(" + a + ")"
	case op == ir.Min || op == ir.Max:
		return extreme(op, vector, a, b)
	case op == ir.Less:
		return truth(a + " < " + b)
	case op == ir.LessEq:
		return truth(a + " <= " + b)
	case op == ir.And:
		return truth("(" + a + " != 0) & (" + b + " != 0)")
	case op == ir.Or:
		return truth("(" + a + " != 0) | (" + b + " != 0)")
	case op == ir.MulAdd && isVector:
		return "muladd(" + a + ", " + b + ", " + c + ")"
	case op == ir.MulAdd:
		return "MULADD(" + a + ", " + b + ", " + c + ")"
	case op == ir.Select && !p.isVector(in.Args[0]):
		return choose("", p.operand(in.Args[0], false)+" != 0", b, c)
	case op == ir.Select && p.Code[in.Args[0]].Op == ir.Within:
		return choose(vector, "__builtin_convertvector("+a+", "+vector+"mask)", b, c)
	case op == ir.Select:
		return choose(vector, a+" != 0", b, c)
	}
	return fmt.Sprintf("%s %c %s", a, "+-*/"[in.Op-ir.Add], b)
}
