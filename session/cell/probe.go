package cell

import (
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/ripple-hpc/ripple/session/symbols"
)

// Probe is what go/types makes of a cell that may be unfinished. It is valid until the session is next used.
type Probe struct {
	Fset    *token.FileSet
	Files   []*ast.File
	Info    *types.Info
	Package *types.Package

	check *check
}

// Probe checks text as far as it can.
func (s *Session) Probe(text string) Probe {
	c := s.newCheck(Source{Name: "probe", Text: text})
	c.tolerant = true
	c.split()
	c.parseCell()
	c.imports()
	c.resolve()
	return Probe{s.Fset, c.files, c.info, c.pkg, c}
}

// file returns the part that holds a byte offset of the text.
func (p Probe) file(offset int) parsed {
	found := statementPart
	for _, it := range p.check.items {
		if it.start <= offset && it.part != clausePart {
			found = it.part
		}
		if offset < it.end || offset == it.end && offset > 0 && p.check.source.Text[offset-1] != '\n' {
			return p.check.parts[found]
		}
	}
	if p.check.unclosed == "" {
		found = statementPart
	}
	return p.check.parts[found]
}

// Pos returns the position of a byte offset of the text.
func (p Probe) Pos(offset int) token.Pos {
	file := p.file(offset)
	return min(file.start+token.Pos(offset), file.FileEnd-1)
}

// Path returns the nodes that enclose a byte offset of the text, innermost first.
func (p Probe) Path(offset int) []ast.Node {
	var path []ast.Node
	pos := p.Pos(offset)
	ast.PreorderStack(p.file(offset).File, nil, func(node ast.Node, stack []ast.Node) bool {
		name, _ := node.(*ast.Ident)
		if node.Pos() <= pos && pos < node.End() && len(stack) >= len(path) && (name == nil || name.Name != hiddenDSL) {
			path = append(slices.Clone(stack), node)
		}
		return true
	})
	slices.Reverse(path)
	return path
}

func (p Probe) scope(offset int) *types.Scope {
	if inner := p.check.scope.Innermost(p.Pos(offset)); inner != nil {
		return inner
	}
	return p.check.scope
}

// Lookup returns what a name means at a byte offset, or nil.
func (p Probe) Lookup(offset int, name string) types.Object {
	pos := p.Pos(offset)
	for scope := p.scope(offset); scope != types.Universe; scope = scope.Parent() {
		if object := scope.Lookup(name); object != nil && (TopLevel(object) || object.Pos() <= pos) {
			return object
		}
	}
	if object := p.check.meaning(name, true); object != nil {
		return object
	}
	return types.Universe.Lookup(name)
}

// Names returns the names in scope at a byte offset that start with prefix, in order.
func (p Probe) Names(offset int, prefix string) []string {
	c := p.check
	names := slices.Concat(slices.Collect(maps.Keys(c.names)), slices.Collect(maps.Keys(c.imported)),
		c.Loader.PredeclaredNames(), symbols.ImpliedNames())
	for scope := p.scope(offset); scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if object := scope.Lookup(name); TopLevel(object) || object.Pos() <= p.Pos(offset) {
				names = append(names, name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || strings.HasPrefix(name, "ripple_")
	})
	slices.Sort(names)
	return slices.Compact(names)
}

var ownDirective = regexp.MustCompile(`(?m)^(//\n)?//line :.*\n`)

// Plain returns a checked cell as plain Go. It spoils the unit for any other use.
func (u *Unit) Plain() (string, error) {
	c := u.check
	var nodes []ast.Node
	for _, decl := range slices.Concat(c.parts[importPart].Decls, c.ownDecls()) {
		nodes = append(nodes, decl)
	}
	for _, statement := range c.statements {
		nodes = append(nodes, statement)
	}
	line := func(node ast.Node) int { return c.Fset.Position(node.Pos()).Line }
	slices.SortStableFunc(nodes, func(a, b ast.Node) int { return line(a) - line(b) })
	var text strings.Builder
	for _, node := range nodes {
		if err := format.Node(&text, c.Fset, astutil.Apply(node, c.unhide, nil)); err != nil {
			return "", err
		}
		text.WriteByte('\n')
	}
	return ownDirective.ReplaceAllString(text.String(), ""), nil
}

// unhide spells a rewritten operator as a cell would, or by its package where the name is shadowed.
func (c *check) unhide(cursor *astutil.Cursor) bool {
	selector, ok := cursor.Node().(*ast.SelectorExpr)
	if !ok {
		return true
	}
	if name, ok := selector.X.(*ast.Ident); ok && name.Name == hiddenDSL {
		shadowed := c.Lookup(selector.Sel.Name) != nil
		for defined := range c.info.Defs {
			shadowed = shadowed || defined.Name == selector.Sel.Name
		}
		if name.Name = "dsl"; !shadowed {
			cursor.Replace(&ast.Ident{NamePos: name.Pos(), Name: selector.Sel.Name})
		}
	}
	return true
}
