package lower

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/forge"
	"github.com/ripple-hpc/ripple/session/machine"
)

// A shape lies in memory, and is passed in calls, exactly as its real type is, but has nothing that yaegi or
// reflect would treat specially:
//
//	named number, string or bool  the predeclared type
//	struct                        the fields are exported, as F0, F1...
//	interface                     two opaque words
//	map, channel, unsafe.Pointer  one opaque word
//	func                          a struct whose one field is the func, which is never variadic
type interfaceShape struct{ Table, Data *byte }

var (
	wordShape = reflect.TypeFor[*byte]()

	intType    = types.Typ[types.Int]
	boolType   = types.Typ[types.Bool]
	stringType = types.Typ[types.String]
	wordType   = types.Typ[types.UnsafePointer]
	anyType    = types.Universe.Lookup("any").Type().Underlying()
	// threadType stands for *machine.Thread, whose fields lowered code uses by name.
	threadType = types.NewPointer(types.Typ[types.Invalid])
)

func (l *Linker) shape(t types.Type) reflect.Type {
	if t == threadType {
		return reflect.TypeFor[*machine.Thread]()
	}
	switch t.Underlying().(type) {
	case *types.Interface:
		return reflect.TypeFor[interfaceShape]()
	case *types.Map, *types.Chan:
		return wordShape
	}
	return l.shapeOf(l.real(t))
}

// signatureShape returns the func type that takes and returns the shapes of some types.
func (l *Linker) signatureShape(params, results []types.Type) reflect.Type {
	return funcOf(cell.Each(params, l.shape), cell.Each(results, l.shape), false)
}

func (l *Linker) shapeOf(t reflect.Type) reflect.Type {
	if shape := l.shapes[t]; shape != nil {
		return shape
	}
	if recursive := t.Name() != "" && reaches(t, t, map[reflect.Type]bool{}); t.Kind() != reflect.Struct && !recursive {
		shape := l.buildShape(t)
		if l.shapes[t] == nil {
			l.shapes[t] = shape
		}
		return l.shapes[t]
	}
	spec := forge.Spec{Text: "h.S" + strconv.Itoa(len(l.shapes)), PkgPath: "h", Named: true, Model: t}
	if t.Kind() == reflect.Func {
		spec.Model = reflect.TypeFor[struct{ F0 func() }]()
	}
	shape := forge.Declare(spec)
	l.shapes[t] = shape.Reflect()
	shape.Define(l.buildShape(t))
	return shape.Reflect()
}

// reaches reports whether the shape of t would contain that of target, with no struct between them.
func reaches(t, target reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Func}, t.Kind()) {
		return false
	}
	seen[t] = true
	return slices.ContainsFunc(partsOf(t), func(part reflect.Type) bool {
		return part == target || reaches(part, target, seen)
	})
}

func (l *Linker) buildShape(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Interface:
		return reflect.TypeFor[interfaceShape]()
	case reflect.Map, reflect.Chan, reflect.UnsafePointer:
		return wordShape
	case reflect.Pointer:
		return reflect.PointerTo(l.shapeOf(t.Elem()))
	case reflect.Slice:
		return reflect.SliceOf(l.shapeOf(t.Elem()))
	case reflect.Array:
		return reflect.ArrayOf(t.Len(), l.shapeOf(t.Elem()))
	case reflect.Func:
		parts := cell.Each(partsOf(t), l.shapeOf)
		return reflect.StructOf(numbered([]reflect.Type{reflect.FuncOf(parts[:t.NumIn()], parts[t.NumIn():], false)}))
	case reflect.Struct:
		fields := partsOf(t)
		for i := range fields {
			// No cell can name a compiled type's private field, so there is no need to look inside it.
			if field := t.Field(i); field.IsExported() || field.Anonymous || l.ours[field.PkgPath] {
				fields[i] = l.shapeOf(fields[i])
			}
		}
		return reflect.StructOf(numbered(fields))
	}
	for _, v := range basicValues {
		if basic := reflect.TypeOf(v); basic.Kind() == t.Kind() {
			return basic
		}
	}
	panic("no shape for " + t.String())
}

// sameLayout reports whether a function of one type can be called as the other.
func sameLayout(a, b reflect.Type) bool {
	isFloat := func(t reflect.Type) bool { return t.Kind() >= reflect.Float32 && t.Kind() <= reflect.Complex128 }
	return a.NumIn() == b.NumIn() && slices.EqualFunc(partsOf(a), partsOf(b), func(x, y reflect.Type) bool {
		return x.Size() == y.Size() && isFloat(x) == isFloat(y)
	})
}

// largeValue is the size from which a value is only handled through pointers. In each call, yaegi allocates room
// for the value of every expression in the function.
const largeValue = 512

func (l *Linker) large(t types.Type) bool { return l.shape(t).Size() >= largeValue }
