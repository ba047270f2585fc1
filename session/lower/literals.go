package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/machine"
)

func (f *function) compositeLiteral(e *ast.CompositeLit) operand {
	t := f.typeOf(e)
	if cell.Is[*types.Pointer](t) { // the & was left out inside another literal
		return f.newLiteral(e, cell.Elem(t)).as(t)
	}
	return f.literalValue(e, t)
}

func (f *function) literalValue(e *ast.CompositeLit, t types.Type) operand {
	var value operand
	switch {
	case cell.Is[*types.Map](t):
		value = f.helper(machine.MakeMap(f.real(t)), t, integer(len(e.Elts)))
	case cell.Is[*types.Slice](t):
		_, n := f.indices(e)
		value = f.makeSlice(t, integer(n), integer(n))
	case f.large(t):
		value = pointee(f.allocate(t))
	default:
		value = f.toTemp(f.zero(t))
	}
	f.fill(value, e)
	return value
}

// newLiteral lowers &T{...}.
func (f *function) newLiteral(e *ast.CompositeLit, t types.Type) operand {
	p := f.allocate(t)
	if cell.Is[*types.Struct](t) || cell.Is[*types.Array](t) {
		f.fill(pointee(p), e)
	} else {
		f.move(pointee(p), f.literalValue(e, t))
	}
	return p
}

func (f *function) makeSlice(t types.Type, length, capacity operand) operand {
	return f.helper(machine.Slices{Type: f.real(t)}.Make, t, length, capacity)
}

// pack returns a new slice of some values, or nil if there are none.
func (f *function) pack(t types.Type, values []operand) operand {
	if len(values) == 0 {
		return f.zero(t)
	}
	s := f.makeSlice(t, integer(len(values)), integer(len(values)))
	for i, value := range values {
		release := f.scope()
		f.move(f.element(s, integer(i)), f.convert(value, cell.Elem(t)))
		release()
	}
	return s
}

func keyAndValue(element ast.Expr) (key, value ast.Expr) {
	if pair, ok := element.(*ast.KeyValueExpr); ok {
		return pair.Key, pair.Value
	}
	return nil, element
}

// indices returns the index of each element of a slice or array literal, and the length that they need.
func (f *function) indices(e *ast.CompositeLit) (list []int, length int) {
	next := 0
	for _, element := range e.Elts {
		if key, _ := keyAndValue(element); key != nil {
			n, _ := constant.Int64Val(constant.ToInt(f.info.Types[key].Value))
			next = int(n)
		}
		list, next, length = append(list, next), next+1, max(length, next+1)
	}
	return list, length
}

// fill stores a literal's elements in a zero value.
func (f *function) fill(target operand, e *ast.CompositeLit) {
	if cell.Is[*types.Slice](target.typ) || cell.Is[*types.Array](target.typ) {
		f.fillSequence(target, e)
		return
	}
	for i, element := range e.Elts {
		release := f.scope()
		key, value := keyAndValue(element)
		if fields, ok := target.typ.Underlying().(*types.Struct); ok {
			for k := range fields.NumFields() {
				if key != nil && fields.Field(k).Name() == key.(*ast.Ident).Name {
					i = k
				}
			}
			if v := f.convert(f.expr(value), fields.Field(i).Type()); fields.Field(i).Name() != "_" {
				f.move(f.fields(target, []int{i}), v)
			}
		} else {
			f.store(target, f.expr(key), f.expr(value))
		}
		release()
	}
}

// longLiteral is the length from which constant elements are copied in at once. Tables of data are common in cells.
const longLiteral = 8

func (f *function) fillSequence(target operand, e *ast.CompositeLit) {
	indices, length := f.indices(e)
	t := cell.Elem(target.typ)
	var table reflect.Value
	if len(e.Elts) >= longLiteral && cell.Is[*types.Basic](t) {
		sliceType := types.NewSlice(t)
		table = reflect.MakeSlice(f.shape(sliceType), length, length)
		s, whole := machine.Slices{Type: table.Type()}, target
		if cell.Is[*types.Array](target.typ) {
			whole = f.helper(s.At, sliceType, f.address(target), integer(length))
		}
		f.helper(s.Copy, intType, whole, f.fixedValue(table, sliceType))
	}
	for i, element := range e.Elts {
		_, value := keyAndValue(element)
		if k := f.info.Types[value].Value; k != nil && table.IsValid() {
			table.Index(indices[i]).Set(f.constantValue(k, t))
			continue
		}
		release := f.scope()
		v := f.convert(f.expr(value), t)
		f.move(f.element(target, integer(indices[i])), v)
		release()
	}
}

// store assigns a map's element.
func (f *function) store(m, key, value operand) {
	t := m.typ.Underlying().(*types.Map)
	f.helper(f.machine.MapSet(f.real(m.typ)), nil, m, f.convert(key, t.Key()), f.convert(value, t.Elem()))
}
