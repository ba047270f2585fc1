package magic

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"%who":                           "1 %who()",
		"x := 1\n  %ranks  2 // two\nx":  "1 go; 2 %ranks(2); 3 go",
		"// note\n\n!ls -l // 'a\n?x.Y":  "3 !(ls -l // 'a); 4 ?(x.Y)",
		"!echo `\n%who":                  "1 !(echo `); 2 %who()",
		"x := 1 // one\n%who":            "1 go; 2 %who()",
		"func f() {\n}\n%who":            "1 go; 3 %who()",
		"// a\n%%c f(n int)\n%who\nbody": "2 %%c(f(n int))",
		"math.Sin?":                      "1 ?(math.Sin)",
		"s := `\n%who\n!ls\n`":           "1 go",
		"/*\n%who\n*/ 1":                 "1 go",
		"ok := a &&\n!b":                 "1 go",
		"f(\n!b,\n)":                     "1 go",
		"if a {\n!b\n}":                  "1 go",
		"for i := 0;\n!done; i++ {}":     "1 go",
		"if x := f()\n!x {}\n%who":       "1 go; 3 %who()",
		"x := 1; !ok":                    "1 go",
		"//line a.go:100\nx\n%who":       "1 go; 3 %who()",
	} {
		var got []string
		for _, p := range Split(text) {
			if p.Kind == Go {
				got = append(got, fmt.Sprint(p.Line, " go"))
			} else {
				mark := map[Kind]string{Shell: "!", Help: "?"}[p.Kind]
				got = append(got, fmt.Sprintf("%d %s%s(%s)", p.Line, mark, p.Name, p.Args))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q splits into %q, want %q", text, got, want)
		}
	}
}

func TestJudge(t *testing.T) {
	for want, texts := range map[State][]string{
		Complete: {
			"", "1", "x := 1 // {", "x++", "import \"os\"\nfunc f() {}\nf()", "func() {}()", "func (p P) m() {}", "%who",
			"!echo {", "package main\nfunc main() {}", "%%time\nx := 1\n", "%%c f()\n#include <math.h>\nvoid f() {}\n\t",
		},
		Incomplete: {
			"f(", "x := 1 +", "if x {\n\ty()", "s := `a", "/* a", "for i := 0;", "g.", "%%time", "%%time\nx := 1",
			"%%time\nfor {\n", "%%time\n%%spmd\nfor {\n", "%who\nf(1,",
		},
		Invalid: {"}", "x := := 1", `"a`, "1 2", "f(1))", "x = #"},
	} {
		for _, text := range texts {
			if got, _ := Judge(text); got != want {
				t.Errorf("%q is in state %d, want %d", text, got, want)
			}
		}
	}
}

func TestGathererStopsAtTheEndOfACell(t *testing.T) {
	for _, cell := range []string{
		"x := 1", "if x {\nf(`{\n{\n`, \"{\") // {\n} else {\n/*\n{\n*/\n}", "f(a &&\n!b)", "%%time\nf(`\n{\n`)\n",
	} {
		var g Gatherer
		for line := range strings.SplitSeq(cell+"\nnext", "\n") {
			if g.Add(line) {
				break
			}
		}
		if g.Text() != cell {
			t.Errorf("gathered %q, want %q", g.Text(), cell)
		}
	}
}

func TestPartsKnowTheirPlace(t *testing.T) {
	pieces := []string{
		"\n", "\n", " ", "\t", "\r", "%", "%%", "!", "?", "`", `"`, "{", "}", "/*", "*/", "//", "for", ";", "é", "\uFEFF",
	}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1") // the same cases every time, unless the command line asks for others
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), "")
		Judge(text)
		for _, p := range Split(text) {
			if line := 1 + strings.Count(text[:p.Offset], "\n"); line != p.Line {
				t.Fatalf("%+v is on line %d", p, line)
			}
			if p.Kind == Go && !strings.HasPrefix(text[p.Offset:], p.Body) || !strings.HasPrefix(text[p.Offset:], p.Name) {
				t.Fatalf("%+v is not at its offset", p)
			}
		}
	})
}
