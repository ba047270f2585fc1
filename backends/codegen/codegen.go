// Package codegen prints an IR program as C with OpenMP and explicit vectors, or for a device
// as CUDA, HIP or C with OpenMP target. All of them share the printer of expressions.
//
// A kernel becomes functions over a box. The order of boxes is not in the code:
// a small runner takes it as data, so a new schedule needs no compiler. Nothing
// that a user wrote reaches the source, except as a quoted name in a comment.
package codegen

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ripple-hpc/ripple/backends/ir"
)

var (
	//go:embed prelude.h
	prelude string
	//go:embed runner.h
	runner string
	//go:embed shared.h
	shared string
	//go:embed task.h
	task string
)

// form is one way to loop over a kernel.
type form int

const (
	anyBox  form = iota // vectors, masked at the ends of rows
	coreBox             // the same for interior nodes, several rows at once
	thinBox             // node by node, for rows too short for vectors
	atSites
)

// Entry says which functions run a step.
type Entry struct {
	Any int
	// Core is faster, or -1. Its box must be within Interior, and a multiple of Rows.
	Core     int
	Interior ir.Box
	Rows     ir.Vec
}

// Unit is a program's source, and the entry for each of its steps.
type Unit struct {
	Source      string
	Setup, Body []Entry
	Numbers     []float64 // that must follow the program's scalars in each step
}

// Use is how a program's body is run, which decides how much of a compiler's time it is worth.
type Use int

// The uses. Only the last gets code that is particular to its grid.
const (
	Once     Use = iota
	Stepwise     // often, but with other work between its steps, so that memory limits it
	Stepping     // many steps in a row
)

type function struct {
	kernel int
	form   form
}

type generator struct {
	program   *ir.Program
	layout    ir.Layout
	use       Use
	functions []function
	numbers   *numbers
}

// Generate prints a program whose exchanges are already launches.
func Generate(p *ir.Program, layout ir.Layout, use Use) Unit {
	g := &generator{program: p, layout: layout, use: use}
	unit := Unit{Setup: g.entries(p.Setup, false), Body: g.entries(p.Body, use != Once)}
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n#define REAL_BYTES %d\n", comment(p.Name), layout.ElementBytes())
	if use == Stepping {
		fmt.Fprintf(&b, "#define PLANE %dL\n#define ROW %dL\n", layout.Stride[0], layout.Stride[1])
	} else {
		g.numbers = &numbers{p.Scalars, []float64{float64(layout.Stride[0]), float64(layout.Stride[1])}}
	}
	b.WriteString(included(prelude))
	var names []string
	for i, f := range g.functions {
		names = append(names, fmt.Sprintf("kernel%d_%s", f.kernel, [...]string{"any", "core", "thin", "sites"}[f.form]))
		b.WriteString(g.function(names[i], f))
	}
	fmt.Fprintf(&b, "\nkernel *const ripple_kernels[] = {%s};\n", strings.Join(append(names, "0"), ", "))
	if unit.Source = b.String(); g.numbers != nil {
		unit.Numbers = g.numbers.values
	}
	return unit
}

func (g *generator) entries(steps []ir.Step, repeated bool) []Entry {
	entries := make([]Entry, len(steps))
	for i, step := range steps {
		k := &g.program.Kernels[step.Kernel]
		e := Entry{Core: -1, Interior: k.Interior(), Rows: g.rows(k)}
		switch core := step.Box.Intersect(e.Interior); {
		case k.AtSites:
			e.Any = g.index(function{step.Kernel, atSites})
		case step.Box.Len(ir.Last) <= 2 && !k.Reduces():
			e.Any = g.index(function{step.Kernel, thinBox})
		case !repeated || len(k.Code) <= 2 || core.Len(ir.Last) < 2*g.layout.Line() || 8*core.Size() <= g.layout.Box().Size():
			e.Any = g.index(function{step.Kernel, anyBox})
		default:
			e.Core = g.index(function{step.Kernel, coreBox})
			if e.Any = e.Core; e.Interior != ir.Everywhere() || e.Rows != (ir.Vec{1, 1, 1}) {
				e.Any = g.index(function{step.Kernel, anyBox})
			}
		}
		entries[i] = e
	}
	return entries
}

func (g *generator) index(f function) int {
	if !slices.Contains(g.functions, f) {
		g.functions = append(g.functions, f)
	}
	return slices.Index(g.functions, f)
}

// rows returns how many rows the core form computes at once. Neighbouring rows
// along the slowest axis share loads that would otherwise come from a far cache.
// A kernel with many fields has too many streams of memory already.
func (g *generator) rows(k *ir.Kernel) ir.Vec {
	rows := ir.Vec{1, 1, 1}
	axis := slices.IndexFunc(g.layout.Shape[:], func(n int) bool { return n > 1 })
	if g.use != Stepping || axis < 0 || axis == ir.Last || k.Reduces() || len(k.Code) > 150 || len(k.Accesses()) > 7 {
		return rows
	}
	if slices.ContainsFunc(k.Accesses(), func(a ir.Access) bool { return a.Offsets.Len(axis) > 2 }) {
		rows[axis] = 2
	}
	return rows
}

// included puts the headers in the places where a prelude includes them.
func included(prelude string) string {
	return strings.NewReplacer("#include \"shared.h\"\n", shared, "#include \"task.h\"\n", task).Replace(prelude)
}

// Runner returns the source of what calls the kernels. It is the same for all programs, so it is compiled apart.
func Runner() string { return "struct box { long lo[3], hi[3]; };\n" + task + runner }

// Whole returns the unit's source with the runner's, for people to read.
func (u Unit) Whole() string { return u.Source + "\n" + runner }

// comment keeps any text inside one line of C.
func comment(text string) string {
	return "/* " + strings.NewReplacer("*/", `*\/`, "/*", `/\*`, "??", `?\?`).Replace(strconv.QuoteToASCII(text)) + " */"
}
