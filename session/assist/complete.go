// Package assist completes and describes the names in unfinished Go, from what go/types makes of it.
// It runs nothing. Offsets are in bytes.
package assist

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/symbols"
)

// A Completion lists what could replace the text from Start to End.
type Completion struct {
	Start, End int
	Matches    []Match
}

// A Match is one way to complete a word.
type Match struct {
	Text string
	// Kind is function, variable, constant, class, module, keyword, magic or path, as Jupyter names them.
	Kind string
	// Detail is a type, a signature or a summary.
	Detail string
}

// Offer adds m if it starts with the text that it would replace.
func (c *Completion) Offer(text string, m Match) {
	if strings.HasPrefix(m.Text, text[c.Start:c.End]) {
		c.Matches = append(c.Matches, m)
	}
}

// Complete returns the names, members, keys, import paths or file names that could end at offset.
func Complete(in *interpreter.Interpreter, text string, offset int) Completion {
	c := Completion{Start: wordStart(text, offset), End: offset}
	switch kind, start, inImport := enclosingText(text, offset); {
	case kind == token.STRING && inImport:
		c.Start = start + 1
		for _, path := range symbols.Paths() {
			c.Offer(text, Match{Text: path, Kind: "module"})
		}
		return c
	case kind == token.STRING:
		return completeString(text, start, offset)
	case kind != token.ILLEGAL:
		return c
	}
	probe, prefix := in.Probe(text), text[c.Start:offset]
	if before := strings.TrimRight(text[:c.Start], " \t\n"); strings.HasSuffix(before, ".") {
		for _, member := range selectable(probe, len(before)-1) {
			c.Offer(text, match(member))
		}
	} else {
		for _, field := range keys(probe, before) {
			c.Offer(text, match(field))
		}
		if prefix == "" && len(c.Matches) > 0 { // All the names in scope would bury the fields.
			return c
		}
		for _, name := range probe.Names(c.Start, prefix) {
			if object := probe.Lookup(c.Start, name); object != nil {
				c.Offer(text, match(object))
			}
		}
		for keyword := token.BREAK; keyword <= token.VAR && prefix != ""; keyword++ {
			c.Offer(text, Match{Text: keyword.String(), Kind: "keyword"})
		}
	}
	slices.SortStableFunc(c.Matches, func(a, b Match) int { return strings.Compare(a.Text, b.Text) })
	c.Matches = slices.CompactFunc(c.Matches, func(a, b Match) bool { return a.Text == b.Text })
	return c
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func wordStart(text string, offset int) int {
	return len(strings.TrimRightFunc(text[:offset], isNamePart))
}

func wordEnd(text string, offset int) int {
	for offset < len(text) {
		r, size := utf8.DecodeRuneInString(text[offset:])
		if !isNamePart(r) {
			break
		}
		offset += size
	}
	return offset
}

// enclosingText finds the comment or literal that holds offset. Its kind is token.ILLEGAL if there is none.
func enclosingText(text string, offset int) (kind token.Token, start int, inImport bool) {
	// A letter added at the cursor joins whichever token is still open there.
	source := []byte(text[:offset] + "x")
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, scanner.ScanComments)
	for {
		pos, tok, _ := s.Scan()
		switch tok {
		case token.EOF:
			return kind, start, inImport
		case token.SEMICOLON:
		case token.COMMENT, token.STRING, token.CHAR:
			kind, start = tok, file.Offset(pos)
		default:
			kind = token.ILLEGAL
			alias := tok == token.IDENT && strings.HasPrefix(text[wordEnd(text, file.Offset(pos)):], ` "`)
			inImport = tok == token.IMPORT || inImport && (tok == token.LPAREN || alias)
		}
	}
}

// selectable returns what may follow the dot at the given offset.
func selectable(probe interpreter.Probe, dot int) []types.Object {
	for _, node := range probe.Path(dot) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			name, _ := selector.X.(*ast.Ident)
			return members(probe, probe.Info.Uses[name], probe.Info.TypeOf(selector.X))
		}
	}
	return nil
}

// keys returns the fields that are not yet named, if the text before ends where a struct literal's key could start.
func keys(probe interpreter.Probe, before string) []types.Object {
	if !strings.HasSuffix(before, "{") && !strings.HasSuffix(before, ",") {
		return nil
	}
	path := probe.Path(len(before) - 1)
	if len(path) == 0 {
		return nil
	}
	literal, ok := path[0].(*ast.CompositeLit)
	if !ok || probe.Info.TypeOf(literal) == nil {
		return nil
	}
	t := probe.Info.TypeOf(literal)
	if pointer, ok := t.Underlying().(*types.Pointer); ok { // as in []*T{{
		t = pointer.Elem()
	}
	named := map[string]bool{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			named[types.ExprString(pair.Key)] = true
		}
	}
	return slices.DeleteFunc(members(probe, nil, t), func(member types.Object) bool {
		_, isField := member.(*types.Var)
		found, _, throughPointer := types.LookupFieldOrMethod(t, false, member.Pkg(), member.Name())
		return !isField || found != member || throughPointer || named[member.Name()]
	})
}

// members returns the names in object if it is a package, or else the fields and methods of t.
func members(probe interpreter.Probe, object types.Object, t types.Type) []types.Object {
	var all []types.Object
	if imported, ok := object.(*types.PkgName); ok {
		scope := imported.Imported().Scope()
		for _, name := range scope.Names() {
			all = append(all, scope.Lookup(name))
		}
	} else if t != nil {
		all = appendFields(all, t, map[*types.Struct]bool{})
		for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
			all = append(all, method.Obj())
		}
	}
	return slices.DeleteFunc(all, func(o types.Object) bool { return !o.Exported() && !isUsers(probe, o) })
}

func isUsers(probe interpreter.Probe, o types.Object) bool {
	return o.Pkg() != nil && o.Pkg().Path() == probe.Package.Path()
}

// appendFields adds t's fields, with those of the structs that it embeds.
func appendFields(all []types.Object, t types.Type, seen map[*types.Struct]bool) []types.Object {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if s, ok := t.Underlying().(*types.Struct); ok && !seen[s] {
		seen[s] = true
		for field := range s.Fields() {
			all = append(all, field)
			if field.Embedded() {
				all = appendFields(all, field.Type(), seen)
			}
		}
	}
	return all
}

func match(object types.Object) Match {
	m := Match{Text: object.Name(), Kind: "variable"}
	switch object := object.(type) {
	case *types.PkgName:
		m.Kind, m.Detail = "module", object.Imported().Path()
		return m
	case *types.TypeName:
		m.Kind = "class"
		return m
	case *types.Builtin:
		m.Kind = "function"
		return m
	case *types.Func:
		m.Kind = "function"
	case *types.Const:
		m.Kind = "constant"
	}
	m.Detail = types.TypeString(object.Type(), qualifier(object.Pkg()))
	return m
}
