package repl

import (
	"go/scanner"
	"go/token"
	"go/types"
	"strings"

	"github.com/ripple-hpc/ripple/session/magic"
)

// Only the terminal's own palette is used, so that the colours suit light and dark themes alike.
const (
	green   = "\x1b[32m"
	yellow  = "\x1b[33m"
	blue    = "\x1b[34m"
	magenta = "\x1b[35m"
	cyan    = "\x1b[36m"
	grey    = "\x1b[90m"
	reset   = "\x1b[0m"
)

// highlight colours a cell. Without the colours, the result is text.
func highlight(text string) string {
	var out strings.Builder
	done := 0
	paint := func(start, end int, colour string) {
		if colour != "" && start >= done && end <= len(text) {
			// The editor draws its own marks between lines, so each line is coloured by itself.
			painted := strings.ReplaceAll(text[start:end], "\n", reset+"\n"+colour)
			out.WriteString(text[done:start] + colour + painted + reset)
			done = end
		}
	}
	for _, part := range magic.Split(text) {
		start := part.Offset
		if part.Kind != magic.Go {
			line, _, _ := strings.Cut(text[start:], "\n")
			paint(start, start+len(line), blue)
			start += len(line) + 1
		}
		file := token.NewFileSet().AddFile("", -1, len(part.Body))
		var s scanner.Scanner
		s.Init(file, []byte(part.Body), nil, scanner.ScanComments)
		for pos, tok, literal := s.Scan(); tok != token.EOF; pos, tok, literal = s.Scan() {
			paint(start+file.Offset(pos), start+file.Offset(pos)+len(literal), colourOf(tok, literal))
		}
	}
	return out.String() + text[done:]
}

func colourOf(tok token.Token, literal string) string {
	switch {
	case tok.IsKeyword():
		return magenta
	case tok == token.COMMENT:
		return grey
	case tok == token.STRING || tok == token.CHAR:
		return green
	case tok == token.IDENT && types.Universe.Lookup(literal) != nil:
		return cyan
	case tok != token.IDENT && tok.IsLiteral():
		return yellow
	}
	return ""
}
