package assist

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/symbols"
)

// Inspect describes the name at offset, or else the function whose call encloses it. It returns "" if
// there is neither.
func Inspect(in *interpreter.Interpreter, text string, offset int) string {
	probe := in.Probe(text)
	object, owner := objectAt(probe, text, offset)
	if object == nil {
		return ""
	}
	lookup := symbols.Doc
	if isUsers(probe, object) {
		lookup = func(_, name string) string { return in.Doc(name) }
	}
	sections := []string{declaration(object)}
	if doc := documentation(lookup, object, owner); doc != "" {
		sections = append(sections, doc)
	}
	if isUsers(probe, object) {
		for _, v := range in.Variables() {
			if v.Name == object.Name() && object.Parent() == object.Pkg().Scope() {
				sections = append(sections, "Value: "+v.Value)
			}
		}
	}
	if list := contents(probe, object); list != "" {
		sections = append(sections, list)
	}
	return strings.Join(sections, "\n\n") + "\n"
}

// objectAt returns what offset points at and, if that is selected from a value, the value's type.
func objectAt(probe interpreter.Probe, text string, offset int) (object types.Object, owner types.Type) {
	start, end := wordStart(text, offset), wordEnd(text, offset)
	path := probe.Path(start)
	if start < end {
		if len(path) > 1 {
			if selector, ok := path[1].(*ast.SelectorExpr); ok && selector.Sel == path[0] {
				path = path[1:]
			}
			object, owner = resolve(probe, path[0])
		}
		if object == nil && !strings.HasSuffix(text[:start], ".") {
			object = probe.Lookup(start, text[start:end])
		}
	}
	for _, node := range append(path, probe.Path(max(start-1, 0))...) {
		if call, ok := node.(*ast.CallExpr); ok && object == nil {
			object, owner = resolve(probe, call.Fun)
		}
	}
	return object, owner
}

func resolve(probe interpreter.Probe, node ast.Node) (object types.Object, owner types.Type) {
	switch node := node.(type) {
	case *ast.Ident:
		return probe.Info.ObjectOf(node), nil
	case *ast.SelectorExpr:
		return probe.Info.ObjectOf(node.Sel), probe.Info.TypeOf(node.X)
	}
	return nil, nil
}

// qualifier writes names as a cell does: bare for its own, for predeclared ones and for those of home.
func qualifier(home *types.Package) types.Qualifier {
	return func(p *types.Package) string {
		if p == home || p.Name() == "main" || p.Name() == "dsl" || p.Name() == "viz" {
			return ""
		}
		return p.Name()
	}
}

func declaration(object types.Object) string {
	qualify := qualifier(object.Pkg())
	switch object := object.(type) {
	case *types.PkgName:
		return fmt.Sprintf("package %s // import %q", object.Imported().Name(), object.Imported().Path())
	case *types.Const:
		return types.ObjectString(object, qualify) + " = " + object.Val().String()
	case *types.TypeName:
		switch object.Type().Underlying().(type) { // their members are listed apart
		case *types.Struct:
			return "type " + object.Name() + " struct"
		case *types.Interface:
			return "type " + object.Name() + " interface"
		}
	}
	return types.ObjectString(object, qualify)
}

func documentation(lookup func(path, name string) string, object types.Object, owner types.Type) string {
	if imported, ok := object.(*types.PkgName); ok {
		return strings.TrimSpace(symbols.Doc(imported.Imported().Path(), ""))
	}
	if object.Pkg() == nil {
		return strings.TrimSpace(lookup("builtin", object.Name()))
	}
	names := []string{object.Name()}
	if object.Parent() == nil { // a field or a method
		names = []string{typeName(owner) + "." + object.Name()}
		if method, ok := object.(*types.Func); ok && method.Signature().Recv() != nil {
			names = append(names, typeName(method.Signature().Recv().Type())+"."+object.Name())
		}
	}
	for _, name := range names {
		if doc := lookup(object.Pkg().Path(), name); doc != "" {
			return strings.TrimSpace(doc)
		}
	}
	return ""
}

func typeName(t types.Type) string {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// contents lists the names in a package, or the members of a type or a variable.
func contents(probe interpreter.Probe, object types.Object) string {
	const width = 78
	const title = "Members:"
	column := len(title)
	var list strings.Builder
	for _, member := range members(probe, object, object.Type()) {
		if column += len(member.Name()) + 1; column > width {
			list.WriteString("\n   ")
			column = len(member.Name()) + 4
		}
		list.WriteString(" " + member.Name())
	}
	if list.Len() == 0 {
		return ""
	}
	return title + list.String()
}
