package native

import (
	"go/types"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/ripple-hpc/ripple/session/cell"
)

// numeric reports whether a compiled function takes and returns only numbers, and never waits.
func numeric(fn *types.Func) bool {
	packages := []string{"math", "math/bits", "math/cmplx", "math/rand", "math/rand/v2"}
	if fn == nil || fn.Pkg() == nil || !slices.Contains(packages, fn.Pkg().Path()) {
		return false
	}
	s := fn.Signature()
	if s.Recv() != nil && s.Recv().Type().String() != "*"+fn.Pkg().Path()+".Rand" {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(cell.Parts(s.Params()), cell.Parts(s.Results())),
		func(t types.Type) bool { return !cell.Has(t, types.IsNumeric|types.IsBoolean) })
}

// exact returns C for the functions that have only one right answer. Go computes all others, to give its own bits.
func exact(name string) string {
	return map[string]string{
		"math.Sqrt": "__builtin_sqrt(%s)", "math.Abs": "__builtin_fabs(%s)", "math.Floor": "__builtin_floor(%s)",
		"math.Ceil": "__builtin_ceil(%s)", "math.Trunc": "__builtin_trunc(%s)", "math.IsNaN": "%s != %[1]s",
		"math.Float64bits": "to_bits(%s)", "math.Float64frombits": "from_bits(%s)",
	}[name]
}

func (f *function) libraryCall(fn *types.Func, compiled reflect.Value, args []value) (results []value) {
	name, kinds := fn.FullName(), cell.Parts(fn.Signature().Results())
	args = cell.Each(args, f.glimpse)
	if format := exact(name); format != "" {
		return []value{f.copy(compute(kinds[0], format, args[0]))}
	}
	serve := adapt(compiled)
	switch {
	case name == "math/rand/v2.Float64": // it cannot be seeded, so nobody can tell that its numbers are drawn ahead
		f.emit("if (RARE(!c->randoms)) {")
		f.request((*execution).draw)
		f.emit("}")
		return []value{f.copy(compute(floatType, "c->random[--c->randoms]"))}
	case name == "math.Max" || name == "math.Min": // Go settles ties and NaNs
		result := f.extreme(name == "math.Min", floatType, args)
		f.emit("if (RARE(!(%s < %s || %[2]s < %[1]s))) {", args[0], args[1])
		f.request(serve, args...)
		f.emit("%s = ARG(float64, 0); }", result)
		return []value{result}
	case fn.Signature().Recv() != nil:
		serve = withGenerator(compiled.Type().In(0), serve)
	}
	f.request(serve, args...)
	for i, t := range kinds {
		results = append(results, f.answer(i, t))
	}
	return results
}

func (x *execution) draw() {
	for i := range x.random {
		x.random[i] = rand.Float64()
	}
	x.randoms = len(x.random)
}

// withGenerator guards a method of a generator. Its source may be a cell's own, which could drop the last reference
// to something that the program holds.
func withGenerator(t reflect.Type, serve func(*execution)) func(*execution) {
	return func(x *execution) {
		if p := *arg[unsafe.Pointer](x, 0); p != x.trusted && p != nil {
			x.collect()
			source := reflect.NewAt(t.Elem(), p).Elem().FieldByName("src").Elem()
			if source.Kind() == reflect.Pointer && strings.HasPrefix(source.Type().Elem().PkgPath(), "math/rand") &&
				source.Type() != t {
				x.trusted = p
			}
		}
		serve(x)
	}
}

func nullaryFunc[R any](fn func() R) func(*execution) {
	return func(x *execution) { *arg[R](x, 0) = fn() }
}

func unaryFunc[A, R any](fn func(A) R) func(*execution) {
	return func(x *execution) { *arg[R](x, 0) = fn(*arg[A](x, 0)) }
}

func binaryFunc[A, B, R any](fn func(A, B) R) func(*execution) {
	return func(x *execution) { *arg[R](x, 0) = fn(*arg[A](x, 0), *arg[B](x, 3)) }
}

// adapt makes a request of a function. The usual signatures are called without reflection.
func adapt(fn reflect.Value) func(*execution) {
	switch fn := fn.Interface().(type) {
	case func() float64:
		return nullaryFunc(fn)
	case func() uint64:
		return nullaryFunc(fn)
	case func(float64) float64:
		return unaryFunc(fn)
	case func(int) int:
		return unaryFunc(fn)
	case func(int) float64:
		return unaryFunc(fn)
	case func(uint) int:
		return unaryFunc(fn)
	case func(uint64) int:
		return unaryFunc(fn)
	case func(complex128) float64:
		return unaryFunc(fn)
	case func(complex128) complex128:
		return unaryFunc(fn)
	case func(*rand.Rand) float64:
		return unaryFunc(fn)
	case func(*rand.Rand) uint64:
		return unaryFunc(fn)
	case func(*rand.Rand, int) int:
		return binaryFunc(fn)
	case func(float64, float64) float64:
		return binaryFunc(fn)
	case func(float64, int) bool:
		return binaryFunc(fn)
	case func(uint64, int) uint64:
		return binaryFunc(fn)
	}
	return func(x *execution) {
		word := func(t reflect.Type, i int) reflect.Value { return reflect.NewAt(t, unsafe.Pointer(&x.arg[3*i])).Elem() }
		in := make([]reflect.Value, fn.Type().NumIn())
		for i := range in {
			in[i] = word(fn.Type().In(i), i)
		}
		for i, result := range fn.Call(in) {
			word(result.Type(), i).Set(result)
		}
	}
}
