package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/display"
)

// A transcript is a Sink that keeps text, and lists the forms of each display.
type transcript struct {
	Discard
	strings.Builder
}

func (r *transcript) Print(_ Stream, text []byte) { r.Write(text) }
func (r *transcript) Help(text string)            { r.WriteString(text) }
func (r *transcript) Result(d display.Data)       { r.Show(d) }
func (r *transcript) Wants(mime string) bool      { return mime == display.MIMETypePNG }

func (r *transcript) Show(d display.Data) {
	fmt.Fprintf(r, "%s %s\n", slices.Sorted(maps.Keys(d.Forms)), d)
}

func newSession(t *testing.T) *Session {
	t.Helper()
	s, err := New(Config{Dir: t.TempDir(), Runtime: dsl.Config{Backend: "go", CacheDir: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// converse runs cells, each followed by a pattern for its output and error.
func converse(t *testing.T, s *Session, dialogue ...string) {
	t.Helper()
	for pair := range slices.Chunk(dialogue, 2) {
		out := &transcript{}
		if err := s.Execute(context.Background(), Source{Name: "f", Line: 10, Text: pair[0]}, out); err != nil {
			f := Explain(err)
			out.WriteString(strings.Join(append([]string{f.Summary}, f.Details...), "\n"))
		}
		if !regexp.MustCompile("(?s)" + pair[1]).MatchString(out.String()) {
			t.Errorf("%s\ngave %q, want a match for %q", pair[0], out.String(), pair[1])
		}
	}
}

func TestMagicsMixWithGo(t *testing.T) {
	converse(t, newSession(t),
		"x := 1\r\n!echo one\r\nfmt.Println(`two\r\n%who`)\r\nx + 2", `^one\ntwo\n%who\n\[text/plain\] 3\n$`,
		"!true\n\nx + missing", `^f:12:5: .*missing.*\n    x \+ missing\n        \^$`,
		"x = 5\n  %whom", `^f:11:3: there is no magic %whom`,
		"%who", `^x +int +1\n$`,
		"%time", `write %%time`,
		"%%time x", `start the code on the next line`,
		"!exit 3\nx = 6", `^f:10:1: the command failed with exit status 3`,
		"x", `\] 1\n`,
		"%log DEBUG\n%log", `^debug\n$`,
		"%log loud", `use debug, info`,
		"%reset\n%who", `^No variables`,
		"x", `undefined`,
	)
}

func TestShellOutputIsWholeAndBackgroundJobsDoNotHoldTheCell(t *testing.T) {
	converse(t, newSession(t),
		"!sleep 3600 & seq 50000\nfmt.Println(`after`)", `^1\n2\n.*\n50000\nafter\n$`,
		"!kill -KILL 0", `killed`,
		"!echo again", `^again\n$`,
	)
}

func TestCellMagics(t *testing.T) {
	converse(t, newSession(t),
		"%%time\nn := 0\nn + 4", `^\[text/plain\] 4\nWall time: [\d.]+ .?s\n$`,
		"%%time\n\nmissing", `^f:12:1: `,
		"%%timeit\nn++", `per loop .* of \d runs, 10* loops each`,
		"n > 2", `true`,
		"%%timeit\nlen(fmt.Sprint(n))", `per loop`,
		"%%timeit\n\n  missing()", `^f:12:3: `,
		"%%timeit\n!ls", `^f:11:1: %%timeit repeats only Go`,
		"%%go\nn = -1", `n = -1`,
		"n > 0", `true`,
	)
}

func TestTrailingValues(t *testing.T) {
	converse(t, newSession(t),
		`fmt.Println("only this")`, `^only this\n$`,
		`strconv.Atoi("12")`, `^\[text/plain\] 12`,
		`display.Markdown("*a*")`, `^\[text/markdown text/plain\] \*a\*\n$`,
		`image.NewGray(image.Rect(0, 0, 2, 2))`, `^\[image/png text/plain\]`,
		"type formula struct{}\nfunc (formula) Latex() string { return `x` }\nformula{}", `^\[text/latex text/plain\]`,
		"type bad struct{}\nfunc (bad) HTML() string { panic(`no`) }\nbad{}", `^f:11:\d+: panic: no`,
		`var none *image.Gray; none`, `^\[text/plain\] .*nil`,
		`display.Show(1, display.HTML("a"))`, `^\[text/plain\] 1\n\[text/html text/plain\] a\n$`,
		`display.Update(display.HTML("a"))`, `^f:10:\d+: .*WithID`,
		"\ndisplay.File(``, `missing.png`)", `^f:11:\d+: .*missing.png`,
	)
}

func TestFieldsThroughASession(t *testing.T) {
	converse(t, newSession(t),
		`g := NewGrid(Shape(5, 4)); f := g.Field("f").Set(2); f`, `^\[image/png text/plain\]`,
		`Eq(f, 2*Laplace(f))`, `^\[text/latex text/plain\]`,
		`Display(f, 1)`, `^\[image/png text/plain\][^\n]*\n\[text/plain\] 1\n$`,
		"\nNewGrid(Shape(-1))", `^f:11:1: `,
		"%threads 3\n%backend GO\n%ranks 1\nf.Sum()", `^\[text/plain\] 40\n$`,
		"%threads many", `^f:10:1: give a whole number`,
		"%backend abacus", `^f:10:1: .*abacus`,
		"%info", `threads +3 for`,
		"%%go\nf + 1", `^Add\(f, 1\)\n$`,
		"?Plot", `^func Plot\(.*Plot draws`,
		"?f.Set", `Set\(.*\n\nSet `,
		"%reset\n%backend\n%threads\n%ranks", `^go\n3\n1\n$`,
		`NewGrid(Shape(3)).Field("f").Set(1).Sum()`, `\] 3\n`,
	)
}

func TestHelp(t *testing.T) {
	converse(t, newSession(t),
		"%help", `NewGrid.*%%timeit`,
		"?%who", `^%who\n\nList`,
		"?math.Hypot", `^func Hypot\(p.* float64\) float64\n\nHypot returns`,
		"strings?", `^package strings.*UTF-8.*Builder`,
		"var b strings.Builder; speed := 1.5", `^$`,
		"?b.Len", `Len\(\) int\n\nLen returns`,
		"?speed", `^var speed float64\n\nValue: 1.5\n$`,
		"// twice doubles.\nfunc twice(x int) int { return 2 * x }\n?twice", `^func twice\(x int\) int\n\ntwice doubles.\n$`,
		"?nowhere", `nothing is called nowhere`,
	)
}

func TestComplete(t *testing.T) {
	s := newSession(t)
	converse(t, s, "type inner struct{ depth int }; type outer struct{ inner; deep bool }\n"+
		"func (o *outer) dent() {}\nvar αβγ outer", "^$")
	completes(t, s, map[string]string{
		"αβ|":                            "αβγ",
		"αβγ.de|":                        "deep dent depth",
		"x := αβγ.inner.|":               "depth",
		"for local := range 3 { loca| }": "local",
		"strings.ToUpperS|":              "ToUpperSpecial",
		"time.Now().UnixM|(), 1":         "UnixMicro UnixMilli",
		"strco|":                         "strconv",
		"fallth|":                        "fallthrough",
		"!true\n%%time\nmath.Hyp|":       "Hypot",
		"?math.Hyp|":                     "Hypot",
		"%%ti|":                          "%%time %%timeit",
		"%log d|":                        "debug",
		"import (\n\"os\"\nm \"math/cm|": "math/cmplx",
		`os.Open("magic/spl|")`:          "split.go",
		"!cat magi|":                     "magic/ magics.go",
		"// math.Hyp|":                   "",
		"nothing.|":                      "",
	})
}

func TestCompleteKeysOfALiteral(t *testing.T) {
	s := newSession(t)
	converse(t, s, "type inner struct{ depth int }; type far struct{ dew int }\n"+
		"type outer struct{ inner; *far; deep bool }\nfunc (outer) dent() {}", "^$")
	completes(t, s, map[string]string{
		"outer{dee|":                       "deep",
		"x := &outer{\n\tdep|\n}":          "depth",
		"outer{deep: true, |}":             "inner depth far",
		"[]*outer{{dee|":                   "deep",
		"func f() any { return outer{dee|": "deep",
		"fmt.Println(image.Point{|":        "X Y",
		"outer{deep: dee|":                 "",
		"outer{deep: max(1, dee|":          "",
		"[]outer{dee|":                     "",
		"depot := 1; inner{dep|":           "depot depth",
	})
}

func TestCompletedFileNamesStayNames(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{`my "$x"/a;b`, "odd/\x1b[2J", "odd/`"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("found"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	s := newSession(t)
	completes(t, s, map[string]string{
		`!cat my|`:             `my\ \"\$x\"/`,
		`!cat <my\ \"\$x\"/|`:  `a\;b`,
		`os.Open("my|`:         `my \"$x\"/`,
		`os.Open("my \"$x\"/|`: `a;b`,
		"os.Open(`my|":         `my "$x"/`,
		"os.Open(`odd/|":       "",
	})
	converse(t, s, `!cat my\ \"\$x\"/a\;b`, `^found$`)
}

// completes checks the matches for each text, in which | is the cursor.
func completes(t *testing.T, s *Session, cases map[string]string) {
	t.Helper()
	for marked, want := range cases {
		before, after, _ := strings.Cut(marked, "|")
		var got []string
		for _, m := range s.Complete(before+after, len(before)).Matches {
			got = append(got, m.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q completes to %q, want %q", marked, got, want)
		}
	}
}

func TestInspect(t *testing.T) {
	s := newSession(t)
	for marked, want := range map[string]string{
		"math.Hy|pot(1, 2)":       "Hypot returns",
		"math.Hypot|":             "Hypot returns",
		"math.Hypot(|":            "Hypot returns",
		"math.Hypot(1, |)":        "Hypot returns",
		"math.Hypot(1, 2|)":       "Hypot returns",
		"math.Hypot(math.P|i, 2)": "const Pi untyped float = 3.14159",
		"n := 3; fmt.Println(n|)": "var n int",
		"time.Now().Uni|xMilli()": "UnixMilli returns",
		"%%time|it\nx":            "many times",
	} {
		before, after, _ := strings.Cut(marked, "|")
		if got, _ := s.Inspect(before+after, len(before)); !strings.Contains(got, want) {
			t.Errorf("%q is described as %q, want %q", marked, got, want)
		}
	}
}

func TestLimitAccountsForEveryByte(t *testing.T) {
	out := &transcript{}
	limited := Limit(out)
	const rows = 500000
	for i := range rows {
		limited.Print(Stdout, fmt.Appendf(nil, "%09d\n", i))
	}
	limited.Finish()
	parts := regexp.MustCompile(`(?s)^([\d\n]*)\nThis cell[^\n]*\n\[(\d+) bytes left out\]\n(\d{9}\n.*000499999\n)$`).
		FindStringSubmatch(out.String())
	if parts == nil || parts[2] != fmt.Sprint(10*rows-len(parts[1])-len(parts[3])) || len(parts[1]) != maxText {
		t.Errorf("the output ends %q", last([]byte(out.String()), keptTail+300))
	}
}

func TestLimitBoundsDisplaysUntilAClear(t *testing.T) {
	out := &transcript{}
	limited := Limit(out)
	for range maxOutputs + 7 {
		limited.Show(display.Text("early"))
	}
	limited.Finish()
	limited.Clear()
	limited.Show(display.Text("late"))
	got := out.String()
	if strings.Count(got, "early") != maxOutputs ||
		!strings.HasSuffix(got, "[7 displays left out]\n[text/plain] late\n") {
		t.Errorf("the output ends %q", last([]byte(got), 300))
	}
}

func TestLimitKeepsTheRichFormOfALargeResult(t *testing.T) {
	out := &transcript{}
	Limit(out).Result(display.HTML(strings.Repeat("x", maxText+5)))
	if got := out.String(); !strings.HasPrefix(got, "[text/html text/plain] x") || !strings.HasSuffix(got, "x… (5 more bytes)\n") {
		t.Errorf("the result is %.40q…%q", got, last([]byte(got), 40))
	}
}
