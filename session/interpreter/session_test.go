package interpreter

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
)

// fails runs a cell whose error must match a pattern.
func (n *notebook) fails(cell string, kind Kind, pattern string) Error {
	n.t.Helper()
	_, err := n.try(cell)
	e, ok := errors.AsType[*Error](err)
	if !ok {
		n.t.Fatalf("%s\ngave %v, want an *Error", cell, err)
	}
	if e.Kind != kind || !regexp.MustCompile(pattern).MatchString(e.Error()) {
		n.t.Errorf("%s\ngave %s: %v (%v)\nwant %s: %s", cell, e.Kind, e, e.Cause, kind, pattern)
	}
	return *e
}

// Each story is a list of cells, and then the value of the last.
func TestDeclaringAgain(t *testing.T) {
	const circle = "type C struct{ r int }\nfunc (c C) Area() int { return c.r * c.r }\n"
	for name, story := range map[string][]string{
		"reads the earlier one":          {"x := 2", "x := x + 1", `var x = fmt.Sprint(x, "!")`, "x", "3!"},
		"twice in one cell":              {"x := 1\nx := fmt.Sprint(x, x)\nvar x = len(x)\nx", "3"},
		"pointers keep the earlier one":  {"x := 1\np := &x", "x := 2", "*p + x", "3"},
		"closures see the new one":       {"k := 1\nf := func() int { return k }", "k := 5", "f()", "5"},
		"functions see another type":     {"k := 1\nfunc f() any { return k * 2 }", "k := 1.25", "f()", "2.5"},
		"and keep the old if it misfits": {"k := 1\nfunc f() int { return k * 2 }", `k := "a"`, "f()", "2"},
		"and see it once it fits again":  {"k := 1\nfunc f() int { return k * 2 }", `k := "a"`, "k := 4", "f()", "8"},
		"the initialiser sees the old":   {"k := 1\nfunc f() int { return k + 1 }", "k := f()", "k := f()", "k", "3"},
		"the old and a twin":             {"k := 1", "k := float64(k) / 2\nfunc f() float64 { return k }", "f()", "0.5"},
		"callers see a new body": {
			"func f() int { return 1 }\nfunc g() int { return f() }", "func f() int { return 2 }", "g()", "2",
		},
		"callers see a new signature": {
			"func f(int) int { return 1 }\nfunc g() any { return f(3) }",
			"func f(x float64) float64 { return x / 2 }", "g()", "1.5",
		},
		"a function becomes a variable": {
			"func f() int { return 1 }\nfunc g() int { return f() }", "f := func() int { return 7 }", "g()", "7",
		},
		"a function value is a copy": {"func f() int { return 1 }\nh := f", "func f() int { return 2 }", "h()", "1"},
		"constants":                  {"const n = 2\nfunc f() int { return n }", "const n = 3", "f()", "3"},
		"a constant changes kind":    {"const n = 2\nfunc f() any { return n }", `const n = "two"`, "f()", "two"},
		"array lengths":              {"const n = 2\ntype V [n]int\nfunc f() V { return V{} }", "const n = 3", "f()", "[0 0 0]"},
		"generic functions": {
			"func f[T any](T) int { return 1 }\nfunc g[T any](x T) int { return f(x) }\nfunc h() int { return g(0) }",
			"h()", "func f[T any](T) int { return 2 }", "h()", "2",
		},
		"generic methods": {
			"type P struct{}\nfunc (P) N[T any](T) int { return 1 }\np := P{}\nfunc h() int { return p.N(0.5) }",
			"h()", "func (P) N[U any](U) int { return 2 }", "h() + 10*p.N(``)", "22",
		},
		"a closure sees a generic method's new body": {
			"type P struct{}\nfunc (P) N[T any](T) int { return 1 }\nf := func() int { return P{}.N(0) }",
			"func (P) N[T any](T) int { return 2 }", "f()", "2",
		},
		"generic methods of generic types": {
			"type L[T any] []T\nfunc (L[T]) To[U any]() L[U] { return nil }\nl := L[int]{}\nfunc h() any { return l.To[bool]() }",
			"h()", "func (L[T]) To[U any]() L[U] { return make(L[U], 1) }", "h()", "[false]",
		},
		"a generic method with another signature": {
			"type L[T any] []T\nfunc (L[T]) N[U any](U) int { return 1 }\nl := L[int]{}\nfunc h() int { return l.N(0) }",
			"h()", "func (*L[T]) N[V any](V, ...T) int { return 2 }", "h()", "2",
		},
		"a generic method with another result": {
			"type P struct{}\nfunc (P) N[T any](T) int { return 1 }\np := P{}\nfunc h() any { return p.N(0) }",
			"func (P) N[T any](T) string { return `two` }", "h()", "two",
		},
		"a generic method that takes fewer types": {
			"type P struct{}\nfunc (P) N[T any](x T) T { return x }\np := P{}\nfunc h() bool { return p.N(true) }",
			"func (P) N[T ~int](x T) T { return 2 * x }", "fmt.Sprint(h(), p.N(4))", "true 8",
		},
		"methods of generic types": {
			"type B[T any] struct{ v T }\nfunc (b B[T]) String() string { return `a` }\nvar b any = B[int]{}\nc := B[int]{}",
			"func (b B[T]) String() string { return `b` }", "fmt.Sprint(b, c)", "b b",
		},
		"the same type again":            {circle + "c := C{2}", circle, "func f(c C) int { return c.Area() }", "f(c)", "4"},
		"methods stay with a new layout": {circle, "type C struct{ name string; r int }", "C{`a`, 3}.Area()", "9"},
		"old values keep the old layout": {
			circle + "c := C{2}", "type C struct{ d float64 }\nfunc (c C) Area() int { return 0 }", "c.Area() + c.r",
			"6",
		},
		"a later method": {
			circle + "cs := map[string][]*C{`a`: {{2}}}", "func (c *C) Grow() { c.r++ }",
			"cs[`a`][0].Grow()\ncs[`a`][0].Area()", "9",
		},
		"a later String": {
			circle + "c := C{2}\nall := map[any]any{c: []any{&c}}\nfunc show() string { return fmt.Sprint(c) }\nshow()",
			"func (C) String() string { return `C` }", "fmt.Sprint(show(), all, all[c])", "Cmap[C:[C]] [C]",
		},
		"held values are asserted": {
			circle + "f := func(v any) func() any { return func() any { return v } }(C{2})",
			"func (C) Name() string { return `c` }",
			"f().(C).Name() + f().(interface{ Name() string }).Name() + fmt.Sprint(f() == C{2})", "cctrue",
		},
		"typed constants follow": {
			"type Colour int\nconst ( Red Colour = iota; Green )",
			"func (c Colour) String() string { return []string{`r`, `g`}[c] }", "Green", "g",
		},
		"types that hold it follow": {
			circle + "type Two struct{ a, b C }\nt := Two{C{1}, C{2}}", "func (c C) Twice() int { return 2 * c.r }",
			"t.b.Twice()", "4",
		},
		"a method keeps an old variable": {
			"k := 2\ntype T int\nfunc (T) F() int { return k }", `k := "a"`, "T(0).F()", "2",
		},
		"a method keeps a shadowed name": {
			"type T int\nfunc (t T) F() T { return max(t, T(math.Sqrt(9))) }", "max, math := 1, 2", "func (T) G() {}",
			"T(0).F()", "3",
		},
		"a method through an alias": {
			circle + "type D = C", "func (d D) R() int { return d.r }", "C{4}.R() + D{1}.Area()", "5",
		},
		"a type from an earlier one": {circle, "type D C\ntype E = Expr", "D{3}", "{3}"},
		"a function uses a later variable": {
			"func f() C { return c }\n" + circle + "d := 3\nc := C{d}\nf().Area()", "9",
		},
		"leading variables in any order": {"var a = f() + 1\nvar b = 2\nfunc f() int { return b }\na", "3"},
		"a group in any order, twice":    {"var ( a = b + 1; b = 2 )", "var ( a = b + 1; b = 5 )", "a", "6"},
		"imports": {
			`import ("math/rand"; . "strings"; m "math")`, "fmt.Sprint(rand.Intn(1), ToUpper(`a`), m.Floor(1.5))",
			"0A1",
		},
		"a variable shadows a package": {"time := 2.5", "time * 2", "5"},
		"an import shadows a variable": {"time := 2.5", `import "time"`, "time.Second", "1s"},
		"a whole program":              {"package main\nvar n = 1\nfunc init() { n *= 5 }\nfunc main() { n++ }", "n", "6"},
		"a byte order mark and CRLF": {
			"\ufeffx := `a\r\nb`\r\nfunc f() int {\r\n\treturn len(x)\r\n}\r\nf()\r\n", "3",
		},
		"several values":     {`strconv.Atoi("7")`, "7 <nil>"},
		"a huge constant":    {"1 << 70", "1180591620717411303424"},
		"a huger one":        {"1e400", "1e+400"},
		"a long slice":       {"make([]int, 5000)", "[0 0 0 … 0 0 0] (5000 elements)"},
		"no value":           {"x := 1\nfmt.Sprint(x)\n(fmt.Print())", ""},
		"a timed expression": {"x := []int{1}\nfor range 2 { x[0] + 1 }", ""},
		"a large array through a function": {
			"var a [300][300]float64\nfunc at(i, j int) *float64 { return &a[i][j] }", "*at(7, 9) = 2\na[7][9]", "2",
		},
		"a struct with no name, and a twin": {
			circle + "v := struct{ C; f func(...C) chan<- *C }{C: C{3}}\nfunc g() int { return v.Area() }\ng()", "9",
		},
	} {
		t.Run(name, func(t *testing.T) {
			n, last := open(t, Config{}), len(story)-1
			n.run(story[:last-1]...)
			n.want(story[last-1], story[last])
		})
	}
}

func TestMisfitsAreNoticed(t *testing.T) {
	n := open(t, Config{})
	n.run("k := 1\nfunc f() int { return k }\ntype P struct{ x int }\nfunc (p P) X() int { return p.x }", `k := "a"`)
	if got := n.stderr.take(); !regexp.MustCompile(`^f does not fit .*c1:2:23: .*keeps using the earlier ones\n$`).MatchString(got) {
		t.Errorf("the notice is %q", got)
	}
	n.run("old := P{}", "type P struct{ y int }\nfunc g(P) {}")
	if got := n.stderr.take(); !regexp.MustCompile(`^P.X does not fit .*is removed\n$`).MatchString(got) {
		t.Errorf("the notice is %q", got)
	}
	n.fails("g(old)", Type, "P was declared again after this value was made")
}

func TestErrorsHavePositions(t *testing.T) {
	for _, c := range []struct {
		cell    string
		kind    Kind
		pattern string
	}{
		{"x := 1\n  y := x +", Syntax, `^c1:[23]:`},
		{"x := 1\nfunc f() {\n\tx++\n", Syntax, `^c1:2:10: this \{ is never closed`},
		{"x := 1 }", Syntax, `^c1:1:8: this \} closes nothing`},
		{"x := 1; func f() int { return \"a\" }", Type, `^c1:1:31: cannot use "a"`},
		{"func f() int { return x }\nx := missing", Type, `^c1:2:6: undefined: missing`},
		{"json.Deterministic(true)", Type, `undefined: json.Deterministic; .*import "encoding/json/v2"`},
		{"template.New(``)", Type, `^c1:1:1: undefined: template; .*import "html/template" or "text/template"`},
		{"mat.NewDense(1, 1, nil)", Type, `import "gonum.org/v1/gonum/mat"`},
		{"\nimport \"example.com/none\"", Type, `^c1:2:8: cannot import "example.com/none": it is not built into Ripple`},
		{`import "C"`, Type, "cgo"},
		{"fmt.Println(y)\ny := 1\nfunc f() int { return y }", Type, `^c1:1:13: y is used before this cell declares it`},
		{"func (b strings.Builder) F() {}", Type, "non-local type"},
		{"func (u Unknown) F() {}", Type, "undefined: Unknown"},
		{"unique.Make(1)", Unsupported, `^c1:1:8: the generic unique.Make cannot be used in cells; use a map`},
		{"runtime.Caller(0)", Unsupported, `^c1:1:9: runtime.Caller cannot`},
		{"s := []int{1}\ni := 5\ns[i]", Panic, `^c1:3:2: panic: runtime error: index out of range \[5\] with length 1$`},
		{"var u uint\n\"abc\"[:u-1]", Panic, `\[:18446744073709551615\] with length 3$`},
		{"var p *struct{ x int }\np.x", Panic, `^c1:2:3: .*nil pointer`},
		{"var m map[int]int\nm[0] = 1", Panic, `^c1:2:2: panic: assignment to entry in nil map`},
		{`strings.Repeat("a", -1)`, Panic, `^c1:1:9: panic: strings: negative Repeat count`},
		{"slices.Max([]int{})", Panic, `^c1:1:8: panic: slices.Max: empty list`},
		{"type E struct{}\nfunc (E) Error() string { return `mine` }\npanic(E{})", Panic, `^c1:3:1: panic: mine$`},
	} {
		open(t, Config{}).fails(c.cell, c.kind, c.pattern)
	}
}

func TestPanicShowsCallingLines(t *testing.T) {
	n := open(t, Config{})
	n.run("type T []int\nfunc (t T) At(i int) int { return t[i] }")
	_, err := n.Run(t.Context(), Source{Name: "a.rpl", Line: 10, Text: "v := []int{2, 1}\n" +
		"slices.SortFunc(v, func(a, b int) int {\n\treturn any(T{}).(interface{ At(int) int }).At(a)\n})"})
	var got []string
	for _, frame := range err.(*Error).Frames { //nolint:errorlint // Run does not wrap it
		got = append(got, frame.Function+" "+frame.Position.String()+" "+frame.Text[:7])
	}
	if want := "T.At c1:2:36 func (t|func a.rpl:12:45 \treturn| a.rpl:11:8 slices."; strings.Join(got, "|") != want {
		t.Errorf("the frames are %q, want %q", strings.Join(got, "|"), want)
	}
}

func TestRecoverAcrossCalls(t *testing.T) {
	n := open(t, Config{})
	n.want(`var trail []any
		func note(v any) { trail = append(trail, v) }
		func down(n int) (int, []int) { if n == 0 { panic("bottom") }; defer note(n); down(n - 1); note("never"); return 1, nil }
		func guard() (r any) { defer func() { r = recover() }(); defer down(1); down(2); return "never" }
		func all(yield func() bool) { yield(); note("never") }
		func ranging() (r any) { defer func() { r = recover() }(); for range all { down(0) }; return }
		fmt.Sprintln(guard(), ranging(), trail)`, "bottom bottom [1 2 1]\n")
}

func TestFailedCellKeepsWhatItDidNotReach(t *testing.T) {
	n := open(t, Config{})
	n.run("a, b := 1, 2\nfunc fail() int { panic(0) }")
	n.fails("a := 10\nb := fmt.Sprint(fail())\nc := 3\nfunc f() int { return c + 1 }", Panic, "panic: 0")
	n.want("a + b", "12")
	n.fails("c", Type, "undefined: c")
	n.fails("f()", Failed, "c has no value")
	n.want("c := 4\nf()", "5")
}

func TestReplacedValuesAreReleased(t *testing.T) {
	var freed = make(chan int, 10)
	made := 0
	newValue := func(string) *strings.Reader {
		r := strings.NewReader("")
		made++
		runtime.AddCleanup(r, func(id int) { freed <- id }, made)
		return r
	}
	n := open(t, Config{Bind: map[string]map[string]reflect.Value{"strings": {"NewReader": reflect.ValueOf(newValue)}}})
	n.run("u := strings.NewReader(``)\nfunc size() any { return fmt.Sprint(u) }\nf := func() int { return 1 }\nsize()")
	for id, cell := range []string{"u := strings.NewReader(``)\nu", "var u any = strings.NewReader(``)", "u = strings.NewReader(``)", "func u() {}"} {
		n.run(cell)
		for released, deadline := false, time.Now().Add(20*time.Second); !released; {
			runtime.GC()
			select {
			case got := <-freed:
				if released = true; got != id+1 {
					t.Fatalf("after %q, value %d was freed", cell, got)
				}
			case <-time.After(10 * time.Millisecond):
				if time.Now().After(deadline) {
					t.Fatalf("after %q, the earlier value is still held", cell)
				}
			}
		}
	}
}

func TestStandardStreams(t *testing.T) {
	n := open(t, Config{Stdin: strings.NewReader("7\nfirst line\nrest")})
	n.run(`var k int; fmt.Scanln(&k)
		r := bufio.NewReader(os.Stdin); line, _ := r.ReadString('\n')
		fmt.Print(k); os.Stdout.WriteString(line); fmt.Fprint(os.Stdout, "a"); io.Copy(os.Stdout, r)
		json.NewEncoder(os.Stdout).Encode(1)
		log.SetFlags(0); log.Print("b"); println("c", 1.5, true); fmt.Fprint(os.Stderr, "d")`)
	if out, diagnostics := n.stdout.take(), n.stderr.take(); out != "7first line\narest1\n" || diagnostics != "b\nc 1.5 true\nd" {
		t.Errorf("wrote %q and %q", out, diagnostics)
	}
	n.want(`old := os.Stdout; from, to, _ := os.Pipe(); os.Stdout = to
		fmt.Print("caught"); to.Close(); os.Stdout = old
		text, _ := io.ReadAll(from); string(text)`, "caught")
}

func TestSourcePackages(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module example.com/lab\n")
	write("units/u.go", "package units\nimport \"fmt\"\ntype M float64\nfunc (m M) String() string { return fmt.Sprint(float64(m), `m`) }\n"+
		"var Starts int\nfunc init() { Starts++ }\nfunc Twice[T ~float64](x T) T { return 2 * x }")
	write("geom/g.go", "package geom\nimport \"example.com/lab/units\"\ntype Box struct{ side units.M }\nvar Unit = Box{1}\n"+
		"func (b Box) Around() units.M { return units.Twice(units.Twice(b.side)) }\nfunc Fail(s []int) int { return s[0] }")
	write("geom/g_test.go", "package geom\nvar _ = missing")
	write("broken/b.go", "package broken\nvar X int = ``")
	write("native/n.go", "package native\nimport \"C\"")
	write("tested/t_test.go", "package tested")
	write("loop/l.go", "package loop\nimport _ \"../loop\"")

	n := open(t, Config{Dir: dir})
	n.want(`import ("./geom"; "units")`+"\nfmt.Sprintf(`%v %T %d`, geom.Unit.Around(), geom.Unit, units.Starts)", "4m geom.Box 1")
	n.want("import `./units`\nunits.Starts", "1")
	n.fails("geom.Unit.side", Type, "unexported")
	n.fails("geom.Fail(nil)", Panic, `^geom/g.go:6:34: .*index out of range`)
	n.fails(`import "broken"`, Type, `^c5:1:8: cannot import "broken": broken/b.go:2:13: cannot use`)
	n.fails(`import "./native"`, Type, "only pure Go")
	n.fails(`import "./tested"`, Type, "has only tests")
	n.fails(`import "./loop"`, Type, "cycle")
	write("units/u.go", "package units\ntype M float64\nfunc Twice[T ~float64](x T) T { return 3 * x }")
	n.want("import `./geom`\ngeom.Unit.Around()", "9")
}

func TestVariables(t *testing.T) {
	n := open(t, Config{})
	n.run("type T struct{}\nfunc (T) String() string { panic(0) }\nfunc f() {}\nb, a, c := make([]int, 99), time.Second, T{}")
	got := n.Variables()
	if want := []Variable{{"a", "time.Duration", "1s"}, {"b", "[]int", "[0 0 0 … 0 0 0] (99 elements)"}}; len(got) != 3 || !reflect.DeepEqual(got[:2], want) {
		t.Errorf("got %v, want %v and c", got, want)
	}
}

func TestProbe(t *testing.T) {
	n := open(t, Config{})
	n.run("// Area is a doc.\nfunc Area(alpha int) int { return alpha }\nalbedo := 0.3")
	text := "alpine := 1\nfunc f(alto strings.Builder) {\n\tfor also := range 3 {\n\t\tal"
	p := n.Probe(text)
	if got := strings.Join(p.Names(len(text), "al"), " "); got != "albedo also alto" && got != "albedo alpine also alto" {
		t.Errorf("the names are %q", got)
	}
	if got := p.Lookup(len(text), "alto").Type().String(); got != "strings.Builder" {
		t.Errorf("alto is %s", got)
	}
	if got := n.Doc("Area"); got != "Area is a doc." {
		t.Errorf("the comment is %q", got)
	}
	// No part of a cell, however it is cut off, may crash the probe or declare anything.
	whole := "import m \"math\"\ntype T[E any] struct{ x E }\nvar ( a = 1; b, c = T[int]{2}, m.Pi )\nconst k = 1/2\nfunc (t *T[E]) F() (e E) { return t.x }\n" +
		"func Area() {}\nalbedo := NewGrid(Shape(3)).X() * 2\nswitch v := any(a).(type) { case int: go func() { albedo += k * v }() }"
	for end := range len(whole) {
		p := n.Probe(whole[:end])
		p.Path(end)
		p.Names(end, "a")
	}
	n.want("Area(2) + int(albedo*10)", "5")
}

func TestGonum(t *testing.T) {
	n := open(t, Config{})
	n.run(`import ("gonum.org/v1/gonum/mat"; "gonum.org/v1/gonum/stat"; "gonum.org/v1/gonum/floats"
		"gonum.org/v1/gonum/dsp/fourier"; "gonum.org/v1/gonum/optimize"
		"gonum.org/v1/plot"; "gonum.org/v1/plot/plotter"; "gonum.org/v1/plot/plotutil"; "gonum.org/v1/plot/palette"
		"gonum.org/v1/plot/vg"; "gonum.org/v1/plot/vg/draw")
		type second int // the second difference, with no storage
		func (s second) Dims() (int, int) { return int(s), int(s) }
		func (s second) T() mat.Matrix { return s }
		func (s second) At(i, j int) float64 { return map[int]float64{-1: -1, 0: 2, 1: -1}[i-j] }
		func (s second) X(i int) float64 { return float64(i) }
		func (s second) Y(j int) float64 { return float64(j) }
		func (s second) Z(i, j int) float64 { return s.At(i, j) }`)
	n.want("var x mat.VecDense\nx.SolveVec(second(3), mat.NewVecDense(3, []float64{1, 0, 1}))\n"+
		"fmt.Sprintf(`%.3f %.3f`, x.RawVector().Data, mat.Det(second(3)))", "[1.000 1.000 1.000] 4.000")
	n.want("v := floats.Span(make([]float64, 4), 0, 3)\nfmt.Sprint(stat.Mean(v, nil), fourier.NewFFT(4).Coefficients(nil, v))",
		"1.5 [(6+0i) (-2+2i) (-2+0i)]")
	n.want(`r, err := optimize.Minimize(optimize.Problem{Func: func(x []float64) float64 { return (x[0]-2)*(x[0]-2) }}, []float64{0}, nil, nil)
		fmt.Sprintf("%.3f %v", r.X, err)`, "[2.000] <nil>")
	n.want(`p := plot.New()
		p.Title.Text, p.X.Label.TextStyle.Font.Size = "mine", 2*vg.Millimeter
		dots, _ := plotter.NewScatter(plotter.XYs{{X: 1, Y: 2}})
		dots.Shape, dots.Color = draw.CrossGlyph{}, plotutil.Color(1)
		p.Add(plotter.NewHeatMap(second(3), palette.Heat(4, 1)), plotter.NewFunction(math.Sin), dots)
		var svg strings.Builder
		w, _ := p.WriterTo(100, 100, "svg"); w.WriteTo(&svg)
		strings.Contains(svg.String(), "mine")`, "true")
}
