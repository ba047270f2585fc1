// Package difftest compares the interpreter with the Go compiler. It generates random well-typed programs whose
// output the language specification fixes, and its tests run each both ways.
package difftest

import (
	_ "embed" // for prelude
	"fmt"
	"math/rand/v2"
	"strings"
)

// prelude declares the types and functions that all generated code shares.
//
//go:embed prelude.txt
var prelude string

// A Program is a list of independent cases.
type Program struct {
	// Declarations come first, and need the imports "cmp", "errors", "fmt", "iter", "maps" and "slices".
	Declarations string
	// Cases are lists of statements, in parts. Each is as valid at the top level of cells as in a function.
	Cases [][3]string
}

// Generate returns the program of a seed.
func Generate(seed uint64, cases int) Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	p := Program{Declarations: prelude + g.declareTypes()}
	for range cases {
		g.vars = nil
		p.Cases = append(p.Cases, [3]string{g.statements(6+g.IntN(6), 3), g.statements(6+g.IntN(6), 3), g.showAll(0)})
	}
	return p
}

// Source returns the whole as a file for the compiler. It prints separator after each case.
func (p Program) Source(separator string) string {
	var text strings.Builder
	text.WriteString(`package main; import ("cmp"; "errors"; "fmt"; "iter"; "maps"; "slices")` + "\n" + p.Declarations)
	text.WriteString("\nfunc main() {\nfor _, run := range []func(){\n")
	for _, parts := range p.Cases {
		fmt.Fprintf(&text, "func() {\n%s},\n", strings.Join(parts[:], ""))
	}
	fmt.Fprintf(&text, "} {\nrun()\nfmt.Print(%q)\n}\n}\n", separator)
	return text.String()
}

type kind int

const (
	integer kind = iota
	float
	imaginary
	text
	boolean
	structure
	array
	slice // never empty
	table // keyed by string, and never nil
	pointer
	function // from int
	shape
	anything
)

type goType struct {
	name   string
	kind   kind
	elem   *goType
	fields []variable
}

type variable struct {
	name string
	typ  *goType
}

type generator struct {
	*rand.Rand
	types  []*goType
	vars   []variable
	names  int
	loops  []string // the labels around the current statement
	result *goType  // of the function literal that it is in, if that has one
}

func pick[T any](g *generator, list ...T) T { return list[g.IntN(len(list))] }

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) named(name string) *goType {
	for _, t := range g.types {
		if t.name == name {
			return t
		}
	}
	panic("no type " + name)
}

func (g *generator) ofKind(kinds ...kind) *goType {
	for wanted := pick(g, kinds...); ; {
		if t := pick(g, g.types...); t.kind == wanted {
			return t
		}
	}
}

// declareTypes lists the prelude's types, and invents more.
func (g *generator) declareTypes() string {
	for k, names := range []string{
		integer: "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 Count", float: "float32 float64 Kelvin",
		imaginary: "complex128", text: "string Label", boolean: "bool", shape: "Shape", anything: "any",
	} {
		for name := range strings.FieldsSeq(names) {
			g.types = append(g.types, &goType{name: name, kind: kind(k)})
		}
	}
	point := &goType{name: "Point", kind: structure, fields: []variable{{"x", g.named("int")}, {"Y", g.named("float64")}}}
	g.types = append(g.types, point,
		&goType{name: "Tagged", kind: structure, fields: []variable{{"Point", point}, {"tag", g.named("Label")}}})
	var declarations strings.Builder
	for i := range 30 {
		t := g.compose(structure + kind(i)%(function-structure+1))
		if g.IntN(2) == 0 {
			name := g.fresh("T")
			fmt.Fprintf(&declarations, "type %s %s\n", name, t.name)
			t.name = name
		}
		g.types = append(g.types, t)
	}
	return declarations.String()
}

func (g *generator) compose(k kind) *goType {
	// Pointers and functions print as addresses, so they are never part of another type.
	part := func() *goType {
		for {
			if t := pick(g, g.types...); t.kind != pointer && t.kind != function {
				return t
			}
		}
	}
	t := &goType{kind: k, elem: part()}
	prefixes := map[kind]string{array: "[3]", slice: "[]", table: "map[string]", pointer: "*", function: "func(int) "}
	t.name = prefixes[k] + t.elem.name
	if k == structure {
		t.name, t.elem = "struct{", nil
		for range 1 + g.IntN(3) {
			field := variable{g.fresh(pick(g, "f", "F")), part()}
			t.name, t.fields = t.name+field.name+" "+field.typ.name+"; ", append(t.fields, field)
		}
		t.name += "}"
	}
	return t
}

func (t *goType) comparable() bool {
	for _, field := range t.fields {
		if !field.typ.comparable() {
			return false
		}
	}
	return t.kind <= structure || t.kind == array && t.elem.comparable()
}
