package formats_test

import (
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

// ramp has 100i + 10j + k at the index (i, j, k). It is staggered along x, on a grid with a spacing of 2.
func ramp(rt *dsl.Runtime, name string, precision dsl.Precision, shape ...int) *dsl.Field {
	g := rt.NewGrid(dsl.Shape(shape...), dsl.Spacing(2), precision)
	value := dsl.Sub(g.X(), 1)
	for _, coordinate := range []func() dsl.Expr{g.Y, g.Z}[:len(shape)-1] {
		value = dsl.Add(dsl.Mul(10, value), coordinate())
	}
	return g.Field(name+` <"ρ" & p>`, dsl.Staggered(0)).Set(dsl.Quo(value, 2))
}

// meet saves files for a peer in a new current folder, has it check them, and checks those that it writes.
func meet(t *testing.T, peer, module string, files int) *dsl.Runtime {
	t.Helper()
	python := testtool.NeedPython(t, "numpy", module)
	script := filepath.Join(testtool.Root(t), "dsl", "formats", "testdata", "peers.py")
	t.Chdir(t.TempDir())
	rt, err := dsl.NewRuntime(dsl.Config{Backend: "go"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	g, cube := rt.NewGrid(dsl.Shape(3), dsl.Spacing(1)), ramp(rt, "cube", dsl.Float64, 2, 3, 4)
	shot := g.Line([]float64{0}, []float64{2}, 3).Record(dsl.Add(g.X(), dsl.Mul(5000, g.T())))
	dsl.NewOperator(shot).Run(4, 0.002)
	for _, extension := range []string{".npy", ".bin", ".sgy", ".vti"} {
		ramp(rt, "line", dsl.Float64, 7).Save("line" + extension)
		ramp(rt, "plane", dsl.Float32, 5, 3).Save("plane" + extension)
		cube.Save("cube" + extension)
		shot.Save("shot" + extension)
	}
	if out, err := exec.Command(python, script, peer).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	theirs, _ := filepath.Glob("theirs-*")
	if len(theirs) != files {
		t.Fatalf("%s wrote %v", peer, theirs)
	}
	for _, name := range theirs {
		factor := map[byte]float64{'f': -0.25, 'i': -1, 'u': 2}[name[len("theirs-")]]
		got := rt.ReadField(name, dsl.Shape(2, 3, 4)).Data()
		if !slices.EqualFunc(got, cube.Data(), func(a, b float64) bool { return a == factor*b }) {
			t.Errorf("%s reads as %v", name, got)
		}
	}
	return rt
}

func TestNumPy(t *testing.T) {
	rt := meet(t, "numpy", "numpy", 44)
	if !slices.EqualFunc(rt.ReadField("halves.npy").Data(), rt.ReadField("doubles.npy").Data(), func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
	}) {
		t.Error("half precision is misread")
	}
	if got := rt.ReadField("mask.npy").Data(); !slices.Equal(got, []float64{0, 0, 0, 0, 1, 1}) {
		t.Errorf("the mask reads as %v", got)
	}
	for name, want := range map[string]string{"complex": "c16", "records": "astype", "four": "(1, 2, 3, 4)", "empty": "(0, 2)"} {
		if err := dsl.Try(func() { rt.ReadField(name + ".npy") }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s.npy gives %v", name, err)
		}
	}
}

func TestSegyio(t *testing.T) { meet(t, "segyio", "segyio", 8) }

func TestVTK(t *testing.T) { meet(t, "vtk", "vtkmodules.vtkIOXML", 0) }
