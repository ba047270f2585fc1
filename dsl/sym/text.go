package sym

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// How tightly a form binds, as in Go.
const (
	bindOr = iota + 1
	bindAnd
	bindCompare
	bindSum
	bindProduct
	bindUnary
	bindAtom
)

// printer writes an expression in one notation. Shared operands can make the
// text exponentially longer than the expression, so it stops at a limit.
type printer struct {
	strings.Builder
	limit int
	// form returns a template, in which \x00, \x01 and \x02 stand for the operands.
	form        func(*Node) form
	open, close string
}

type form struct {
	template string
	binds    int
	needs    [3]int // how tightly each operand must bind to go without brackets
}

func (p *printer) print(n *Node, needs int) {
	f := p.form(n)
	if p.Len() > p.limit {
		f = form{template: "…", binds: bindAtom}
	}
	if f.binds < needs {
		p.WriteString(p.open)
		defer p.WriteString(p.close)
	}
	for _, r := range f.template {
		if r < rune(len(n.Args)) {
			p.print(n.Args[r], f.needs[r])
		} else {
			p.WriteRune(r)
		}
	}
}

func (n *Node) text(limit int) string {
	p := printer{limit: limit, form: textForm, open: "(", close: ")"}
	p.print(n, 0)
	if text := []rune(p.String()); len(text) > limit {
		return string(text[:limit]) + "…"
	}
	return p.String()
}

// String returns the expression as it would be typed.
func (n *Node) String() string { return n.text(10_000) }

// Brief returns the expression cut short enough for a message.
func (n *Node) Brief() string { return n.text(80) }

func atom(template string) form { return form{template: template, binds: bindAtom} }

func infix(sign string, binds int) form {
	return form{"\x00" + sign + "\x01", binds, [3]int{binds, binds + 1}}
}

func prefix(sign string) form { return form{sign + "\x00", bindUnary, [3]int{bindAtom}} }

// label quotes a name that would not read as one word.
func label(name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	if name == "" || strings.ContainsFunc(name, odd) {
		return strconv.Quote(name)
	}
	return name
}

func axisName(axis int) string { return "xyz"[axis : axis+1] }

func textForm(n *Node) form {
	switch n.Kind {
	case Number:
		if n.Value < 0 {
			return form{template: fmt.Sprint(n.Value), binds: bindUnary}
		}
		return atom(fmt.Sprint(n.Value))
	case Param:
		return atom(label(n.Parameter.Name))
	case Coordinate:
		return atom(axisName(n.Axis))
	case Time, LevelTime:
		return atom("t")
	case TimeStep:
		return atom("dt")
	case Value:
		return atom(label(n.Field.Name) + [...]string{".Prev()", "", ".Next()"}[n.Level-Prev])
	case Column:
		return atom(label(n.Series.Name))
	case Noise:
		return atom(fmt.Sprintf("Noise(%d)", n.Seed))
	case Derivative:
		return atom("D" + strings.Repeat(axisName(n.Axis), n.Stencil.Degree) + "(\x00" + n.stencilOptions() + ")")
	case Laplacian:
		return atom("Laplace(\x00" + n.stencilOptions() + ")")
	case Gradient:
		return atom("Grad(\x00" + n.stencilOptions() + ")")
	case Divergence:
		return atom("Div(\x00" + n.stencilOptions() + ")")
	case Shifted:
		return atom("Shift(\x00, " + n.offsetList() + ")")
	case Rate:
		if n.Stencil.Degree == 1 && n.Stencil.Side != Forward {
			return atom("Dt(\x00, " + n.Stencil.Side.String() + ")")
		}
		return atom(rateName(n.Stencil) + "(\x00)")
	case Product:
		return form{label(n.Matrix.Name) + "*\x00", bindProduct, [3]int{bindUnary}}
	case Wavelet:
		return atom("Ricker(\x00)")
	default:
		return pointwiseText(n.Op)
	}
}

func (s Side) String() string { return [...]string{"Centred", "Forward", "Backward"}[s] }

func (n *Node) stencilOptions() string {
	text, usual := "", 1
	if n.Stencil.Side != Centred {
		text = ", " + n.Stencil.Side.String()
	} else {
		usual = n.Grid.Order
	}
	if n.Stencil.Order != usual {
		text += fmt.Sprintf(", Order(%d)", n.Stencil.Order)
	}
	return text
}

func (n *Node) offsetList() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(n.Offset[:n.Grid.Dims]), "[]"), " ", ", ")
}

func pointwiseText(op ir.Op) form {
	switch op {
	case ir.Neg:
		return prefix("-")
	case ir.Not:
		return prefix("!")
	case ir.Add:
		return infix(" + ", bindSum)
	case ir.Sub:
		return infix(" - ", bindSum)
	case ir.Mul:
		return infix("*", bindProduct)
	case ir.Quo:
		return infix("/", bindProduct)
	case ir.Less:
		return infix(" < ", bindCompare)
	case ir.LessEq:
		return infix(" <= ", bindCompare)
	case ir.And:
		return infix(" && ", bindAnd)
	case ir.Or:
		return infix(" || ", bindOr)
	case ir.Select:
		return atom("Where(\x00, \x01, \x02)")
	default:
		name := op.String()
		return atom(strings.ToUpper(name[:1]) + name[1:] + [...]string{1: "(\x00)", 2: "(\x00, \x01)"}[op.Arity()])
	}
}
