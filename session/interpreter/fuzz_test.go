package interpreter

import (
	"errors"
	"testing"
)

// The cells are checked and lowered, and never run: a mutated one could do anything.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{
		"import \"fmt\"\nx, y := 1, 2.5\nfor i := range 3 { defer fmt.Println(i, x, y) }\nx",
		"type T[K any] struct{ k K }\nfunc (t *T[K]) f() (k K) { return t.k }\nvar v = T[int]{1}\nv.f",
		"u := NewGrid(Shape(3)).Field(`u`)\nvar e Expr = 1\ne += -u*2\nWhere(u < 1 && !e, 1/2, u^2)",
		"const ( a = iota; b )\nc := make(chan any)\nL: select { case v := <-c: switch v.(type) { case int: goto L }; default: }",
		"package main\nfunc init() {}\nfunc main() { m := map[[1]int][]byte{{1}: nil}; clear(m); go func() {}() }",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n := open(t, Config{Dir: t.TempDir()})
		n.Probe(text)
		_, _, err := n.prepare(n.source(text))
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.Kind == Internal) {
			t.Errorf("the error is %v", err)
		}
	})
}
