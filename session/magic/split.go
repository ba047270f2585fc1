// Package magic finds the lines of a cell that are not Go, and tells whether a cell is finished.
// It works on tokens alone. What a magic does is up to package session.
package magic

import (
	"go/scanner"
	"go/token"
	"strings"
	"unicode"
)

// Kind says what a Part is.
type Kind int

// The kinds of Part.
const (
	Go    Kind = iota
	Line       // %name arguments
	Cell       // %%name arguments, with the rest of the cell as its body
	Shell      // !command
	Help       // ?name
)

// A Part is a magic, or the Go between two magics.
type Part struct {
	Kind Kind
	// Name is a magic's name, with its % or %%.
	Name string
	// Args is the rest of a magic's line, trimmed.
	Args string
	// Body is the Go, or all that follows a cell magic's line.
	Body string
	// Offset is the byte at which the part starts, and Line and Column count from 1.
	Offset, Line, Column int
}

// askedName returns the name in a cell that is only "name?", as IPython's users write it.
func askedName(text string) (string, bool) {
	text = strings.TrimSpace(text)
	name := strings.TrimRight(text, "?")
	other := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.%", r)
	}
	return name, name != text && !strings.ContainsFunc(name, other)
}

// Split cuts a cell into parts. A magic is a line that starts with %, ! or ? where a top-level
// statement could start. Go that has nothing but space and comments is left out.
func Split(text string) []Part {
	if name, ok := askedName(text); ok {
		return []Part{{Kind: Help, Args: name, Line: 1, Column: 1}}
	}
	var parts []Part
	source := []byte(text)
	for offset, line := 0, 1; offset < len(text); line++ {
		run := scanGo(source[offset:])
		code := text[offset : offset+run.end]
		if run.tokens > 0 {
			parts = append(parts, Part{Kind: Go, Body: code, Offset: offset, Line: line, Column: 1})
		}
		offset, line = offset+run.end, line+strings.Count(code, "\n")
		if offset == len(text) {
			break
		}
		first, rest, _ := strings.Cut(text[offset:], "\n")
		part := parseLine(first)
		part.Offset, part.Line = offset+part.Column-1, line
		if part.Kind == Cell {
			part.Body = rest
			return append(parts, part)
		}
		parts = append(parts, part)
		offset += len(first) + 1
	}
	return parts
}

func parseLine(line string) Part {
	text := strings.TrimLeft(line, " \t\r")
	part := Part{Column: len(line) - len(text) + 1}
	switch text[0] {
	case '!':
		part.Kind, part.Args = Shell, strings.TrimSpace(text[1:])
	case '?':
		part.Kind, part.Args = Help, strings.TrimSpace(strings.TrimLeft(text, "?"))
	default:
		part.Kind, part.Name = Line, text
		if strings.HasPrefix(text, "%%") {
			part.Kind = Cell
		}
		if space := strings.IndexFunc(text, unicode.IsSpace); space >= 0 {
			arguments, _, _ := strings.Cut(text[space:], " //")
			part.Name, part.Args = text[:space], strings.TrimSpace(arguments)
		}
	}
	return part
}

// A goRun describes Go source up to the next magic.
type goRun struct {
	end    int   // the start of the magic's line, or the length of the source
	tokens int   // how many, less comments
	depth  int   // brackets left open
	open   bool  // it stops in the middle of a statement
	inText bool  // it stops in a raw string or a comment
	broken bool  // no further text can mend it
	ends   []int // of the top-level statements and declarations
}

func scanGo(source []byte) goRun {
	run := goRun{end: len(source)}
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, source, func(_ token.Position, message string) {
		if message == "raw string literal not terminated" || message == "comment not terminated" {
			run.inText = true
			run.tokens++
		} else {
			run.broken = true
		}
	}, 0)
	inHeader := false // of a for, if or switch, where a semicolon does not end the statement
	for {
		broken := run.broken
		pos, tok, _ := s.Scan()
		if tok == token.EOF {
			return run
		}
		if at := file.Offset(pos); run.depth == 0 && !run.open && at < len(source) && isMark(source[at]) {
			if start, ok := lineStart(source, at); ok {
				run.end, run.broken = start, broken
				return run
			}
		}
		run.tokens++
		switch tok {
		case token.FOR, token.IF, token.SWITCH:
			inHeader = inHeader || run.depth == 0
		case token.LBRACE, token.LPAREN, token.LBRACK:
			inHeader = inHeader && (run.depth > 0 || tok != token.LBRACE)
			run.depth++
		case token.RBRACE, token.RPAREN, token.RBRACK:
			run.broken = run.broken || run.depth == 0
			run.depth = max(run.depth-1, 0)
		}
		run.open = tok != token.SEMICOLON || inHeader
		if !run.open && run.depth == 0 {
			run.ends = append(run.ends, min(file.Offset(pos)+1, len(source)))
		}
	}
}

func isMark(c byte) bool { return c == '%' || c == '!' || c == '?' }

// lineStart returns the start of the line that holds at, if only space lies between them.
func lineStart(source []byte, at int) (int, bool) {
	for at > 0 && (source[at-1] == ' ' || source[at-1] == '\t') {
		at--
	}
	return at, at == 0 || source[at-1] == '\n'
}
