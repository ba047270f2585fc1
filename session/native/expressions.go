package native

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/machine"
)

// hoist runs the calls, slicings and logical operators of some expressions in order. The rest is read afterwards, as
// it is by the interpreter and the Go compiler.
func (f *function) hoist(list ...ast.Expr) {
	visit := func(node ast.Node) bool {
		e, _ := node.(ast.Expr)
		if tv := f.Info.Types[e]; tv.Value != nil || tv.IsType() {
			return false
		}
		switch e := e.(type) {
		case *ast.FuncLit:
			f.pos = e.Pos()
			f.refuse("it makes a closure")
		case *ast.CallExpr:
			if f.Info.Types[e.Fun].IsType() {
				return true
			}
			f.hoisted[e] = f.call(e)
		case *ast.SliceExpr:
			f.hoisted[e] = []value{f.slice(e)}
		case *ast.BinaryExpr:
			if e.Op != token.LAND && e.Op != token.LOR {
				return true
			}
			result := f.copy(f.evaluate(e.X))
			f.emit("if (%s%s) {", map[token.Token]string{token.LOR: "!"}[e.Op], result)
			f.move(result, f.evaluate(e.Y))
			f.emit("}")
			f.hoisted[e] = []value{result}
		default:
			return true
		}
		return false
	}
	for _, root := range list {
		if root != nil {
			ast.Inspect(root, visit)
		}
	}
}

func (f *function) evaluate(e ast.Expr) value {
	f.hoist(e)
	return f.expr(e)
}

// values reads a list, or the results of one call. They must have been hoisted.
func (f *function) values(list []ast.Expr) []value {
	if len(list) == 1 {
		if results, ok := f.hoisted[ast.Unparen(list[0])]; ok {
			return results
		}
	}
	return cell.Each(list, f.expr)
}

// unread evaluates an array, of which only the length is wanted, if it has a call in it.
func (f *function) unread(e ast.Expr) {
	for node := range ast.Preorder(e) {
		if part, ok := node.(ast.Expr); ok && f.hoisted[part] != nil {
			f.expr(e)
			return
		}
		if receive, ok := node.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
			f.refuse("it uses a channel")
		}
	}
}

// expr translates what hoist has left of an expression.
func (f *function) expr(e ast.Expr) value {
	if values, ok := f.hoisted[e]; ok {
		return values[0]
	}
	if tv := f.Info.Types[e]; tv.Value != nil {
		return f.constant(tv.Value, f.typeOf(e))
	} else if tv.IsNil() {
		return value{typ: types.Typ[types.UntypedNil]}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.expr(e.X)
	case *ast.Ident:
		if v, ok := f.Info.Uses[e].(*types.Var); ok {
			return f.variable(v)
		}
	case *ast.SelectorExpr:
		if s := f.Info.Selections[e]; s == nil {
			return f.expr(e.Sel)
		} else if s.Kind() == types.FieldVal {
			x := f.expr(e.X)
			f.pos = e.Sel.Pos()
			return f.fields(x, s.Index())
		}
	case *ast.CompositeLit:
		return f.literal(e, f.typeOf(e))
	case *ast.IndexExpr:
		return f.index(e)
	case *ast.StarExpr:
		p := f.expr(e.X)
		f.pos = e.Pos()
		return f.dereference(p)
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		x, y := f.expr(e.X), f.rightOperand(e.Op, e.Y)
		f.pos = e.OpPos
		return f.binary(e.Op, x, y).part(f.typeOf(e), "")
	case *ast.CallExpr:
		return f.conversion(f.expr(e.Args[0]), f.typeOf(e))
	case *ast.TypeAssertExpr:
		f.refuse("it looks into an interface")
	}
	f.refuse("it uses %s as a value", types.ExprString(e))
	return value{}
}

func (f *function) throughPointer(x value) value {
	if cell.Is[*types.Pointer](x.typ) {
		return f.dereference(x)
	}
	return x
}

func (f *function) fields(x value, path []int) value {
	for _, i := range path {
		x = f.throughPointer(x)
		x = x.part(x.typ.Underlying().(*types.Struct).Field(i).Type(), fmt.Sprint(".f", i))
	}
	return x
}

func (f *function) address(x value) value {
	if !x.heap {
		panic("the address of a variable that is not on the heap")
	}
	return addressOf(x)
}

func (f *function) length(x value) value {
	switch t := x.typ.Underlying().(type) {
	case *types.Pointer:
		return f.length(value{typ: t.Elem()})
	case *types.Array:
		return integer(int(t.Len()))
	case *types.Map, *types.Chan:
		f.refuse("it uses a map or a channel")
	}
	return compute(intType, "%s.n", x)
}

// toInt reads an index or a size.
func (f *function) toInt(e ast.Expr) value {
	if c := f.Info.Types[e].Value; c != nil {
		return f.constant(c, intType)
	}
	return f.glimpse(f.conversion(f.expr(e), intType))
}

func (f *function) bounds(indices ...ast.Expr) (b machine.Bounds) {
	for k, e := range indices {
		b.Unsigned[k] = e != nil && cell.Has(f.typeOf(e), types.IsUnsigned)
	}
	return b
}

func (f *function) index(e *ast.IndexExpr) value {
	x := f.expr(e.X)
	if f.pos = e.Lbrack; cell.Is[*types.Map](x.typ) {
		f.refuse("it uses a map")
	}
	i, bounds := f.toInt(e.Index), f.bounds(e.Index)
	f.pos = e.Lbrack
	if x = f.throughPointer(x); !isAggregate(x.typ) {
		x = f.glimpse(x)
	}
	n := f.length(x)
	f.failIf(fmt.Sprintf("(uint64)%s >= (uint64)%s", i, n),
		func(x *execution) { bounds.FailIndex(*arg[int](x, 0), *arg[int](x, 1)) }, i.text, n.text)
	return f.element(x, i)
}

// element returns x[i] for an index that is in range.
func (f *function) element(x, i value) value {
	t := types.Type(types.Typ[types.Byte])
	if !cell.Has(x.typ, types.IsString) {
		t = cell.Elem(x.typ)
	}
	if isAggregate(x.typ) {
		return x.part(t, fmt.Sprintf(".a[%s]", i))
	}
	return value{text: fmt.Sprintf("((%s *)%s.p)[%s]", f.cType(t), x, i), typ: t, heap: true}
}

func (f *function) slice(e *ast.SliceExpr) value {
	f.hoist(e.X, e.Low, e.High, e.Max)
	x, t := f.expr(e.X), f.typeOf(e)
	if f.pos = e.Lbrack; cell.Has(t, types.IsString) {
		f.refuse("it works with strings")
	}
	x = f.throughPointer(x)
	measure := "capacity"
	if isAggregate(x.typ) {
		x, measure = compute(t, "(slice){%s, %s, %[2]s}", f.address(x), f.length(x)), "length"
	}
	x = f.glimpse(x)
	indices := []value{integer(0), f.length(x), compute(intType, "%s.cap", x)}
	for k, index := range []ast.Expr{e.Low, e.High, e.Max} {
		if index != nil {
			indices[k] = f.toInt(index)
		}
	}
	low, high, limit, bounds, count := indices[0], indices[1], indices[2], f.bounds(e.Low, e.High, e.Max), 2
	if f.pos = e.Lbrack; e.Slice3 {
		count = 3
	}
	f.failIf(fmt.Sprintf("(uint64)%s > (uint64)%s.cap || (uint64)%s > (uint64)%[1]s || (uint64)%[4]s > (uint64)%[3]s",
		limit, x, high, low),
		func(x *execution) { bounds.Check(measure, *arg[int](x, 3), arg[[3]int](x, 0)[:count]...) },
		low.text, high.text, limit.text, x.text+".cap")
	// A pointer just past the end would keep the next object alive.
	return f.copy(compute(t, "(slice){%[1]s.p + (%[2]s < %[4]s ? %[2]s * %[5]d : 0), %[3]s - %[2]s, %[4]s - %[2]s}",
		x, low, high, limit, f.size(cell.Elem(t))))
}

// literal builds a value of type t. That is a pointer if the source leaves out an &.
func (f *function) literal(e *ast.CompositeLit, t types.Type) value {
	var result value
	positions, length := make([]int, len(e.Elts)), 0
	for i, element := range e.Elts {
		if i > 0 {
			positions[i] = positions[i-1] + 1
		}
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			positions[i] = f.position(pair.Key, t)
		}
		length = max(length, positions[i]+1)
	}
	switch t.Underlying().(type) {
	case *types.Pointer:
		v := f.literal(e, cell.Elem(t))
		result = f.allocate(v.typ)
		f.move(f.at(result.text, v.typ), v)
		return result.part(t, "")
	case *types.Slice:
		result = f.makeSlice(t, integer(length), integer(length))
	case *types.Map:
		f.refuse("it uses a map")
	default:
		result = f.copy(f.zero(t))
	}
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		v := f.expr(element)
		if fields, ok := t.Underlying().(*types.Struct); !ok {
			f.move(f.element(result, integer(positions[i])), v)
		} else if fields.Field(positions[i]).Name() != "_" {
			f.move(f.fields(result, positions[i:i+1]), v)
		}
	}
	return result
}

// position returns the field or the index that a key in a literal stands for.
func (f *function) position(key ast.Expr, t types.Type) int {
	if cell.Is[*types.Pointer](t) || cell.Is[*types.Map](t) {
		return 0
	}
	if cell.Is[*types.Struct](t) {
		field := f.Info.Uses[key.(*ast.Ident)]
		_, path, _ := types.LookupFieldOrMethod(t.Underlying(), false, field.Pkg(), field.Name())
		return path[0]
	}
	n, _ := constant.Int64Val(constant.ToInt(f.Info.Types[key].Value))
	return int(n)
}

func (f *function) slices(t types.Type) machine.Slices {
	return machine.Slices{Type: reflect.SliceOf(f.layout(cell.Elem(t)).model)}
}
