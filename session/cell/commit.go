package cell

import (
	"go/ast"
	"go/types"
	"strings"
)

// Commit makes a unit's declarations part of the session, all but its variables.
func (s *Session) Commit(u *Unit) {
	c := u.check
	if c.pkg != s.main {
		return
	}
	for name, object := range c.imported {
		s.names[name] = &declaration{object: object}
	}
	for name := range c.plan.restated {
		s.names[name].object = c.restated(name)
	}
	for d, fate := range c.plan.fates {
		if name := d.object.Name(); fate == dropped && s.names[name] == d {
			delete(s.names, name)
		}
	}
	methods := map[*types.Func]*declaration{}
	add := func(d *declaration) {
		if f, ok := d.object.(*types.Func); ok && f.Signature().Recv() != nil {
			methods[f] = d
		} else if c.scope.Lookup(d.object.Name()) == d.object {
			s.names[d.object.Name()] = d
		}
	}
	for _, earlier := range c.carried {
		d := *earlier.declaration
		d.object, d.methods = c.now(earlier), nil
		add(&d)
	}
	for _, decl := range c.parts[declarationPart].Decls {
		for _, d := range c.declarations(decl) {
			add(d)
		}
	}
	for f, d := range methods {
		receiver := types.Unalias(f.Signature().Recv().Type())
		if pointer, ok := receiver.(*types.Pointer); ok {
			receiver = types.Unalias(pointer.Elem())
		}
		owner := s.names[receiver.(*types.Named).Obj().Name()]
		if owner.methods == nil {
			owner.methods = map[string]*declaration{}
		}
		owner.methods[f.Name()] = d
	}
}

// Declare makes a variable part of the session. That waits until its declaration has run, so that a cell that fails
// half way leaves the earlier variable of that name, and not a zero.
func (s *Session) Declare(v *types.Var) {
	if v.Pkg() == s.main {
		s.names[v.Name()] = &declaration{object: types.NewVar(v.Pos(), s.main, v.Name(), v.Type())}
	}
}

func (c *check) declarations(decl ast.Decl) (list []*declaration) {
	if f, ok := decl.(*ast.FuncDecl); ok {
		return append(list, c.withSource(f.Name, f, f.Doc))
	}
	group := decl.(*ast.GenDecl)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			doc := spec.Doc
			if doc == nil {
				doc = group.Doc
			}
			list = append(list, c.withSource(spec.Name, spec, doc))
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				object := c.info.Defs[name]
				list = append(list, &declaration{object: object, lossy: c.lossyConstant(object)})
			}
		}
	}
	return list
}

func (c *check) withSource(name *ast.Ident, node ast.Node, doc *ast.CommentGroup) *declaration {
	at := c.Fset.Position(node.Pos())
	d := &declaration{
		object: c.info.Defs[name], doc: strings.TrimSpace(doc.Text()),
		source: &Source{at.Filename, at.Line, strings.Clone(c.parts[declarationPart].text(node))}, column: at.Column,
		uses: map[string]bool{}, outside: map[string]types.Object{},
	}
	mentions(node, func(name *ast.Ident, _ bool) {
		object := c.info.Uses[name]
		if object == nil || c.scope.Lookup(name.Name) != object || name.Name == hiddenDSL {
			return
		}
		if _, isPackage := object.(*types.PkgName); isPackage || object.Pkg() != c.pkg {
			d.outside[name.Name] = object
		} else {
			d.uses[name.Name] = true
		}
	})
	return d
}
