package difftest

import (
	"fmt"
	"strconv"
	"strings"
)

// Expressions never panic and never change a variable, since Go leaves open when variables are read. None is a
// constant as a whole, so none can overflow at compile time.

// places returns the variables, and the parts of them, that have type t.
func (g *generator) places(t *goType) (list []string) {
	var walk func(path string, at *goType, depth int)
	walk = func(path string, at *goType, depth int) {
		if at == t {
			list = append(list, path)
		}
		if depth == 0 {
			return
		}
		for _, field := range at.fields {
			walk(path+"."+field.name, field.typ, depth-1)
		}
		switch at.kind {
		case array:
			walk(fmt.Sprintf("%s[%d]", path, g.IntN(3)), at.elem, depth-1)
		case slice:
			walk(fmt.Sprintf("%s[%d%%len(%[1]s)]", path, g.IntN(5)), at.elem, depth-1)
		case pointer:
			walk("(*"+path+")", at.elem, depth-1)
		}
	}
	for _, v := range g.vars {
		walk(v.name, v.typ, 2)
	}
	return list
}

func (g *generator) constant(t *goType) string {
	switch t.kind {
	case integer:
		return pick(g, "1", "2", "3", "7", "100", "127", "7/2", "1<<4", "'a'", "1e1")
	case float:
		return pick(g, "0.1", "2", "-1.5", "1e30", "1e-30", "(7/2)", "(1/3.0)", "16777217")
	case imaginary:
		return pick(g, "1i", "2", "(0.5-3i)")
	case text:
		return pick(g, `""`, `"a"`, `"héllo"`, `"世界"`, `"\xff."`)
	}
	return pick(g, "true", "false")
}

func (g *generator) expr(t *goType, depth int) string {
	if places := g.places(t); len(places) > 0 && g.IntN(2+2*max(depth, 0)) < 2 {
		return pick(g, places...)
	}
	if depth <= 0 {
		return g.literal(t, 0)
	}
	same := func() string { return g.expr(t, depth-1) }
	switch g.IntN(14) {
	case 0:
		return fmt.Sprintf("note[%s](%d, %s)", t.name, g.IntN(100), same())
	case 1:
		return fmt.Sprintf("choose[%s](%s, %s, %s)", t.name, g.expr(g.named("bool"), depth-1), same(), same())
	case 2:
		return pick(g, "viaStack", "last") + "[" + t.name + "](" + same() + ")"
	case 3:
		return fmt.Sprintf("func() %s { return %s }()", t.name, same())
	case 4:
		return fmt.Sprintf("any(%s).(%s)", same(), t.name)
	case 5:
		if f := g.ofKind(function); f.elem == t {
			return fmt.Sprintf("(%s)(%s)", g.expr(f, depth-1), g.expr(g.named("int"), depth-1))
		}
	}
	return g.operation(t, depth-1)
}

func (g *generator) operation(t *goType, depth int) string {
	of := func(t *goType) string { return g.expr(t, depth) }
	right := func() string {
		if g.IntN(3) == 0 {
			return "(" + g.constant(t) + ")"
		}
		return of(t)
	}
	var forms []func() string
	add := func(format string, operands ...func() string) {
		forms = append(forms, func() string {
			args := make([]any, len(operands))
			for i, operand := range operands {
				args[i] = operand()
			}
			return t.name + "(" + fmt.Sprintf(format, args...) + ")" // the conversion also forbids fused multiply-add
		})
	}
	same := func() string { return of(t) }
	some := func(kinds ...kind) func() string { return func() string { return of(g.ofKind(kinds...)) } }
	switch t.kind {
	case integer:
		add("%s "+pick(g, "+", "-", "*", "&", "|", "^", "&^")+" %s", same, right)
		add("%s "+pick(g, "/", "%%")+" (%s | 1)", same, same)
		add("%s "+pick(g, "<<", ">>")+" (%s & 71)", same, some(integer))
		add(pick(g, "-", "^", "")+"%s", some(integer))
		add(pick(g, "min", "max", "sum")+"(%s, %s)", same, right)
		add("whole(float64(%s))", some(float))
		add("len(%s)", some(text, slice, table))
		add("(%s + \"x\")[0]", some(text))
	case float:
		add("%s "+pick(g, "+", "-", "*", "/")+" %s", same, right)
		add(pick(g, "-", "")+"%s", some(integer, float))
		add(pick(g, "min", "max", "sum")+"(%s, %s)", same, right)
		add("%s.Area()", some(shape))
		add(pick(g, "real", "imag")+"(%s)", some(imaginary))
	case imaginary:
		add("%s "+pick(g, "+", "-")+" %s", same, right)
		add("complex(float64(%s), float64(%s))", some(float), some(integer))
	case text:
		add("short(%s + %s)", same, right)
		add("short(fmt.Sprint(%s))", some(integer, float, structure, anything))
		add(pick(g, "[]rune", "[]byte")+"(%s)", some(text))
		add("rune(%s)", some(integer))
		add("max(%s, %s)", same, right)
	case boolean:
		ordered, other := g.ofKind(integer, float, text), pick(g, g.types...)
		operand := func() string { return of(ordered) }
		add("%s "+pick(g, "<", "<=", ">", ">=", "==", "!=")+" %s", operand, operand)
		add("order(%s, %s) < 0", operand, operand)
		add("%s "+pick(g, "&&", "||")+" "+pick(g, "!", "")+"%s", same, same)
		if operand := func() string { return of(other) }; other.comparable() {
			add(pick(g, "%s", "any(%s)")+pick(g, " == ", " != ")+"%s", operand, operand)
		}
	case slice:
		// Clipping first keeps the result from depending on how much room append leaves.
		return fmt.Sprintf("append(slices.Clip(%s), %s)[%d:]", of(t), of(t.elem), g.IntN(2))
	default:
		return g.literal(t, depth)
	}
	return pick(g, forms...)()
}

func (g *generator) literal(t *goType, depth int) string {
	var parts []string
	switch t.kind {
	case structure:
		keyed := g.IntN(2) == 0
		for _, field := range t.fields {
			if parts = append(parts, g.expr(field.typ, depth)); keyed {
				parts[len(parts)-1] = field.name + ": " + parts[len(parts)-1]
			}
		}
	case array, slice:
		parts = []string{g.expr(t.elem, depth), g.expr(t.elem, 0), g.expr(t.elem, 0)}
	case table:
		parts = []string{strconv.Quote(pick(g, "a", "b")) + ": " + g.expr(t.elem, depth)}
	case pointer:
		if places := g.places(t.elem); len(places) > 0 {
			return fmt.Sprintf("(%s)(&%s)", t.name, pick(g, places...))
		}
		return fmt.Sprintf("(%s)(new(%s))", t.name, g.expr(t.elem, depth))
	case function:
		// It may not call a function variable, or it could end up calling itself.
		outer, param := g.vars, variable{g.fresh("n"), g.named("int")}
		g.vars = []variable{param}
		for _, v := range outer {
			if v.typ.kind != function {
				g.vars = append(g.vars, v)
			}
		}
		defer func() { g.vars = outer }()
		return fmt.Sprintf("(%s)(func(%s int) %s { return %s })", t.name, param.name, t.elem.name, g.expr(t.elem, depth))
	case shape:
		return "Shape(" + g.expr(g.named(pick(g, "Kelvin", "Point", "Tagged")), depth) + ")"
	case anything:
		content := pick(g, "int", "Count", "float32", "Kelvin", "Label", "string", "Point", "Shape")
		return "any(" + g.expr(g.named(content), depth) + ")"
	default:
		return fmt.Sprintf("id[%s](%s)", t.name, g.constant(t))
	}
	return "(" + t.name + "{" + strings.Join(parts, ", ") + "})"
}
