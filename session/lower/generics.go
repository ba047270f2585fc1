package lower

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/generics"
)

// source is the checked text of a function.
type source struct {
	decl    *ast.FuncDecl
	info    *types.Info
	library bool // it is no part of a traceback
}

type instanceTable struct {
	sources   map[*types.Func]source
	instances map[instanceID]bool
	// ofMethods has the type arguments that each generic method has been given, by its key and then theirs.
	ofMethods map[string]map[string][]types.Type
	standIns  map[string]map[string]*types.Func // by import path and name
	context   *types.Context
}

type instanceID struct {
	origin *types.Func
	args   string
}

func newInstanceTable() instanceTable {
	return instanceTable{
		map[*types.Func]source{}, map[instanceID]bool{}, map[string]map[string][]types.Type{},
		map[string]map[string]*types.Func{}, types.NewContext(),
	}
}

func (l *Linker) recordGenerics(p *Program) {
	for _, decl := range p.unit.Funcs {
		if f := p.unit.Info.Defs[decl.Name].(*types.Func); cell.Generic(f) {
			l.sources[f] = source{decl: decl, info: p.unit.Info}
			l.renewInstances(f)
		}
	}
}

// renewInstances gives a generic method's new body to the code that calls the earlier one. Checking the callers
// again, as a new signature does through FullKey, would miss those in stored closures.
func (l *Linker) renewInstances(method *types.Func) {
	for _, args := range l.ofMethods[l.session.FuncKey(method)] {
		var receiver types.Type = receiverOf(method).Origin()
		var err error
		shared := method.Signature().RecvTypeParams().Len()
		if shared > 0 {
			receiver, err = types.Instantiate(l.context, receiver, args[:shared], true)
		}
		if err == nil {
			found, _, _ := types.LookupFieldOrMethod(receiver, true, method.Pkg(), method.Name())
			_, err = types.Instantiate(l.context, found.Type(), args[shared:], true)
		}
		if err == nil {
			l.instance(method, args)
		}
	}
}

// standIn returns the function that cells run in place of a compiled package's generic function or method, or nil.
func (l *Linker) standIn(f *types.Func) *types.Func {
	path := f.Pkg().Path()
	if l.standIns[path] == nil {
		l.standIns[path] = map[string]*types.Func{}
		if text := generics.Source(path); text != "" {
			unit, err := l.session.CheckPackage("generics", cell.Source{Name: path, Line: 1, Text: text})
			if err != nil {
				panic(err)
			}
			for _, decl := range unit.Funcs {
				object := unit.Info.Defs[decl.Name].(*types.Func)
				l.standIns[path][decl.Name.Name], l.sources[object] = object, source{decl, unit.Info, true}
			}
		}
	}
	receiver := ""
	if f.Signature().Recv() != nil {
		receiver = receiverOf(f).Obj().Name()
	}
	return l.standIns[path][generics.Name(f.Pkg().Name(), receiver, f.Name())]
}

func receiverOf(method *types.Func) *types.Named {
	t := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	return t.(*types.Named)
}

// instance returns the slot of a generic function or method for some type arguments, and sees that it is filled.
func (l *Linker) instance(f *types.Func, args []types.Type) *slot {
	origin := f.Origin()
	if l.session.Loader.Compiled(origin.Pkg()) {
		if origin = l.standIn(origin); origin == nil {
			refuseGeneric(f.Pos(), f)
		}
	}
	var layout, full string
	for _, arg := range args {
		layout, full = layout+"|"+l.session.LayoutKey(arg), full+"|"+l.session.FullKey(arg)
	}
	if signature := origin.Signature(); signature.Recv() != nil && signature.TypeParams().Len() > 0 {
		key := l.session.FuncKey(origin)
		if l.ofMethods[key] == nil {
			l.ofMethods[key] = map[string][]types.Type{}
		}
		l.ofMethods[key][layout] = args
	}
	s := l.funcSlot(origin, layout)
	if id := (instanceID{origin, full}); !l.instances[id] {
		l.instances[id] = true
		l.queue = append(l.queue, func() {
			filled := false
			defer func() { l.instances[id] = filled }()
			s.fill(l.lowerDecl(l.sources[origin], l.newSubstitution(origin, args)))
			filled = true
		})
	}
	return s
}

// A substitution turns the types in a generic function into those of one instance. The nil one changes nothing.
type substitution struct {
	context *types.Context
	done    map[types.Type]types.Type
	suffix  string // of the names of local types
}

func (l *Linker) newSubstitution(origin *types.Func, args []types.Type) *substitution {
	s := &substitution{context: l.context, done: map[types.Type]types.Type{}}
	signature := origin.Signature()
	var names []string
	for i, param := range slices.AppendSeq(slices.Collect(signature.RecvTypeParams().TypeParams()), signature.TypeParams().TypeParams()) {
		s.done[param] = args[i]
		names = append(names, types.TypeString(args[i], nil))
	}
	s.suffix = "[" + strings.Join(names, ",") + "]"
	return s
}

func (s *substitution) apply(t types.Type) types.Type {
	if t = types.Unalias(t); s == nil || t == nil {
		return t
	}
	if s.done[t] == nil {
		s.done[t] = s.rebuild(t)
	}
	return types.Unalias(s.done[t])
}

func (s *substitution) rebuild(t types.Type) types.Type {
	if named, ok := t.(*types.Named); ok && !cell.TopLevel(named.Obj()) && named.Obj().Parent() != nil {
		// Each instance of a function has its own copy of the types that are declared in it.
		name := named.Obj()
		local := types.NewNamed(types.NewTypeName(name.Pos(), name.Pkg(), name.Name()+s.suffix, nil), nil, nil)
		s.done[t] = local
		local.SetUnderlying(s.apply(named.Underlying()).Underlying())
		return local
	}
	before := cell.Parts(t)
	parts := make([]types.Type, len(before))
	for i, part := range before {
		parts[i], before[i] = s.apply(part), types.Unalias(part)
	}
	if slices.Equal(parts, before) {
		return t
	}
	switch t := t.(type) {
	case *types.Named:
		instance, _ := types.Instantiate(s.context, t.Origin(), parts, false) // without validation it cannot fail
		return instance
	case *types.Pointer:
		return types.NewPointer(parts[0])
	case *types.Slice:
		return types.NewSlice(parts[0])
	case *types.Array:
		return types.NewArray(parts[0], t.Len())
	case *types.Map:
		return types.NewMap(parts[0], parts[1])
	case *types.Chan:
		return types.NewChan(t.Dir(), parts[0])
	case *types.Tuple:
		return tuple(parts...)
	case *types.Signature:
		n := t.Params().Len()
		return types.NewSignatureType(nil, nil, nil, tuple(parts[:n]...), tuple(parts[n:]...), t.Variadic())
	case *types.Struct:
		fields, tags := make([]*types.Var, len(parts)), make([]string, len(parts))
		for i, part := range parts {
			field := t.Field(i)
			fields[i], tags[i] = types.NewField(field.Pos(), field.Pkg(), field.Name(), part, field.Embedded()), t.Tag(i)
		}
		return types.NewStruct(fields, tags)
	case *types.Interface:
		methods := make([]*types.Func, len(parts))
		for i, part := range parts {
			method, signature := t.Method(i), withReceiver(nil, part.(*types.Signature))
			methods[i] = types.NewFunc(method.Pos(), method.Pkg(), method.Name(), signature)
		}
		return types.NewInterfaceType(methods, nil).Complete()
	}
	return t
}

func tuple(list ...types.Type) *types.Tuple {
	vars := make([]*types.Var, len(list))
	for i, t := range list {
		vars[i] = types.NewParam(0, nil, "", t)
	}
	return types.NewTuple(vars...)
}

func signatureOf(params, results []types.Type) *types.Signature {
	return types.NewSignatureType(nil, nil, nil, tuple(params...), tuple(results...), false)
}

// withReceiver returns a method's signature as a function's, with the receiver, unless that is nil, in front.
func withReceiver(receiver types.Type, s *types.Signature) *types.Signature {
	params := cell.Parts(s.Params())
	if receiver != nil {
		params = slices.Insert(params, 0, receiver)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(params...), s.Results(), s.Variadic())
}
