package lower

import (
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/symbols"
)

// A yaegi variable holds its value until the function returns, where compiled code lets go after the last use. That
// matters for the DSL's values, which may stand for gigabytes that are freed when the collector finds them. So
// code that handles those clears its variables as it goes.
type releases struct {
	heavyUses int             // how many of the DSL's values have been put in temporaries
	used      map[string]bool // temporaries that have not been cleared since
	heavy     []temporary     // the source's variables that hold the DSL's values
}

func isHeavy(t types.Type) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() == symbols.DSL && !cell.Is[*types.Basic](t)
	}
	return slices.ContainsFunc(cell.Parts(t), isHeavy)
}

func (f *function) clear(v temporary) {
	if !isPlain(v.shape) {
		f.emit("%s = %s", v.name, f.zeroOf(v.shape))
	}
}

// clearTemporaries follows a statement that has raised heavyUses from before. With all set, it does not rely on
// earlier clearing, which a jump may have passed by.
func (f *function) clearTemporaries(before int, all bool) {
	if f.heavyUses == before {
		return
	}
	shapes := map[string]reflect.Type{}
	for shape, names := range f.free {
		for _, name := range names {
			if all || f.used[name] {
				shapes[name] = shape
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		f.clear(temporary{name, shapes[name]})
		delete(f.used, name)
	}
}

// clearVariables follows the body of a loop, at whose start there were so many heavy variables.
func (f *function) clearVariables(before int) {
	for _, v := range f.heavy[before:] {
		f.clear(v)
	}
	f.heavy = f.heavy[:before]
}
