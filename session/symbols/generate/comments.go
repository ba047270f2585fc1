package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"golang.org/x/tools/go/packages"
)

// docs maps "Name", "Type.Member" and "" (the package itself) to doc comments.
type docs struct {
	texts   map[string]string
	builtin bool // its names are public though they are in lower case
}

func comments(p *packages.Package) (map[string]string, error) {
	found := docs{map[string]string{}, p.PkgPath == "builtin"}
	for _, path := range p.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		found.add("", file.Doc)
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				found.addNames(receiverPrefix(decl), []*ast.Ident{decl.Name}, decl.Doc)
			case *ast.GenDecl:
				found.addGroup(decl)
			}
		}
	}
	return found.texts, nil
}

func (d docs) add(key string, comment *ast.CommentGroup) {
	if text := strings.TrimSpace(comment.Text()); text != "" {
		d.texts[key] = text
	}
}

func (d docs) addNames(prefix string, names []*ast.Ident, comment *ast.CommentGroup) {
	for _, name := range names {
		if name.IsExported() || d.builtin {
			d.add(prefix+name.Name, comment)
		}
	}
}

func (d docs) addGroup(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			d.addNames("", spec.Names, cmp.Or(spec.Doc, spec.Comment, group.Doc))
		case *ast.TypeSpec:
			d.addNames("", []*ast.Ident{spec.Name}, cmp.Or(spec.Doc, group.Doc))
			var members []*ast.Field
			switch t := spec.Type.(type) {
			case *ast.StructType:
				members = t.Fields.List
			case *ast.InterfaceType:
				members = t.Methods.List
			}
			for _, member := range members {
				d.addNames(spec.Name.Name+".", member.Names, cmp.Or(member.Doc, member.Comment))
			}
		}
	}
}

func receiverPrefix(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}
