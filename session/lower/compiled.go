package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/session/cell"
)

// isCompiled reports whether t is a named type of a compiled package. An instance of a generic one is not: the
// program may not have it.
func (l *Linker) isCompiled(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && l.session.Loader.Compiled(named.Obj().Pkg()) && named.TypeArgs().Len() == 0
}

// findCompiled returns the program's own counterpart of a named type of a compiled package, or nil if no value of it
// can reach a cell.
func (l *Linker) findCompiled(t *types.Named) reflect.Type {
	name := t.Obj()
	if name.Pkg() == nil {
		return reflect.TypeFor[error]()
	}
	if v := l.session.Loader.Value(name.Pkg().Path(), name.Name()); v.IsValid() {
		return v.Type().Elem()
	}
	// It has no binding, being private, or an instance, or in a package that cells cannot import. So look for it in
	// the types of what does have one.
	key := l.session.FullKey(t)
	for _, path := range append([]string{name.Pkg().Path()}, l.session.Loader.Loaded()...) {
		if l.compiled[key] == nil && !l.explored[path] {
			l.explored[path] = true
			l.explore(path)
		}
	}
	return l.compiled[key]
}

// isIterator reports whether t is an instance of iter.Seq or iter.Seq2, which compiled packages' methods return.
func isIterator(t *types.Named) bool { return t.Obj().Pkg() != nil && t.Obj().Pkg().Path() == "iter" }

func (l *Linker) explore(path string) {
	pkg, err := l.session.Loader.Import(path)
	if err != nil {
		return
	}
	for _, name := range pkg.Scope().Names() {
		object, v := pkg.Scope().Lookup(name), l.session.Loader.Value(path, name)
		switch _, isFunc := object.(*types.Func); {
		case !v.IsValid():
		case isFunc:
			l.match(object.Type(), v.Type())
		case v.Kind() == reflect.Pointer:
			l.match(object.Type(), v.Type().Elem())
		}
	}
}

// match walks two views of one type side by side, and notes the named types that it meets.
func (l *Linker) match(t types.Type, r reflect.Type) {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		key := l.session.FullKey(named)
		if name, _, _ := strings.Cut(r.Name(), "["); l.compiled[key] != nil || name != named.Obj().Name() {
			return
		}
		l.compiled[key] = r
		for method := range named.Methods() {
			if found, ok := reflect.PointerTo(r).MethodByName(method.Name()); ok {
				l.matchAll(cell.Parts(method.Type()), partsOf(found.Type)[1:])
			}
		}
	}
	l.matchAll(cell.Parts(t.Underlying()), partsOf(r))
}

func (l *Linker) matchAll(list []types.Type, others []reflect.Type) {
	if len(list) == len(others) {
		for i, t := range list {
			l.match(t, others[i])
		}
	}
}

// partsOf is cell.Parts for run-time types.
func partsOf(t reflect.Type) (parts []reflect.Type) {
	switch t.Kind() {
	case reflect.Map:
		return []reflect.Type{t.Key(), t.Elem()}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		return []reflect.Type{t.Elem()}
	case reflect.Func:
		return slices.AppendSeq(slices.Collect(t.Ins()), t.Outs())
	case reflect.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	case reflect.Interface:
		for method := range t.Methods() {
			parts = append(parts, method.Type)
		}
	}
	return parts
}

// binding returns a compiled function, or a pointer to a compiled variable.
func (l *Linker) binding(object types.Object, at token.Pos) reflect.Value {
	path := object.Pkg().Path()
	v := l.session.Loader.Value(path, object.Name())
	if override := l.machine.Override(path, object.Name()); override.IsValid() {
		v = override
	}
	if !v.IsValid() {
		refuse(at, "%s.%s cannot be used in cells, since it is not the same on all systems; "+
			"package os has most of the same services",
			object.Pkg().Name(), object.Name())
	}
	return v
}

// compiledMethod returns an exported method of a compiled type, as a function that takes the receiver first.
func (l *Linker) compiledMethod(method *types.Func, at token.Pos) reflect.Value {
	if v := l.machine.Override(method.Pkg().Path(), receiverOf(method).Obj().Name()+"."+method.Name()); v.IsValid() {
		return v
	}
	found, ok := l.real(method.Signature().Recv().Type()).MethodByName(method.Name())
	if !ok {
		refuse(at, "%s is not in this build of Ripple", method.FullName())
	}
	return found.Func
}

// interfaceWith returns an interface through which a compiled type's unexported method can be called, or nil.
func interfaceWith(method *types.Func) types.Type {
	scope := method.Pkg().Scope()
	for _, name := range scope.Names() {
		t := scope.Lookup(name).Type()
		if i, ok := t.Underlying().(*types.Interface); ok && i.IsMethodSet() {
			found, _, _ := types.LookupFieldOrMethod(i, false, method.Pkg(), method.Name())
			if found != nil && types.Implements(method.Signature().Recv().Type(), i) {
				return t
			}
		}
	}
	return nil
}
