package symbols

import (
	"go/token"
	"go/types"
	"slices"
)

// forHosts reports whether an exported name of dsl or viz is there for the programs that embed them, not for cells.
func forHosts(name string) bool {
	switch name {
	case "Config", "Runtime", "NewRuntime", "ServeWorker", "Info", "Studio", "NewStudio":
		return true
	}
	return false
}

func (l *Loader) predeclaring() (list []*types.Package) {
	for _, path := range []string{DSL, Viz} {
		if pkg, err := l.Import(path); err == nil {
			list = append(list, pkg)
		}
	}
	return list
}

// Predeclared returns what a name of the DSL or of its pictures stands for, or nil.
func (l *Loader) Predeclared(name string) types.Object {
	if !token.IsExported(name) || forHosts(name) {
		return nil
	}
	for _, pkg := range l.predeclaring() {
		if object := pkg.Scope().Lookup(name); object != nil {
			return object
		}
	}
	return nil
}

// PredeclaredNames lists the names that Predeclared knows.
func (l *Loader) PredeclaredNames() (names []string) {
	for _, pkg := range l.predeclaring() {
		names = append(names, pkg.Scope().Names()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return l.Predeclared(name) == nil })
}

// hosts names the type in each package whose methods a session binds functions to.
var hosts = map[string]string{DSL: "Runtime", Viz: "Studio"}

// addHostMethods declares, as functions, the bound names that a package only has as methods of its host.
func (l *Loader) addHostMethods(pkg *types.Package) {
	host := pkg.Scope().Lookup(hosts[pkg.Path()])
	for name := range l.bound[pkg.Path()] {
		if host == nil || pkg.Scope().Lookup(name) != nil {
			continue
		}
		if method, _, _ := types.LookupFieldOrMethod(host.Type(), true, pkg, name); method != nil {
			if s, ok := method.Type().(*types.Signature); ok {
				plain := types.NewSignatureType(nil, nil, nil, s.Params(), s.Results(), s.Variadic())
				pkg.Scope().Insert(types.NewFunc(token.NoPos, pkg, name, plain))
			}
		}
	}
}
