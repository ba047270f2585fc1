package magic

import (
	"go/scanner"
	"go/token"
	"strings"
)

// A Gatherer collects lines until they make a cell. Within brackets it only counts them, since
// judging all of a long function again after each line would take quadratic time.
type Gatherer struct {
	text  strings.Builder
	lines int
	depth int
}

// Add appends a line, and reports whether the cell needs no more.
func (g *Gatherer) Add(line string) (done bool) {
	if g.lines++; g.lines > 1 {
		g.text.WriteByte('\n')
	}
	g.text.WriteString(line)
	if g.depth > 0 && !strings.Contains(line, "`") && !strings.Contains(line, "/*") {
		if g.depth += opened(line); g.depth > 0 {
			return false
		}
	}
	var state State
	state, g.depth = Judge(g.text.String())
	return state != Incomplete
}

// Text returns the lines so far.
func (g *Gatherer) Text() string { return g.text.String() }

// opened returns how many more brackets a line opens than it closes.
func opened(line string) (n int) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(line)), []byte(line), nil, 0)
	for {
		switch _, tok, _ := s.Scan(); tok {
		case token.LBRACE, token.LPAREN, token.LBRACK:
			n++
		case token.RBRACE, token.RPAREN, token.RBRACK:
			n--
		case token.EOF:
			return n
		}
	}
}
