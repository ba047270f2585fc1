package symbols

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/ripple-hpc/ripple/session/symbols/library"
)

// A Loader unpacks packages for one session. It is not safe for concurrent use.
type Loader struct {
	fset     *token.FileSet
	packages map[string]*types.Package // with those that are only known in part, as dependencies
	loaded   map[string]bool
	tables   map[string]map[string]any
	bound    Bindings
}

// Bindings replace generated ones, by import path and name.
type Bindings = map[string]map[string]reflect.Value

// NewLoader returns a Loader that has unpacked nothing yet.
func NewLoader(fset *token.FileSet, bound Bindings) *Loader {
	return &Loader{fset, map[string]*types.Package{}, map[string]bool{}, map[string]map[string]any{}, bound}
}

// Import returns the types of a package.
func (l *Loader) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if l.loaded[path] {
		return l.packages[path], nil
	}
	file := contents().types[path]
	if file == nil {
		return nil, fmt.Errorf("package %s is not built into Ripple", path)
	}
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	pkg, err := gcexportdata.Read(r, l.fset, l.packages, path)
	if err != nil {
		return nil, err
	}
	if path == "os" || path == "runtime" {
		l.localiseConstants(pkg)
	}
	l.addHostMethods(pkg)
	l.loaded[path] = true
	return pkg, nil
}

// localiseConstants gives constants such as runtime.GOOS the values of this build, not the generator's.
func (l *Loader) localiseConstants(pkg *types.Package) {
	for name, bound := range l.table(pkg.Path()) {
		c, ok := pkg.Scope().Lookup(name).(*types.Const)
		if !ok {
			continue
		}
		value := c.Val()
		if v := reflect.ValueOf(bound); v.CanInt() {
			value = constant.MakeInt64(v.Int())
		} else if v.Kind() == reflect.String {
			value = constant.MakeString(v.String())
		}
		*c = *types.NewConst(c.Pos(), pkg, name, c.Type(), value)
	}
}

// Compiled reports whether a package is one of the program's own, as opposed to one that is interpreted.
func (l *Loader) Compiled(pkg *types.Package) bool {
	return pkg == nil || pkg == types.Unsafe || l.packages[pkg.Path()] == pkg
}

// Loaded lists the packages that have been imported so far.
func (l *Loader) Loaded() []string { return slices.Sorted(maps.Keys(l.loaded)) }

// Value returns a function, a pointer to a variable, or a nil pointer to a type. It is invalid if there is none.
func (l *Loader) Value(path, name string) reflect.Value {
	if v, ok := l.bound[path][name]; ok {
		return v
	}
	return reflect.ValueOf(l.table(path)[name])
}

func (l *Loader) table(path string) map[string]any {
	table, ok := l.tables[path]
	if !ok {
		if table = projectTable(path); table == nil {
			table = library.Table(path)
		}
		l.tables[path] = table
	}
	return table
}

// Known returns a package if any of its types has been loaded, even through another package, and nil otherwise.
func (l *Loader) Known(path string) *types.Package {
	if l.packages[path] == nil {
		return nil
	}
	pkg, _ := l.Import(path) // nil if it cannot be imported
	return pkg
}
