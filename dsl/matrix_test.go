package dsl_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/schedule"
	"github.com/ripple-hpc/ripple/backends/testranks"
	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

func marketFile(t *testing.T, name, text string) string {
	t.Helper()
	data := []byte(text)
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(data); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		data = packed.Bytes()
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func dense(m *Matrix) []float64 {
	all := make([]float64, m.Rows()*m.Rows())
	m.Each(func(row, col int, value float64) { all[row*m.Rows()+col] = value })
	return all
}

const banner = "%%MatrixMarket matrix "

func TestMatrixMarketAsItIsFound(t *testing.T) {
	rt := onGo(t)
	for text, want := range map[string][]float64{
		"coordinate real general\n2 2 4\n1 1 1.5D+1\n2 1 -2.5-101\n1 1 1\n2 2 +.5e0\n": {16, 0, -2.5e-101, 0.5},
		"coordinate integer symmetric\n% note\n\n2 2 2\n2 1 3 % why\n% more\n2 2 4":    {0, 3, 3, 4},
		"coordinate real symmetric\n2 2 1\n1 2 3\n":                                    {0, 3, 3, 0},
		"coordinate pattern symmetric\n2 2 2\n1 1\n2\t1\n":                             {1, 1, 1, 0},
		"coordinate real skew-symmetric\n2 2 1\n2 1 7\n":                               {0, -7, 7, 0},
		"coordinate real general\n2 2 0\n":                                             {0, 0, 0, 0},
		"array real general\n2 2\n1\n2\n3 4\n":                                         {1, 3, 2, 4},
		"array integer symmetric\n2 2\n1\n2\n3\n":                                      {1, 2, 2, 3},
		"array real skew-symmetric\n3 3\n1\n2\n3\n":                                    {0, -1, -2, 1, 0, -3, 2, 3, 0},
	} {
		text = banner + text
		for name, saved := range map[string]string{
			"a.mtx": text, "a.MTX.GZ": text, "b.mtx": "\ufeff\n" + strings.ReplaceAll(strings.ToUpper(text), "\n", " \r\n\r\n"),
		} {
			if got := dense(rt.ReadMatrix(marketFile(t, name, saved))); !slices.Equal(got, want) {
				t.Errorf("%q reads as %v, want %v", saved, got, want)
			}
		}
	}
	x := rt.NewMatrix(3, nil, nil, nil).Vector("x")
	x.Load(marketFile(t, "b.mtx", banner+"array real general\n3 1\n1\n2\n3\n"))
	fails(t, "2 by 1 matrix.*3 values", func() { x.Load(marketFile(t, "b.mtx", banner+"array real general\n2 1\n1\n2\n")) })
	near(t, "the loaded vector's sum", x.Sum(), 6, 0)
	near(t, "a sparse vector's entry", x.Load(marketFile(t, "b.mtx.gz", banner+"coordinate real general\n1 3 1\n1 3 8\n")).At(2), 8, 0)
}

func TestMatrixMarketMistakesNameTheLine(t *testing.T) {
	rt := onGo(t)
	long := strings.Repeat("1 1 1\n", 400_000)
	for text, pattern := range map[string]string{
		"coordinate complex general\n1 1 1\n1 1 1 0\n":                `:1: .*complex`,
		"coordinate real triangular\n":                                `:1: "triangular"`,
		"coordinate real general\n% only\n":                           `:3: .*truncated`,
		"coordinate real general\n2 2\n":                              `:2: expected`,
		"coordinate real general\n2 2 2\n1 1 1\n\n":                   `:3: .*truncated.*1 of its 2`,
		"coordinate real general\n2 2 1\n1 1\n":                       `:3: .*no value`,
		"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n":              `:4: .*more entries`,
		"coordinate real general\n2 2 1\n0 1 1\n":                     `:3: row 0 is outside`,
		"coordinate real general\n2 2 1\n1 1 1,5\n":                   `:3: .*"1,5"`,
		"coordinate real general\n2 2 1\n1 1 nan\n":                   `:3: .*finite`,
		"coordinate pattern general\n2 2 1\n1 1 5\n":                  `:3: .*followed by "5"`,
		"coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n":            `:4: .*both`,
		"coordinate real skew-symmetric\n2 2 1\n1 1 1\n":              `:3: .*diagonal`,
		"coordinate real general\n2 3 0\n":                            `2 by 3.*square`,
		"coordinate real general\n2 2 999999999999999\n1 1 1\n":       `:3: .*truncated`,
		"coordinate real general\n2 2 400001\n" + long + "1 3 1\n":    `:400003: column 3`,
		"coordinate real general\n2 2 300000\n" + long + "nonsense\n": `:300003: .*more entries`,
	} {
		fails(t, `a\.mtx.*`+pattern, func() { rt.ReadMatrix(marketFile(t, "a.mtx", banner+text)) })
	}
	fails(t, "not a Matrix Market file", func() { rt.ReadMatrix(marketFile(t, "a.mtx", "1 2 3\n")) })
	fails(t, "cannot read none.mtx: no such file", func() { rt.ReadMatrix("none.mtx") })
}

func TestAssembledMatrixIsTheStencil(t *testing.T) {
	eachSeed(t, 500, 30, func(t *testing.T, seed uint64) {
		lhs, _, x, free, single := randomProblem(onRanks(t, 1+int(seed%3)), seed)
		g, A := x.Grid(), Assemble(lhs, x)
		// Only the change is free of the conditions' values.
		inside, change := g.Field("inside"), g.Field("change", staggerOf(x)...).Set(lhs)
		NewOperator(Eq(inside, 1).On(free)).Run(1, 1)
		before := x.Data()
		x.Set(Noise(9))
		var step, want []float64
		after, changed := x.Data(), change.Set(Sub(lhs, change)).Data()
		for i, isFree := range inside.Data() {
			if isFree != 0 {
				step, want = append(step, after[i]-before[i]), append(want, changed[i])
			}
		}
		miss := Sub(Mul(A, A.Vector("step").SetData(step)), A.Vector("want").SetData(want))
		near(t, fmt.Sprint("the difference for ", lhs), Abs(miss).Max(), 0, map[bool]float64{true: 1e-4, false: 1e-12}[single])
	})
}

// compiledAlways compiles even the smallest kernel.
func compiledAlways(t *testing.T, ranks int) *Runtime {
	t.Helper()
	return newRuntime(t, Config{
		Backend: "openmp", CC: []string{testtool.Need(t, "gcc")}, Threads: 2, Ranks: ranks, Start: testranks.Start,
		Tiling: &schedule.Tiling{Tile: ir.Vec{4, 4, 64}},
	})
}

func TestCompiledProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	const n = 203
	var rows, cols []int
	var values []float64
	for i := range n {
		for e := range 3 {
			// Stretches that are banded, uniform, both and neither, and some empty rows.
			col, value := (i+7*e)%n, float64(e+1)
			if i/24%2 == 1 {
				col = random.IntN(n)
			}
			if i/48%2 == 1 {
				value = float64(random.IntN(9))
			}
			if i < 170 || i%3 != 0 {
				rows, cols, values = append(rows, i), append(cols, col), append(values, value)
			}
		}
	}
	x, want := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = float64(random.IntN(100))
	}
	for e, value := range values {
		want[rows[e]] += value * x[cols[e]]
	}
	for _, rt := range []*Runtime{onGo(t), compiledAlways(t, 1), compiledAlways(t, 3)} {
		A := rt.NewMatrix(n, rows, cols, values)
		for _, precision := range []Precision{Float64, Float32} {
			v := rt.NewGrid(Shape(n), precision).Field("v").SetData(x)
			if got := v.Set(Mul(A, v)).Data(); !slices.Equal(got, want) {
				t.Errorf("the product is %v, want %v", got, want)
			}
		}
	}
}

func TestCompiledSolvesMatchGo(t *testing.T) {
	solve := func(rt *Runtime) (Solution, float64) {
		g := rt.NewGrid(Shape(9, 41))
		p := g.Field("p").Neumann(1).Dirichlet(0, XMax)
		return Solve(Eq(Div(Mul(Add(1, g.Y()), Grad(p))), g.X()), p), p.Norm()
	}
	want, wantNorm := solve(onGo(t))
	got, gotNorm := solve(compiledAlways(t, 2))
	if near(t, "the norm", gotNorm, wantNorm, 1e-10*wantNorm); got.Iterations != want.Iterations {
		t.Errorf("compiled: %v\ngo: %v", got, want)
	}
}
