package lower

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/forge"
	"github.com/ripple-hpc/ripple/session/machine"
)

// Each go/types type has two counterparts at run time. Its real type is what compiled code would have, and is what
// interfaces hold. Its shape has the same memory layout and is all that yaegi sees: see shapes.go.
type typeTable struct {
	byObject map[*types.Named]reflect.Type
	byKey    map[string]reflect.Type // forged types, by FullKey
	byLayout map[string]reflect.Type // the latest of those, by LayoutKey
	compiled map[string]reflect.Type // by FullKey
	explored map[string]bool
	shapes   map[reflect.Type]reflect.Type
	ours     map[string]bool // the paths of interpreted packages
	entries  forge.Entries

	superseded bool // a type has had its methods changed since the last Install
}

func newTypeTable() typeTable {
	return typeTable{
		byObject: map[*types.Named]reflect.Type{}, byKey: map[string]reflect.Type{}, byLayout: map[string]reflect.Type{},
		compiled: map[string]reflect.Type{}, explored: map[string]bool{}, shapes: map[reflect.Type]reflect.Type{},
		ours: map[string]bool{},
	}
}

var basicValues = map[types.BasicKind]any{
	types.Bool: false, types.String: "", types.UnsafePointer: unsafe.Pointer(nil), types.Uintptr: uintptr(0),
	types.Int: 0, types.Int8: int8(0), types.Int16: int16(0), types.Int32: int32(0), types.Int64: int64(0),
	types.Uint: uint(0), types.Uint8: uint8(0), types.Uint16: uint16(0), types.Uint32: uint32(0), types.Uint64: uint64(0),
	types.Float32: float32(0), types.Float64: 0.0, types.Complex64: complex64(0), types.Complex128: 0i,
}

// real returns the type that a compiled program would have for t.
func (l *Linker) real(t types.Type) reflect.Type {
	switch t := types.Unalias(types.Default(t)).(type) {
	case *types.Basic:
		return reflect.TypeOf(basicValues[t.Kind()])
	case *types.Named:
		if l.byObject[t] == nil {
			l.byObject[t] = l.realNamed(t)
		}
		return l.byObject[t]
	case *types.Interface:
		if t.NumMethods() > 0 {
			return l.forged(t)
		}
	case *types.Struct:
		if slices.ContainsFunc(slices.Collect(t.Fields()), (*types.Var).Embedded) {
			return l.forged(t)
		}
	}
	return l.composite(t.Underlying())
}

func (l *Linker) reals(list []types.Type) []reflect.Type { return cell.Each(list, l.real) }

// composite builds a type from its parts. It has no name and no methods of its own.
func (l *Linker) composite(t types.Type) reflect.Type {
	parts := l.reals(cell.Parts(t))
	switch t := t.(type) {
	case *types.Pointer:
		return reflect.PointerTo(parts[0])
	case *types.Slice:
		return reflect.SliceOf(parts[0])
	case *types.Array:
		return arrayOf(t.Len(), parts[0])
	case *types.Map:
		return reflect.MapOf(parts[0], parts[1])
	case *types.Chan:
		return reflect.ChanOf([...]reflect.ChanDir{reflect.BothDir, reflect.SendDir, reflect.RecvDir}[t.Dir()], parts[0])
	case *types.Signature:
		return funcOf(parts[:t.Params().Len()], parts[t.Params().Len():], t.Variadic())
	case *types.Struct:
		fields := make([]reflect.StructField, len(parts))
		for i, part := range parts {
			field := t.Field(i)
			fields[i] = reflect.StructField{
				Name: field.Name(), PkgPath: l.pkgPath(field), Type: part,
				Tag: reflect.StructTag(t.Tag(i)), Anonymous: field.Embedded(),
			}
		}
		return forge.Struct(fields)
	case *types.Interface:
		methods := make([]forge.Method, len(parts))
		for i, part := range parts {
			methods[i] = forge.Method{Name: t.Method(i).Name(), PkgPath: l.pkgPath(t.Method(i)), Type: part}
		}
		return forge.Interface(methods)
	}
	return l.real(t.(*types.Basic))
}

func arrayOf(n int64, element reflect.Type) reflect.Type {
	if err := machine.Fits(int(min(float64(n)*float64(element.Size()), 1<<62))); err != nil {
		refuse(0, "[%d]%s: %v", n, element, err)
	}
	return reflect.ArrayOf(int(n), element)
}

// maxParams is the limit of reflect.FuncOf.
const maxParams = 128

func funcOf(in, out []reflect.Type, variadic bool) reflect.Type {
	if len(in)+len(out) > maxParams {
		refuse(0, "a function can have at most %d parameters, results and captured variables; put some in a struct",
			maxParams-1)
	}
	return reflect.FuncOf(in, out, variadic)
}

// pkgPath returns what reflect wants to know of an unexported field or method.
func (l *Linker) pkgPath(member types.Object) string {
	if member.Exported() {
		return ""
	}
	l.ours[member.Pkg().Path()] = !l.session.Loader.Compiled(member.Pkg())
	return member.Pkg().Path()
}

func (l *Linker) realNamed(t *types.Named) reflect.Type {
	if l.isCompiled(t) || isIterator(t) && l.byKey[l.session.FullKey(t)] == nil {
		if found := l.findCompiled(t); found != nil {
			return found
		}
	}
	forged := l.forged(t)
	key := l.session.LayoutKey(t)
	if earlier := l.byLayout[key]; earlier != nil && earlier != forged {
		l.machine.Supersede(earlier, forged)
		l.superseded = true
	}
	l.byLayout[key] = forged
	l.ours[forged.PkgPath()] = !l.session.Loader.Compiled(t.Obj().Pkg())
	if t.TypeArgs().Len() > 0 {
		// The type may be as it was while the bodies of its methods are new.
		for method := range t.Methods() {
			if l.callable(method) {
				l.instance(method, cell.Parts(t))
			}
		}
	}
	return forged
}

// forged makes a type that package reflect cannot.
func (l *Linker) forged(t types.Type) reflect.Type {
	key := l.session.FullKey(t)
	spec := forge.Spec{}
	if named, ok := t.(*types.Named); ok && l.byKey[key] == nil {
		spec = forge.Spec{Text: l.typeText(named), PkgPath: named.Obj().Pkg().Path(), Named: true}
	} else if l.byKey[key] == nil {
		spec.Text = l.composite(t).String()
	}
	if l.byKey[key] != nil { // spelling it may have led back here
		return l.byKey[key]
	}
	methods := l.methodSet(t)
	spec.Model, spec.Methods, spec.PointerMethods = l.model(t.Underlying()), len(methods), len(methods)
	if signature, ok := t.Underlying().(*types.Signature); ok {
		spec.Params = len(cell.Parts(signature))
	}
	forged := forge.Declare(spec)
	l.byKey[key] = forged.Reflect()
	complete := false
	defer func() {
		if !complete {
			delete(l.byKey, key)
		}
	}()
	forged.Define(l.composite(t.Underlying()))
	l.queue, complete = append(l.queue, func() { forged.SetMethods(l.methodTable(t, methods)) }), true
	return forged.Reflect()
}

func (l *Linker) typeText(t *types.Named) string {
	text := t.Obj().Pkg().Name() + "." + t.Obj().Name()
	if args := l.reals(cell.Parts(t)); len(args) > 0 {
		text += "[" + strings.Join(cell.Each(args, reflect.Type.String), ",") + "]"
	}
	return text
}

// model returns a type with t's kind, layout and equality that refers to no type under construction.
func (l *Linker) model(t types.Type) reflect.Type {
	if l.isCompiled(t) {
		return l.real(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return reflect.TypeFor[*byte]()
	case *types.Slice:
		return reflect.TypeFor[[]byte]()
	case *types.Map:
		return reflect.TypeFor[map[int]int]()
	case *types.Chan:
		return reflect.TypeFor[chan int]()
	case *types.Signature:
		return reflect.TypeFor[func()]()
	case *types.Array:
		return arrayOf(t.Len(), l.model(t.Elem()))
	case *types.Struct:
		fields := numbered(cell.Each(cell.Parts(t), l.model))
		for i := range fields {
			if t.Field(i).Name() == "_" {
				fields[i].Name, fields[i].PkgPath = "_", "model"
			}
		}
		return forge.Struct(fields)
	case *types.Interface:
		if t.NumMethods() > 0 {
			return reflect.TypeFor[error]()
		}
	}
	return l.composite(t.Underlying())
}

// numbered returns the fields F0, F1 and so on.
func numbered(list []reflect.Type) []reflect.StructField {
	fields := make([]reflect.StructField, len(list))
	for i, t := range list {
		fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: t}
	}
	return fields
}
