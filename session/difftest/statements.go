package difftest

import (
	"fmt"
	"slices"
	"strings"
)

func (g *generator) statements(n, depth int) string {
	var list strings.Builder
	for range n {
		forms := []func() string{g.define, g.define, g.assign, g.update, g.exchange, g.show, g.jump, g.useMap, g.move}
		if depth > 0 && g.IntN(3) == 0 {
			forms = nil
			for _, form := range []func(int) string{
				g.branch, g.loop, g.ranging, g.cases, g.typeCases, g.guarded, g.concurrent, g.repeat,
			} {
				forms = append(forms, func() string { return form(depth - 1) })
			}
		}
		list.WriteString(pick(g, forms...)() + "\n")
	}
	return list.String()
}

// block returns statements in a scope that has some more variables.
func (g *generator) block(depth int, more ...variable) string {
	mark := len(g.vars)
	g.vars = append(g.vars, more...)
	defer func() { g.vars = g.vars[:mark] }()
	return "\n" + g.statements(1+g.IntN(4), depth) + g.showAll(mark)
}

// body is block for a function literal.
func (g *generator) body(result *goType, depth int, more ...variable) string {
	loops, outer := g.loops, g.result
	g.loops, g.result = nil, result
	defer func() { g.loops, g.result = loops, outer }()
	return g.block(depth, more...)
}

func (g *generator) print(v variable) string {
	switch v.typ.kind {
	case pointer:
		v.name = "*" + v.name
	case function:
		v.name += "(3)"
	}
	return fmt.Sprintf("fmt.Printf(%q, %s)\n", pick(g, "%v\n", "%+v\n", "%#v\n", "%T %[1]v\n"), v.name)
}

func (g *generator) showAll(from int) (text string) {
	for _, v := range g.vars[from:] {
		text += g.print(v)
	}
	return text
}

func (g *generator) show() string {
	t := pick(g, g.types...)
	return g.print(variable{"(" + g.expr(t, 3) + ")", t})
}

func (g *generator) define() string {
	a, b := variable{g.fresh("v"), pick(g, g.types...)}, variable{g.fresh("v"), pick(g, g.types...)}
	x, y := g.expr(a.typ, 3), g.expr(b.typ, 2)
	switch g.vars = append(g.vars, a); g.IntN(4) {
	case 0:
		return fmt.Sprintf("var %s %s = %s", a.name, a.typ.name, x)
	case 1:
		g.vars = append(g.vars, b)
		return fmt.Sprintf("%s, %s := swap(%s, %s)", b.name, a.name, x, y)
	}
	return a.name + " := " + x
}

// target returns something to assign to, of one of some kinds or of any. It is "" if there is nothing.
func (g *generator) target(kinds ...kind) (string, *goType) {
	for range 20 {
		t := pick(g, g.types...)
		if places := g.places(t); len(places) > 0 && (kinds == nil || slices.Contains(kinds, t.kind)) {
			return pick(g, places...), t
		}
	}
	return "", nil
}

func (g *generator) assign() string {
	if place, t := g.target(); t != nil {
		return place + " = " + g.expr(t, 3)
	}
	return g.define()
}

func (g *generator) update() string {
	place, t := g.target(integer, float)
	switch {
	case t == nil:
		return g.define()
	case g.IntN(3) == 0:
		return place + pick(g, "++", "--", " *= "+g.constant(t))
	case t.kind == integer:
		return place + pick(g, " += ", " -= ", " *= ", " ^= ", " &^= ") + g.expr(t, 2)
	}
	return place + pick(g, " += ", " -= ", " /= ") + g.expr(t, 2)
}

func (g *generator) exchange() string {
	a, t := g.target()
	b, u := g.target()
	if t == nil || u == nil {
		return g.define()
	}
	if t == u {
		return fmt.Sprintf("%s, %s = %[2]s, %[1]s", a, b)
	}
	return fmt.Sprintf("%s, %s = %s, %s", a, b, g.expr(t, 2), g.expr(u, 2))
}

func (g *generator) useMap() string {
	m, t := g.target(table)
	if t == nil {
		return g.define()
	}
	key := "string(" + g.expr(g.ofKind(text), 1) + ")"
	return pick(g,
		fmt.Sprintf("%s[%s] = %s", m, key, g.expr(t.elem, 2)),
		fmt.Sprintf("delete(%s, %s)", m, key),
		fmt.Sprintf("if v, ok := %s[%s]; true { fmt.Println(v, ok, keys(%[1]s)) }", m, key))
}

// move calls a pointer method, at once or through a method value that outlives a change.
func (g *generator) move() string {
	places := g.places(g.named(pick(g, "Point", "Tagged")))
	if len(places) == 0 {
		return g.define()
	}
	form := pick(g, "%s.Move(%s)", "{ move, area := %s.Move, %[1]s.Area; move(%s); fmt.Println(area(), &%[1]s) }")
	return fmt.Sprintf(form, pick(g, places...), g.expr(g.named("int"), 1))
}

func (g *generator) condition() string { return g.expr(g.named("bool"), 3) }

func (g *generator) jump() string {
	var exits []string
	for _, label := range g.loops {
		exits = append(exits, "break "+label, "continue "+label, "continue")
	}
	if g.result != nil {
		exits = append(exits, "return", "return "+g.expr(g.result, 2))
	}
	if exits == nil {
		return g.show()
	}
	return fmt.Sprintf("if %s { %s }", g.condition(), pick(g, exits...))
}

func (g *generator) branch(depth int) string {
	return fmt.Sprintf("if %s {%s} else if %s {%s} else {%s}",
		g.condition(), g.block(depth), g.condition(), g.block(depth), g.block(depth))
}

func (g *generator) labelled(header, first string, depth int, vars ...variable) string {
	label := g.fresh("L")
	g.loops = append(g.loops, label)
	defer func() { g.loops = g.loops[:len(g.loops)-1] }()
	return fmt.Sprintf("%s: for %s {\nif false { continue %[1]s }\n%[3]s%s}", label, header, first, g.block(depth, vars...))
}

// loop captures each iteration's variable, which the body may change.
func (g *generator) loop(depth int) string {
	i, saved := variable{g.fresh("i"), g.ofKind(integer)}, g.fresh("saved")
	header := fmt.Sprintf("%s, n := %s(0), 0; n < 3; %[1]s, n = %[1]s+1, n+1", i.name, i.typ.name)
	capture := fmt.Sprintf("%s = append(%[1]s, func() any { return %s })", saved, i.name)
	return fmt.Sprintf("{ var %s []func() any\n%s\nfor _, f := range %[1]s { fmt.Println(f()) } }",
		saved, g.labelled(header, capture, depth, i))
}

func (g *generator) ranging(depth int) string {
	k, v := variable{g.fresh("k"), g.named("int")}, variable{name: g.fresh("e")}
	var over string
	switch t := g.ofKind(array, slice, text, integer, function); t.kind {
	case integer:
		k.typ = t
		return g.labelled(fmt.Sprintf("%s := range %s & 3", k.name, g.expr(t, 1)), "", depth, k)
	case function:
		over, v.typ = "pairs(3)", g.named("string")
	case text:
		over, v.typ = "(string("+g.expr(t, 1)+") + \"...\")[:3]", g.named("int32")
	case slice:
		over, v.typ = "func(s "+t.name+") "+t.name+" { return s[:min(len(s), 3)] }("+g.expr(t, 1)+")", t.elem
	default:
		over, v.typ = g.expr(t, 1), t.elem
	}
	return g.labelled(fmt.Sprintf("%s, %s := range (%s)", k.name, v.name, over), "", depth, k, v)
}

func (g *generator) cases(depth int) string {
	t := g.ofKind(integer, text, boolean)
	clauses := []string{"default:"}
	for range 3 {
		clauses = append(clauses, "case "+g.expr(t, 1)+", "+g.expr(t, 1)+":")
	}
	g.Shuffle(len(clauses), func(i, j int) { clauses[i], clauses[j] = clauses[j], clauses[i] })
	for i := range clauses {
		if clauses[i] += g.block(depth); i < len(clauses)-1 {
			clauses[i] += pick(g, "", "", "fallthrough\n", "if "+g.condition()+" { break }\nfmt.Println()\n")
		}
	}
	return fmt.Sprintf("switch %s {\n%s}", g.expr(t, 1), strings.Join(clauses, ""))
}

func (g *generator) typeCases(depth int) string {
	name, names := g.fresh("t"), []string{"int", "Count", "Kelvin", "Label", "Point", "Shape"}
	g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	text := fmt.Sprintf("switch %s := (%s).(type) {\n", name, g.expr(g.named("any"), 2))
	for _, typeName := range names[:3] {
		text += "case " + typeName + ":" + g.block(depth, variable{name, g.named(typeName)})
	}
	return text + "case nil, fmt.Stringer, float32:" + g.block(depth, variable{name, g.named("any")}) + "}"
}

// guarded is a function with a named result, deferred calls, and perhaps a panic.
func (g *generator) guarded(depth int) string {
	r := variable{g.fresh("r"), g.ofKind(integer, float, text)}
	n := "wrap(" + g.expr(g.ofKind(integer), 1) + ", 4)"
	fault := pick(g, "", "_ = []int{1, 2}["+n+"]", "_ = 1 / "+n, "_ = \"ab\"[1:"+n+"]", "_ = *id[*Point](nil)",
		"_ = ("+g.expr(g.named("any"), 1)+").(Shape)", "_ = ("+g.expr(g.named("any"), 1)+").(Count)",
		"map[int]int(nil)[0]++", "_ = 1 << ("+n+" - 2)",
		"panic(fmt.Errorf(\"at %d: %w\", 1, Fault{"+n+"}))", "_ = [2]int(make([]int, "+n+"))")
	return fmt.Sprintf("fmt.Println(func() (%s %s) {\ndefer func() { explain(recover())%s}()\n"+
		"defer fmt.Println(%[1]s, %[4]s)\n{%s}\n%s\nreturn %s\n}())",
		r.name, r.typ.name, g.body(nil, depth, r), g.expr(r.typ, 1), g.body(r.typ, depth, r), fault, g.expr(r.typ, 1))
}

// concurrent takes turns with a goroutine, so the outcome is fixed.
func (g *generator) concurrent(depth int) string {
	v := variable{g.fresh("c"), pick(g, g.types...)}
	return fmt.Sprintf("{ ch := make(chan (%s))\ngo func(%s %[1]s) {%[3]sch <- %[2]s\nclose(ch) }(%[4]s)\n"+
		"select {\ncase <-(chan int)(nil):\ncase %[2]s, ok := <-ch:\nfmt.Println(ok)%[5]s}\nfor range ch {} }",
		v.typ.name, v.name, g.body(nil, depth, v), g.expr(v.typ, 2), g.block(depth, v))
}

func (g *generator) repeat(depth int) string {
	return fmt.Sprintf("{ turns := 0\n%s: {%s}\nif turns++; turns < 2 { goto %[1]s } }", g.fresh("G"), g.block(depth))
}
