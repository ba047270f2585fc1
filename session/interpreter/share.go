package interpreter

import (
	"go/types"
	"reflect"
)

// Declared returns what cells have declared under a name, or nil. For a variable it also returns the variable
// itself, which may be set while no cell runs.
func (in *Interpreter) Declared(name string) (types.Object, reflect.Value) {
	in.mu.Lock()
	defer in.mu.Unlock()
	object := in.session.Lookup(name)
	if v, ok := object.(*types.Var); ok && v.Pkg().Path() == "main" {
		return v, in.linker.Value(v)
	}
	return object, reflect.Value{}
}

// VariablesOf returns the names of the variables of a type, which is spelled with full import paths.
func (in *Interpreter) VariablesOf(typeString string) (names []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, v := range in.session.Variables() {
		if types.TypeString(types.Unalias(v.Type()), nil) == typeString {
			names = append(names, v.Name())
		}
	}
	return names
}

// Awake returns how many of the cells' goroutines may still do something without another's help.
func (in *Interpreter) Awake() int { return in.machine.Awake() }
