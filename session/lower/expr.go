package lower

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"unsafe"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/machine"
	"github.com/ripple-hpc/ripple/session/native"
)

// hoist runs, in order, the parts of some expressions that can have effects. What is left is read afterwards.
// The specification leaves open when a variable is read, and this is what the Go compiler does.
func (f *function) hoist(list ...ast.Expr) {
	for _, root := range list {
		if root == nil {
			continue
		}
		ast.Inspect(root, func(node ast.Node) bool {
			e, _ := node.(ast.Expr)
			_, done := f.hoisted[e]
			if tv := f.info.Types[e]; done || tv.Value != nil || tv.IsType() {
				return false
			}
			switch e := e.(type) {
			case *ast.FuncLit:
			case *ast.CallExpr:
				if f.info.Types[e.Fun].IsType() {
					if !cell.Is[*types.Slice](f.typeOf(e)) || !cell.Has(f.typeOf(e.Args[0]), types.IsString) {
						return true
					}
					f.hoist(e.Args...)
					f.hoisted[e] = []operand{f.expr(e)}
					break
				}
				f.hoisted[e] = f.call(e)
			case *ast.SliceExpr:
				f.hoisted[e] = []operand{f.slice(e)}
			case *ast.UnaryExpr:
				if e.Op != token.ARROW {
					return true
				}
				channel := f.evaluate(e.X)
				f.pos = e.Pos()
				f.hoisted[e] = f.receive(channel)
			case *ast.BinaryExpr:
				if e.Op != token.LAND && e.Op != token.LOR {
					return true
				}
				f.hoisted[e] = []operand{f.logical(e)}
			default:
				return true
			}
			return false
		})
	}
}

func (f *function) evaluate(e ast.Expr) operand {
	f.hoist(e)
	return f.expr(e)
}

// values reads n values from a list, or from one call, index, receive or assertion. They must have been hoisted.
func (f *function) values(list []ast.Expr, n int) []operand {
	if len(list) == n {
		return cell.Each(list, f.expr)
	}
	switch e := ast.Unparen(list[0]).(type) {
	case *ast.IndexExpr:
		return f.lookUp(f.expr(e.X), e)
	case *ast.TypeAssertExpr:
		return f.assert(f.expr(e.X), f.typeOf(e.Type), true)
	default:
		return f.hoisted[e]
	}
}

// count returns how many values a list of arguments or results stands for.
func (f *function) count(list []ast.Expr) int {
	if len(list) == 1 {
		if several, ok := f.info.TypeOf(list[0]).(*types.Tuple); ok {
			return several.Len()
		}
	}
	return len(list)
}

// expr lowers what hoist has left of an expression.
func (f *function) expr(e ast.Expr) operand {
	if values, ok := f.hoisted[e]; ok {
		return values[0]
	}
	if tv := f.info.Types[e]; tv.Value != nil {
		return f.constant(tv.Value, f.typeOf(e))
	} else if tv.IsNil() {
		return operand{typ: types.Typ[types.UntypedNil]}
	}
	if c, ok := f.namedFunc(e); ok {
		return f.calleeValue(c, f.typeOf(e))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.expr(e.X)
	case *ast.Ident:
		return f.variable(f.info.Uses[e].(*types.Var), e.Pos())
	case *ast.FuncLit:
		return f.literal(e)
	case *ast.CompositeLit:
		return f.compositeLiteral(e)
	case *ast.SelectorExpr:
		return f.selector(e)
	case *ast.IndexExpr:
		return f.index(e)
	case *ast.StarExpr:
		p := f.expr(e.X)
		f.pos = e.Pos()
		return f.dereference(p)
	case *ast.TypeAssertExpr:
		x := f.expr(e.X)
		f.pos = e.Lparen
		return f.assert(x, f.typeOf(e.Type), false)[0]
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		x, y := f.simple(f.expr(e.X)), f.shiftCountOr(e.Op, e.Y)
		f.pos = e.OpPos
		return f.binary(e.Op, x, y).as(f.typeOf(e))
	case *ast.CallExpr:
		return f.conversion(e)
	}
	panic(fmt.Sprintf("unexpected %T", e))
}

func (f *function) variable(v *types.Var, at token.Pos) operand {
	if !cell.Global(v) {
		return f.vars[v]
	}
	pointer := types.NewPointer(v.Type())
	s := &slot{}
	if f.session.Loader.Compiled(v.Pkg()) {
		s.word = f.binding(v, at).UnsafePointer()
	} else {
		s = f.varSlot(v)
		f.escapes.scope.Globals[v] = native.Global{Storage: &s.word, Addressed: &s.addressed}
		if used := (machine.Variable{Name: v.Name(), Storage: &s.word}); !slices.Contains(f.out.Variables, used) {
			f.out.Variables = append(f.out.Variables, used)
		}
	}
	if f.large(v.Type()) {
		return pointee(f.helper(func() unsafe.Pointer { return s.word }, pointer))
	}
	place := pointee(operand{text: f.symbol("V", s.as(f.shape(pointer))), typ: pointer})
	place.global = true
	return place
}

func (f *function) selector(e *ast.SelectorExpr) operand {
	s := f.info.Selections[e]
	switch {
	case s == nil:
		return f.variable(f.info.Uses[e.Sel].(*types.Var), e.Pos())
	case s.Kind() == types.MethodExpr:
		method := f.resolve(f.typeOf(e.X), s.Obj())
		return f.closure(f.typeOf(e), nil, func(g *function, _ []operand) { g.forward(f.typeOf(e.X), method) })
	}
	x := f.expr(e.X)
	f.pos = e.Sel.Pos()
	if s.Kind() == types.MethodVal {
		return f.calleeValue(f.method(x, s.Obj()), f.typeOf(e))
	}
	return f.fields(x, s.Index())
}

// fields follows a path of fields, through pointers where it meets them.
func (f *function) fields(x operand, path []int) operand {
	for _, i := range path {
		if cell.Is[*types.Pointer](x.typ) {
			x = f.dereference(x)
		}
		t := x.typ.Underlying().(*types.Struct).Field(i).Type()
		if f.large(t) {
			x = f.offset(x, t, integer(int(f.shape(x.typ).Field(i).Offset)))
		} else {
			x = operand{text: fmt.Sprintf("%s.F%d", f.base(x), i), typ: t, kind: memory}
		}
	}
	return x
}

// base returns the text that a field can be added to.
func (f *function) base(x operand) string {
	if x.pointer != "" {
		return x.pointer
	}
	if x.kind == fixed {
		return f.toTemp(x).text
	}
	return x.text
}

// offset returns the large part of x that lies some bytes into it.
func (f *function) offset(x operand, t types.Type, bytes operand) operand {
	if x.kind == fixed {
		x = f.toTemp(x)
	}
	return pointee(f.helper(addToPointer, types.NewPointer(t), f.address(x), bytes))
}

func (f *function) index(e *ast.IndexExpr) operand {
	x := f.expr(e.X)
	if cell.Is[*types.Map](x.typ) {
		return f.lookUp(x, e)[0]
	}
	i := f.toInt(e.Index)
	f.pos = e.Lbrack
	if cell.Is[*types.Pointer](x.typ) {
		x = f.dereference(x)
	}
	array, isArray := x.typ.Underlying().(*types.Array)
	length := operand{}
	if isArray {
		length = integer(int(array.Len()))
	} else {
		x = f.reusable(x)
		length = operand{text: "len(" + bare(x) + ")", typ: intType, kind: memory}
	}
	if i.kind == fixed && isArray && !constant.Compare(i.value, token.LSS, length.value) {
		i = f.toTemp(i)
	}
	fail := f.bounds(e.Index).FailIndex
	if i.kind != fixed {
		f.guard(i.text+" < 0", fail, i, length)
	}
	if i.kind != fixed || !isArray {
		f.guard(fmt.Sprintf("%s >= %s", i, length), fail, i, length)
	}
	return f.element(x, i)
}

func (f *function) bounds(indices ...ast.Expr) (b machine.Bounds) {
	for k, e := range indices {
		b.Unsigned[k] = e != nil && cell.Has(f.typeOf(e), types.IsUnsigned)
	}
	return b
}

// element returns x[i] for an index that is known to be in range.
func (f *function) element(x, i operand) operand {
	if cell.Has(x.typ, types.IsString) {
		return operand{text: fmt.Sprintf("%s[%s]", x, i), typ: types.Typ[types.Byte], kind: memory}
	}
	t := cell.Elem(x.typ)
	size := integer(int(f.shape(t).Size()))
	find := func() operand { return f.address(f.offset(x, t, f.binary(token.MUL, i, size))) }
	switch isSlice := cell.Is[*types.Slice](x.typ); {
	case f.large(t) && isSlice:
		return pointee(f.helper(machine.Slice.Element, types.NewPointer(t), x, i, size))
	case f.large(t):
		return pointee(find())
	case !isSlice && f.large(x.typ) && x.pointer != "":
		// yaegi only indexes through a pointer whose type it has seen spelled out.
		p := f.declareLocal("*" + f.typeName(f.shape(x.typ)))
		f.emit("%s = %s", p, x.pointer)
		return operand{text: fmt.Sprintf("%s[%s]", p, i), typ: t, kind: memory, find: find}
	case x.kind == fixed:
		x = f.toTemp(x)
	}
	return operand{text: fmt.Sprintf("%s[%s]", x, i), typ: t, kind: memory}
}

// toInt reads an index or a size.
func (f *function) toInt(e ast.Expr) operand {
	if value := f.info.Types[e].Value; value != nil {
		return f.constant(value, intType)
	}
	return f.reusable(f.convertNumber(f.expr(e), intType))
}

// lookUp returns a map's element, and whether it is there.
func (f *function) lookUp(m operand, e *ast.IndexExpr) []operand {
	key := f.convert(f.expr(e.Index), m.typ.Underlying().(*types.Map).Key())
	f.pos = e.Lbrack
	return f.helpers(f.machine.MapGet(f.real(m.typ)), []types.Type{cell.Elem(m.typ), boolType}, m, key)
}

func (f *function) assert(x operand, t types.Type, commaOK bool) []operand {
	return f.helpers(f.machine.Assert(f.real(x.typ), f.real(t), commaOK), []types.Type{t, boolType}, x)
}

func (f *function) slice(e *ast.SliceExpr) operand {
	f.hoist(e.X, e.Low, e.High, e.Max)
	x, t := f.expr(e.X), f.typeOf(e)
	f.pos = e.Lbrack
	if cell.Is[*types.Pointer](x.typ) {
		x = f.dereference(x)
	}
	var args []operand
	if cell.Is[*types.Array](x.typ) {
		args = []operand{f.address(x), f.length(x)}
	} else {
		x = f.reusable(x)
		args = []operand{x}
	}
	if args = append(args, integer(0)); e.Low != nil {
		args[len(args)-1] = f.toInt(e.Low)
	}
	if args = append(args, f.length(x)); e.High != nil {
		args[len(args)-1] = f.toInt(e.High)
	}
	if e.Slice3 {
		args = append(args, f.toInt(e.Max))
	}
	f.pos = e.Lbrack
	s := machine.Slices{Type: f.real(t), Bounds: f.bounds(e.Low, e.High, e.Max)}
	switch isArray := cell.Is[*types.Array](x.typ); {
	case cell.Has(t, types.IsString):
		return f.helper(s.CutString, t, args...)
	case isArray && e.Slice3:
		return f.helper(s.CutArray3, t, args...)
	case isArray:
		return f.helper(s.CutArray, t, args...)
	case e.Slice3:
		return f.helper(s.Cut3, t, args...)
	}
	return f.helper(s.Cut, t, args...)
}
