package magic

import (
	"bytes"
	"go/parser"
	"go/token"
	"strings"
)

// State says whether text is ready to run.
type State int

// The states of a cell.
const (
	Complete   State = iota
	Incomplete       // more lines are needed
	Invalid          // it has a syntax error that more lines cannot mend
)

// Judge returns the state of text and, if it is Incomplete, how many brackets are open at its end.
// A cell magic goes on until a blank line at which its body is finished.
func Judge(text string) (state State, depth int) {
	parts := Split(text)
	for i, part := range parts {
		if part.Kind != Go && part.Kind != Cell {
			continue
		}
		run := lastRun([]byte(part.Body))
		if run.inText {
			run.depth = 0 // what follows is text, which must not be indented
		}
		if part.Kind == Cell { // the body need not be Go, so only its brackets count
			if run.depth > 0 || run.inText || !endsInBlankLine(text) {
				return Incomplete, run.depth
			}
			break
		}
		switch {
		case run.broken:
			return Invalid, 0
		case i == len(parts)-1 && (run.depth > 0 || run.open || run.inText):
			return Incomplete, run.depth
		case !parses(part.Body, run.ends):
			state = Invalid
		}
	}
	return state, 0
}

// lastRun scans what follows the last magic, since a cell magic's body may hold more of them.
func lastRun(source []byte) goRun {
	for {
		run := scanGo(source)
		if run.end == len(source) {
			return run
		}
		_, source, _ = bytes.Cut(source[run.end:], []byte("\n"))
	}
}

func endsInBlankLine(text string) bool {
	return strings.HasSuffix(strings.TrimRight(text, " \t\r"), "\n")
}

// parses reports whether each top-level piece of code is a declaration or a statement.
func parses(code string, ends []int) bool {
	parse := func(source string) bool {
		_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
		return err == nil
	}
	start := 0
	for _, end := range ends {
		piece := code[start:end]
		start = end
		if !parse("package p; func _() {"+piece+"\n}") && !parse("package p;"+piece) && !parse(piece) {
			return false
		}
	}
	return true
}
