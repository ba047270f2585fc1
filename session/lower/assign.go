package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"unsafe"

	"github.com/ripple-hpc/ripple/session/cell"
)

// declare makes a new variable. With no value, it is zero.
func (f *function) declare(v *types.Var, value operand) {
	t, given := f.varType(v), value.typ != nil
	if given {
		value = f.convert(value, t)
	}
	if v.Name() == "_" && v.Kind() != types.ResultVar {
		return
	}
	if !cell.Global(v) && !f.boxed(v) {
		if !given {
			value = f.zero(t)
		}
		f.vars[v] = f.newVariable(t)
		f.move(f.vars[v], value)
		return
	}
	box := f.allocate(t)
	if given {
		f.move(pointee(box), value)
	}
	if !cell.Global(v) {
		own := f.newVariable(box.typ)
		f.move(own, box)
		f.vars[v] = pointee(own)
		return
	}
	// A variable that is declared again gets new storage, so pointers to the earlier one keep their value.
	p, s := f.program, f.varSlot(v)
	f.helper(func(storage unsafe.Pointer) {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.word, p.reached[s], p.declared = storage, true, append(p.declared, v)
	}, nil, box)
}

func (f *function) newVariable(t types.Type) operand {
	name := f.newLocal(f.shape(t))
	if isHeavy(t) {
		f.heavy = append(f.heavy, temporary{name, f.shape(t)})
	}
	return operand{text: name, typ: t, kind: variable}
}

func (f *function) declareAll(vars []*types.Var, values []ast.Expr) {
	defer f.scope()()
	if len(values) == 0 {
		for _, v := range vars {
			f.declare(v, operand{})
		}
		return
	}
	f.hoist(values...)
	for i, value := range f.independent(f.values(values, len(vars))) {
		f.declare(vars[i], value)
	}
}

// independent makes sure that assigning one of several values cannot change another.
func (f *function) independent(values []operand) []operand {
	if len(values) > 1 {
		return cell.Each(values, f.copy)
	}
	return values
}

func (f *function) assignment(s *ast.AssignStmt) {
	f.hoist(slices.Concat(s.Lhs, s.Rhs)...)
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		op := s.Tok - token.ADD_ASSIGN + token.ADD
		f.update(s.Lhs[0], op, s.TokPos, f.shiftCountOr(op, s.Rhs[0]))
		return
	}
	if len(s.Lhs) > 1 {
		for _, target := range s.Lhs {
			f.freeze(target)
		}
	}
	for i, value := range f.independent(f.values(s.Rhs, len(s.Lhs))) {
		f.assign(s.Lhs[i], value)
	}
}

// assignAll assigns values that a range or a select has produced. Targets may be nil.
func (f *function) assignAll(targets []ast.Expr, values []operand) {
	f.hoist(targets...)
	if len(targets) > 1 && targets[1] != nil {
		f.freeze(targets[0])
		f.freeze(targets[1])
	}
	for i, target := range targets {
		if target != nil && i < len(values) {
			f.assign(target, values[i])
		}
	}
}

// freeze evaluates the operands of a target, so that assigning to another does not move it.
func (f *function) freeze(target ast.Expr) {
	fix := func(e ast.Expr) {
		if t := f.typeOf(e); cell.Is[*types.Array](t) || cell.Is[*types.Struct](t) {
			f.freeze(e)
		} else {
			f.hoisted[e] = []operand{f.copy(f.expr(e))}
		}
	}
	switch e := ast.Unparen(target).(type) {
	case *ast.StarExpr:
		fix(e.X)
	case *ast.IndexExpr:
		fix(e.X)
		f.hoisted[e.Index] = []operand{f.copy(f.expr(e.Index))}
	case *ast.SelectorExpr:
		if s := f.info.Selections[e]; s != nil && s.Indirect() && len(s.Index()) > 1 {
			f.hoisted[e] = []operand{pointee(f.copy(f.address(f.expr(e))))}
		} else if s != nil {
			fix(e.X)
		}
	}
}

// mapElement returns target as an index into a map, or nil.
func (f *function) mapElement(target ast.Expr) *ast.IndexExpr {
	if e, ok := ast.Unparen(target).(*ast.IndexExpr); ok && cell.Is[*types.Map](f.typeOf(e.X)) {
		return e
	}
	return nil
}

// assign stores a value in a target, which it declares if it is new.
func (f *function) assign(target ast.Expr, value operand) {
	if name, ok := ast.Unparen(target).(*ast.Ident); ok {
		if name.Name == "_" {
			return
		}
		if v, ok := f.info.Defs[name].(*types.Var); ok {
			f.declare(v, value)
			return
		}
	}
	if e := f.mapElement(target); e != nil {
		m, key := f.expr(e.X), f.expr(e.Index)
		f.pos = e.Lbrack
		f.store(m, key, value)
		return
	}
	place := f.expr(target)
	f.move(place, f.convert(value, place.typ))
}

// update lowers target op= value.
func (f *function) update(target ast.Expr, op token.Token, at token.Pos, value operand) {
	inMap := f.mapElement(target) != nil
	if inMap {
		f.freeze(target)
	}
	place := f.expr(target)
	f.pos = at
	if result := f.binary(op, place, value); inMap {
		f.assign(target, result)
	} else {
		f.move(place, result)
	}
}
