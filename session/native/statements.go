package native

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/ripple-hpc/ripple/session/cell"
)

// A target is a statement that break, continue or fallthrough can refer to. The first is the function itself.
type target struct {
	name               types.Object
	end, next, through string
	leave              func(results []value)
}

func (f *function) statements(list []ast.Stmt) {
	for _, s := range list {
		f.statement(s, nil)
	}
}

func (f *function) label(name types.Object) string {
	if f.labels[name] == "" {
		f.labels[name] = f.fresh("L")
	}
	return f.labels[name]
}

// statement translates s, whose label is name.
func (f *function) statement(s ast.Stmt, name types.Object) {
	if s == nil {
		return
	}
	f.pos = s.Pos()
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		f.statements(s.List)
	case *ast.LabeledStmt:
		if s.Label.Name != "_" {
			f.emit("%s:;", f.label(f.Info.Defs[s.Label]))
		}
		f.statement(s.Stmt, f.Info.Defs[s.Label])
	case *ast.ExprStmt:
		if f.hoist(s.X); !isCall(s.X) {
			f.expr(s.X)
		}
	case *ast.DeclStmt:
		f.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		f.assignment(s)
	case *ast.IncDecStmt:
		f.hoist(s.X)
		f.update(s.X, s.Tok-token.INC+token.ADD, s.TokPos, f.constant(constant.MakeInt64(1), f.typeOf(s.X)))
	case *ast.ReturnStmt:
		f.returnStatement(s)
	case *ast.BranchStmt:
		f.branch(s)
	case *ast.IfStmt:
		f.statement(s.Init, nil)
		f.emit("if (%s) {", f.evaluate(s.Cond))
		f.statements(s.Body.List)
		f.emit("} else {")
		f.statement(s.Else, nil)
		f.emit("}")
	case *ast.ForStmt:
		f.statement(s.Init, nil)
		f.forLoop(s, name)
	case *ast.RangeStmt:
		f.rangeStatement(s, name)
	case *ast.SwitchStmt:
		f.switchStatement(s, name)
	case *ast.DeferStmt:
		f.refuse("it defers a call")
	case *ast.GoStmt:
		f.refuse("it starts a goroutine")
	case *ast.TypeSwitchStmt:
		f.refuse("it looks into an interface")
	default:
		f.refuse("it uses a channel")
	}
}

func isCall(e ast.Expr) bool {
	_, ok := ast.Unparen(e).(*ast.CallExpr)
	return ok
}

func (f *function) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		f.hoist(spec.Values...)
		values := f.values(spec.Values)
		for i, name := range spec.Names {
			v := f.Info.Defs[name].(*types.Var)
			if len(spec.Values) == 0 {
				values = append(values, f.zero(f.varType(v)))
			}
			f.declare(v, values[i])
		}
	}
}

// independent makes sure that assigning one of several values cannot change another.
func (f *function) independent(values []value) []value {
	if len(values) > 1 {
		return cell.Each(values, f.copy)
	}
	return values
}

func (f *function) assignment(s *ast.AssignStmt) {
	f.hoist(slices.Concat(s.Lhs, s.Rhs)...)
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		op := s.Tok - token.ADD_ASSIGN + token.ADD
		f.update(s.Lhs[0], op, s.TokPos, f.rightOperand(op, s.Rhs[0]))
		return
	}
	if len(s.Lhs) > 1 {
		for _, target := range s.Lhs {
			f.freeze(target)
		}
	}
	for i, v := range f.independent(f.values(s.Rhs)) {
		f.assign(s.Lhs[i], v)
	}
}

// freeze evaluates the operands of a target, so that assigning to another does not move it.
func (f *function) freeze(target ast.Expr) {
	var operands []ast.Expr
	switch e := ast.Unparen(target).(type) {
	case *ast.StarExpr:
		operands = []ast.Expr{e.X}
	case *ast.IndexExpr:
		operands = []ast.Expr{e.X, e.Index}
	case *ast.SelectorExpr:
		if s := f.Info.Selections[e]; s != nil && s.Indirect() && len(s.Index()) > 1 {
			f.refuse("it assigns several values, one of them through an embedded pointer")
		} else if s != nil {
			operands = []ast.Expr{e.X}
		}
	}
	for _, e := range operands {
		if isAggregate(f.typeOf(e)) {
			f.freeze(e)
		} else {
			f.hoisted[e] = []value{f.copy(f.expr(e))}
		}
	}
}

func isBlank(e ast.Expr) bool {
	name, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && name.Name == "_"
}

// assign stores a value in a target, which it declares if it is new.
func (f *function) assign(target ast.Expr, v value) {
	if isBlank(target) {
		return
	}
	name, _ := ast.Unparen(target).(*ast.Ident)
	if declared, ok := f.Info.Defs[name].(*types.Var); ok {
		f.declare(declared, v)
	} else {
		f.move(f.expr(target), v)
	}
}

func (f *function) update(target ast.Expr, op token.Token, at token.Pos, v value) {
	place := f.expr(target)
	f.pos = at
	f.move(place, f.binary(op, place, v))
}

func (f *function) returnStatement(s *ast.ReturnStmt) {
	f.hoist(s.Results...)
	values := f.values(s.Results)
	if _, inLoop := f.Node.(ast.Stmt); inLoop && len(values) == 0 {
		f.emit("return %d;", ReturnedBare)
		return
	}
	for i, v := range f.Results {
		if len(s.Results) == 0 {
			values = append(values, f.vars[v])
		}
		values[i] = f.copy(f.convert(values[i], f.varType(v)))
	}
	for i, v := range f.Results {
		if named, ok := f.vars[v]; ok && named.heap { // a pointer to it may outlive the call
			f.move(named, values[i])
		}
	}
	f.targets[0].leave(values)
}

func (f *function) branch(s *ast.BranchStmt) {
	if i := slices.Index(f.Branches, s); i >= 0 {
		f.emit("return %d;", Branched+i)
		return
	}
	name := f.Info.Uses[s.Label]
	if s.Tok == token.GOTO {
		f.poll("")
		f.emit("goto %s;", f.label(name))
		return
	}
	for _, t := range slices.Backward(f.targets) {
		to := map[token.Token]string{token.BREAK: t.end, token.CONTINUE: t.next, token.FALLTHROUGH: t.through}[s.Tok]
		if to != "" && (name == nil || t.name == name) {
			f.emit("goto %s;", to)
			return
		}
	}
	panic("a branch has no target")
}

func (f *function) within(t target, body []ast.Stmt) {
	f.targets = append(f.targets, t)
	f.statements(body)
	f.targets = f.targets[:len(f.targets)-1]
}

// loop writes a loop. head may break out of it, and step comes after each iteration.
func (f *function) loop(s ast.Stmt, name types.Object, body *ast.BlockStmt, head, step func()) {
	t := target{name: name, end: f.fresh("L"), next: f.fresh("L")}
	f.emit("for (;;) {")
	head()
	f.within(t, body.List)
	f.emit("%s:;", t.next)
	step()
	if f.pos = s.Pos(); s == f.Node { // a goroutine may be here while a later cell replaces a function
		f.poll("if (ARG(uint8, 0)) return " + integer(Unfinished).text + ";")
	} else {
		f.poll("")
	}
	f.emit("} %s:;", t.end)
}

func (f *function) forLoop(s *ast.ForStmt, name types.Object) {
	if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
		for _, e := range init.Lhs {
			if v, ok := f.Info.Defs[e.(*ast.Ident)].(*types.Var); ok && f.Addressed[v] {
				f.refuse("it takes the address of the loop variable %s", v.Name())
			}
		}
		for node := range ast.Preorder(init) { // the interpreter has run this, and the closure has its own variables
			if _, ok := node.(*ast.FuncLit); ok {
				f.refuse("it makes a closure")
			}
		}
	}
	f.loop(s, name, s.Body, func() {
		if s.Cond != nil {
			f.emit("if (!%s) break;", f.evaluate(s.Cond))
		}
	}, func() { f.statement(s.Post, nil) })
}

// ReadsElements reports whether a range statement has a second variable.
func ReadsElements(s *ast.RangeStmt) bool { return !isBlank(s.Value) }

// rangeState returns the types of the index, the limit and, if elements are read, the operand.
func (f *function) rangeState(s *ast.RangeStmt) []types.Type {
	t := f.typeOf(s.X)
	switch {
	case cell.Has(t, types.IsInteger):
		return []types.Type{t, t}
	case !cell.Is[*types.Slice](t) && !cell.Is[*types.Array](t) && !cell.Is[*types.Pointer](t):
		f.refuse("it ranges over a %s", types.TypeString(t, (*types.Package).Name))
	case ReadsElements(s):
		return []types.Type{intType, intType, t}
	}
	return []types.Type{intType, intType}
}

func (f *function) rangeStatement(s *ast.RangeStmt, name types.Object) {
	kinds, x := f.rangeState(s), value{typ: f.typeOf(s.X)}
	f.hoist(s.X)
	if ReadsElements(s) || !cell.Is[*types.Array](x.typ) && !cell.Is[*types.Pointer](x.typ) {
		x = f.copy(f.expr(s.X))
	} else {
		f.unread(s.X)
	}
	limit := x
	if !cell.Has(x.typ, types.IsInteger) {
		limit = f.length(x)
	}
	f.rangeLoop(s, name, []value{f.copy(f.zero(kinds[0])), limit, x})
}

func (f *function) rangeLoop(s *ast.RangeStmt, name types.Object, state []value) {
	i := state[0]
	f.loop(s, name, s.Body, func() {
		f.emit("if (%s >= %s) break;", i, state[1])
		f.hoist(s.Key, s.Value)
		if !ReadsElements(s) {
			f.assign(s.Key, i)
			return
		}
		f.pos = s.Pos()
		element := f.copy(f.element(f.throughPointer(state[2]), i))
		f.freeze(s.Key)
		f.freeze(s.Value)
		f.assign(s.Key, i)
		f.assign(s.Value, element)
	}, func() { f.move(i, compute(i.typ, "%s + 1", i)) })
}

func (f *function) switchStatement(s *ast.SwitchStmt, name types.Object) {
	f.statement(s.Init, nil)
	tag := compute(boolType, "1")
	if s.Tag != nil {
		tag = f.copy(f.evaluate(s.Tag))
	}
	starts := cell.Each(s.Body.List, func(ast.Stmt) string { return f.fresh("L") })
	end := f.fresh("L")
	starts, otherwise := append(starts, end), end
	for i, clause := range s.Body.List {
		list := clause.(*ast.CaseClause).List
		if list == nil {
			otherwise = starts[i]
		}
		for _, e := range list {
			f.emit("if (%s) goto %s;", f.binary(token.EQL, tag, f.evaluate(e)), starts[i])
		}
	}
	f.emit("goto %s;", otherwise)
	for i, clause := range s.Body.List {
		f.emit("%s:;", starts[i])
		f.within(target{name: name, end: end, through: starts[i+1]}, clause.(*ast.CaseClause).Body)
		f.emit("goto %s;", end)
	}
	f.emit("%s:;", end)
}
