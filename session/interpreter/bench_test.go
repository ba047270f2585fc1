package interpreter

import (
	"fmt"
	"testing"

	"github.com/ripple-hpc/ripple/session/native"
)

func BenchmarkFirstCell(b *testing.B) {
	for b.Loop() {
		open(b, Config{}).run(`fmt.Println(1 + 1)`)
	}
}

func BenchmarkTrivialCell(b *testing.B) {
	for _, earlier := range []int{0, 1000} {
		b.Run(fmt.Sprint("after ", earlier), func(b *testing.B) {
			n := open(b, Config{})
			n.run("x := 1")
			for i := range earlier {
				n.run(fmt.Sprintf("type T%d struct{ n int }\nfunc (t T%[1]d) Get() int { return t.n + x }\nv%[1]d := T%[1]d{1}", i))
			}
			for b.Loop() {
				n.run("x := 2\nx + 1")
			}
		})
	}
}

// BenchmarkLoop gives the time of one interpreted iteration.
func BenchmarkLoop(b *testing.B) {
	for _, body := range [][2]string{
		{"empty", ""},
		{"stencil", "k := i%1000 + 1; v[k] = u[k-1] - 2*u[k] + u[k+1]"},
		{"call", "s = add(s, 1)"},
		{"math", "s += math.Sqrt(s)"},
		{"method", "s += shape.Area()"},
		{"map", "m[i&255]++"},
		{"append", "u = append(u[:0], s)"},
	} {
		b.Run(body[0], func(b *testing.B) {
			n := open(b, Config{Native: native.Config{CC: []string{"no-such-compiler"}}})
			n.run(`func add(a, b float64) float64 { return a + b }
				type square struct{ side float64 }
				func (s square) Area() float64 { return s.side * s.side }
				var shape interface{ Area() float64 } = square{2}
				u, v, s, m := make([]float64, 1002), make([]float64, 1002), 1.0, map[int]int{}`)
			b.ResetTimer()
			n.run(fmt.Sprintf("for i := range %d { %s }", b.N, body[1]))
		})
	}
}

// BenchmarkCallBack gives the time of one call from compiled code, as Field.Set makes at each node.
func BenchmarkCallBack(b *testing.B) {
	n := open(b, Config{Native: native.Config{Eager: true}})
	result, err := n.try("f := func(x, y float64) float64 { return math.Sin(x) * y }\nf(0, 0)\nf")
	if err != nil {
		b.Fatal(err)
	}
	f := result.Values[0].(func(x, y float64) float64)
	b.ResetTimer()
	if err := n.Do(b.Context(), func() {
		for range b.N {
			f(1, 2)
		}
	}); err != nil {
		b.Fatal(err)
	}
}
