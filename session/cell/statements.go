package cell

import (
	"go/ast"
	"go/token"
	"slices"
)

// arrangeStatements gives a cell's variables their scopes.
//
// They are the locals of one function, so that x := x + 1 reads the earlier x. Only the var declarations that come
// before all statements are moved to the package, where they can refer to each other in any order.
func (c *check) arrangeStatements() {
	file := c.parts[statementPart].File
	c.main, c.locals = &ast.FuncDecl{Type: &ast.FuncType{Params: &ast.FieldList{}}, Body: &ast.BlockStmt{}}, nil
	if len(file.Decls) > 0 {
		if decl, ok := file.Decls[0].(*ast.FuncDecl); ok && decl.Body != nil {
			c.main = decl
		}
	}
	statements := slices.DeleteFunc(c.main.Body.List, func(s ast.Stmt) bool { _, ok := s.(*ast.EmptyStmt); return ok })
	for n := leadingVars(statements); n > 0 && (c.program && n == len(statements) || movable(statements, n)); n-- {
		file.Decls = append(file.Decls, statements[0].(*ast.DeclStmt).Decl)
		statements = statements[1:]
	}

	// The statements start in a block, to be apart from the parameters that restate adds. Declaring a name
	// a second time opens another, in which it hides the first.
	block, seen := &ast.BlockStmt{Lbrace: c.main.Body.Lbrace, Rbrace: c.main.Body.Rbrace}, map[string]bool{}
	c.main.Body.List = []ast.Stmt{block}
	for _, statement := range statements {
		names := declaredBy(statement)
		repeats := 0
		for _, name := range names {
			if seen[name.Name] {
				repeats++
			}
		}
		if _, isVar := statement.(*ast.DeclStmt); repeats > 0 && (isVar || repeats == len(names)) {
			inner := &ast.BlockStmt{Lbrace: statement.Pos(), Rbrace: block.Rbrace}
			block.List = append(block.List, inner)
			block, seen = inner, map[string]bool{}
		}
		for _, name := range names {
			seen[name.Name] = true
		}
		block.List, c.locals = append(block.List, statement), append(c.locals, names...)
	}
	c.statements = statements
}

func leadingVars(statements []ast.Stmt) int {
	n := slices.IndexFunc(statements, func(s ast.Stmt) bool { _, ok := s.(*ast.DeclStmt); return !ok })
	if n < 0 {
		return len(statements)
	}
	return n
}

// movable reports whether the first statement is a var declaration that means the same in the package as here.
func movable(statements []ast.Stmt, leading int) bool {
	own, read := map[string]bool{}, map[string]bool{}
	for _, name := range declaredBy(statements[0]) {
		own[name.Name] = true
	}
	for _, spec := range statements[0].(*ast.DeclStmt).Decl.(*ast.GenDecl).Specs {
		value, ok := spec.(*ast.ValueSpec)
		if !ok {
			return false
		}
		readsItself := false
		for _, e := range value.Values {
			mentions(e, func(name *ast.Ident, _ bool) {
				read[name.Name] = true
				readsItself = readsItself || slices.ContainsFunc(value.Names, func(n *ast.Ident) bool { return n.Name == name.Name })
			})
		}
		if readsItself {
			return false
		}
	}
	for i, statement := range statements[1:] {
		for _, name := range declaredBy(statement) {
			if own[name.Name] || i+1 >= leading && read[name.Name] {
				return false
			}
		}
	}
	return true
}

// declaredBy returns the variables that a statement declares in its own block.
func declaredBy(statement ast.Stmt) (names []*ast.Ident) {
	switch s := statement.(type) {
	case *ast.LabeledStmt:
		return declaredBy(s.Stmt)
	case *ast.AssignStmt:
		for _, e := range s.Lhs {
			if name, ok := e.(*ast.Ident); ok && s.Tok == token.DEFINE {
				names = append(names, name)
			}
		}
	case *ast.DeclStmt:
		names = namesOf(s.Decl)
	}
	return slices.DeleteFunc(names, func(name *ast.Ident) bool { return name.Name == "_" })
}

// namesOf returns the names that a declaration adds to its scope.
func namesOf(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil && decl.Name.Name != "init" {
			names = append(names, decl.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name *ast.Ident) bool { return name.Name == "_" })
}

// mentions visits the identifiers in a tree that are looked up in a scope, and says which are followed by a dot.
func mentions(root ast.Node, visit func(name *ast.Ident, qualifies bool)) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			visit(node, false)
		case *ast.SelectorExpr:
			if name, ok := node.X.(*ast.Ident); ok {
				visit(name, true)
			} else {
				mentions(node.X, visit)
			}
			return false
		}
		return true
	})
}

// receiverName returns the name of the type that a method is declared on, or "".
func receiverName(decl *ast.FuncDecl) string {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}

// trailing returns the cell's last statement, if that is an expression.
func (c *check) trailing() *ast.ExprStmt {
	if len(c.statements) == 0 {
		return nil
	}
	last, _ := c.statements[len(c.statements)-1].(*ast.ExprStmt)
	return last
}
