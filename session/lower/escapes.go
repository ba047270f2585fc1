package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ripple-hpc/ripple/session/cell"
)

// escapes is what must be known of a function, and of those inside it, before its first statement is lowered.
type escapes struct {
	boxed  map[*types.Var]bool       // captured, or with its address taken
	owner  map[types.Object]ast.Node // the function that declares a variable or a label
	defers map[ast.Node]bool
	ranges map[ast.Node]bool // over a function
}

func newEscapes() *escapes {
	return &escapes{map[*types.Var]bool{}, map[types.Object]ast.Node{}, map[ast.Node]bool{}, map[ast.Node]bool{}}
}

func (f *function) boxed(v *types.Var) bool { return f.escapes.boxed[v] || f.large(f.varType(v)) }

func (f *function) findEscapes(root ast.Node) { f.scan(root, root, root) }

// scan visits a tree that lies in owner. That is written, in the source, as part of the function declared.
func (f *function) scan(root, owner, declared ast.Node) {
	e := f.escapes
	ast.Inspect(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncLit:
			f.scan(n.Type, n, n)
			f.scan(n.Body, n, n)
			return false
		case *ast.RangeStmt:
			if !is[*types.Signature](f.typeOf(n.X)) {
				break
			}
			e.ranges[declared] = true
			f.scan(n.X, owner, declared)
			for _, part := range []ast.Node{n.Key, n.Value, n.Body} {
				if part != nil {
					f.scan(part, n, declared)
				}
			}
			return false
		case *ast.DeferStmt:
			e.defers[declared] = true
		case *ast.CaseClause:
			e.owner[f.info.Implicits[n]] = owner
		case *ast.Ident:
			if object := f.info.Defs[n]; object != nil {
				e.owner[object] = owner
			} else if v, ok := f.info.Uses[n].(*types.Var); ok && !v.IsField() && !cell.Global(v) && e.owner[v] != owner {
				e.boxed[v] = true
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				f.takeAddress(n.X)
			}
		case *ast.SliceExpr:
			if is[*types.Array](f.typeOf(n.X)) {
				f.takeAddress(n.X)
			}
		case *ast.SelectorExpr:
			if s := f.info.Selections[n]; s != nil && s.Kind() == types.MethodVal && !is[*types.Pointer](f.typeOf(n.X)) {
				receiver := s.Obj().(*types.Func).Signature().Recv()
				if receiver != nil && is[*types.Pointer](receiver.Type()) {
					f.takeAddress(n.X)
				}
			}
		}
		return true
	})
}

// takeAddress boxes the variable that e is a part of.
func (f *function) takeAddress(e ast.Expr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := f.info.Uses[e].(*types.Var); ok {
			f.escapes.boxed[v] = true
		}
	case *ast.SelectorExpr:
		if f.info.Selections[e] != nil && is[*types.Struct](f.typeOf(e.X)) {
			f.takeAddress(e.X)
		}
	case *ast.IndexExpr:
		if is[*types.Array](f.typeOf(e.X)) {
			f.takeAddress(e.X)
		}
	}
}

// is reports whether the underlying type of t is a T.
func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func has(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// elem returns the element type of a pointer, slice, array, map or channel.
func elem(t types.Type) types.Type { return t.Underlying().(interface{ Elem() types.Type }).Elem() }
