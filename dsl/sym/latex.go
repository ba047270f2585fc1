package sym

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// Latex returns the expression as mathematics, without delimiters.
func (n *Node) Latex() string {
	p := printer{limit: 20_000, form: latexForm, open: `\left(`, close: `\right)`}
	p.print(n, 0)
	return p.String()
}

// latexName keeps a name as text: nothing in it can start a command or end the formula.
func latexName(name string) string {
	greek := strings.Fields(`alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau
		phi chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega`)
	if slices.Contains(greek, name) {
		return `{\` + name + `}`
	}
	if runes := []rune(name); len(runes) == 1 && unicode.IsLetter(runes[0]) {
		return "{" + name + "}"
	}
	var b strings.Builder
	for _, r := range name {
		switch {
		case strings.ContainsRune("#$%&_{}", r):
			b.WriteString(`\` + string(r))
		case r == '\\':
			b.WriteString(`\backslash{}`)
		case r == '^':
			b.WriteString(`\hat{}`)
		case r == '~':
			b.WriteString(`\sim{}`)
		case r == '<':
			b.WriteString(`\lt{}`)
		case r == '>':
			b.WriteString(`\gt{}`)
		case r == ' ' || !unicode.IsPrint(r):
			b.WriteString(`\ `)
		default:
			b.WriteRune(r)
		}
	}
	return `\mathrm{` + b.String() + `}`
}

func latexNumber(x float64) form {
	text := fmt.Sprint(x)
	f := atom(text)
	if digits, exponent, found := strings.Cut(text, "e"); found {
		sign := strings.TrimPrefix(exponent[:1], "+")
		f = form{template: digits + `\times 10^{` + sign + strings.TrimLeft(exponent[1:], "0") + `}`, binds: bindProduct}
	}
	if math.IsInf(x, 0) {
		f.template = strings.TrimPrefix(text[:1], "+") + `\infty `
	}
	if x < 0 {
		f.binds = bindSum
	}
	return f
}

// operator applies a symbol to what follows it.
func operator(symbol string) form { return form{symbol + " \x00", bindUnary, [3]int{bindUnary}} }

// endsInOperator reports whether a factor written after n would seem to be under a ∇ of n's.
func endsInOperator(n *Node) bool {
	if n.Kind == Pointwise && n.Op == ir.Mul {
		n = n.Args[1]
	}
	return n.Kind == Laplacian || n.Kind == Gradient || n.Kind == Divergence
}

func partial(variable string, s Stencil, plain Side) form {
	d := `\partial`
	if s.Side != plain {
		d += [...]string{Centred: `_{0}`, Forward: `_{+}`, Backward: `_{-}`}[s.Side]
	}
	power := [...]string{1: "", 2: "^{2}"}[s.Degree]
	return form{`\frac{` + d + power + " \x00}{\\partial " + variable + power + "}", bindUnary, [3]int{bindUnary}}
}

func latexForm(n *Node) form {
	switch n.Kind {
	case Number:
		return latexNumber(n.Value)
	case Param:
		return atom(latexName(n.Parameter.Name))
	case TimeStep:
		return atom(`{\Delta t}`)
	case Value:
		return atom("{" + latexName(n.Field.Name) + [...]string{"^{n-1}", "", "^{n+1}"}[n.Level-Prev] + "}")
	case Column:
		return atom(latexName(n.Series.Name))
	case Noise:
		return atom(fmt.Sprintf(`\operatorname{noise}(%d)`, n.Seed))
	case Derivative:
		return partial(axisName(n.Axis), n.Stencil, Centred)
	case Laplacian:
		return operator(`\nabla^{2}`)
	case Gradient:
		return operator(`\nabla`)
	case Divergence:
		return operator(`\nabla \cdot`)
	case Shifted:
		return form{"{\x00}_{[" + n.offsetList() + "]}", bindAtom, [3]int{bindAtom}}
	case Rate:
		return partial("t", n.Stencil, [...]Side{1: Forward, 2: Centred}[n.Stencil.Degree])
	case Product:
		return form{latexName(n.Matrix.Name) + " \\, \x00", bindProduct, [3]int{bindUnary}}
	case Wavelet:
		return atom("\\operatorname{Ricker}\\left(\x00\\right)")
	case Pointwise:
		return pointwiseLatex(n)
	default:
		return textForm(n)
	}
}

func pointwiseLatex(n *Node) form {
	switch n.Op {
	case ir.Neg:
		return form{"-\x00", bindSum, [3]int{bindProduct}}
	case ir.Not:
		return prefix(`\lnot `)
	case ir.Mul:
		f := infix(` \, `, bindProduct)
		if n.Args[1].Kind == Number {
			f = infix(` \cdot `, bindProduct)
		}
		if endsInOperator(n.Args[0]) {
			f.needs[0] = bindAtom
		}
		return f
	case ir.Quo:
		return form{template: "\\frac{\x00}{\x01}", binds: bindUnary}
	case ir.Pow:
		return form{"{\x00}^{\x01}", bindUnary, [3]int{bindAtom}}
	case ir.Sqrt:
		return atom("\\sqrt{\x00}")
	case ir.Abs:
		return atom("\\left|\x00\\right|")
	case ir.Less:
		return infix(` \lt `, bindCompare)
	case ir.LessEq:
		return infix(` \le `, bindCompare)
	case ir.And:
		return infix(` \land `, bindAnd)
	case ir.Or:
		return infix(` \lor `, bindOr)
	case ir.Select:
		return atom("\\begin{cases} \x01 & \\text{if } \x00 \\\\ \x02 & \\text{otherwise} \\end{cases}")
	case ir.Add, ir.Sub:
		return pointwiseText(n.Op)
	default:
		return atom(`\` + n.Op.String() + [...]string{1: "\\left(\x00\\right)", 2: "\\left(\x00, \x01\\right)"}[n.Op.Arity()])
	}
}
