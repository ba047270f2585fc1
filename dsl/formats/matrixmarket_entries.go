package formats

import (
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/sparse"
)

// marketPiece parses some whole lines of a file's entries.
type marketPiece struct {
	*market
	sparse.Entries
	start, at, end int
	last           int    // where the latest entry starts
	sides          [2]int // where the first entry below and above the diagonal is, or 0
	err            error
}

// word returns the next word of the line, or nothing at its end.
func (p *marketPiece) word() string {
	text, at := p.text[:p.end], p.at
	for at < len(text) && text[at] <= ' ' && text[at] != '\n' {
		at++
	}
	start := at
	for at < len(text) && text[at] > ' ' {
		at++
	}
	p.at = at
	return unsafe.String(unsafe.SliceData(text[start:]), at-start)
}

func (p *marketPiece) parse(most int) {
	p.start = p.at
	// The file's own count may be wrong, so it only guides how much room is made.
	room := int(min(1.05*float64(p.count)*float64(p.end-p.at)/float64(len(p.text)), float64(p.end-p.at)/2))
	p.Entries = sparse.Entries{Rows: make([]int32, 0, room), Columns: make([]int32, 0, room), Values: make([]float64, 0, room)}
	for p.at < p.end && p.err == nil && len(p.Values) < most {
		switch first := p.word(); {
		case first == "":
			p.at++
		case first[0] == '%':
			_, p.at = p.line(p.at)
		case p.array:
			p.last, p.Values = p.at, append(p.Values, p.number(first))
		default:
			p.entry(first)
		}
	}
}

func (p *marketPiece) entry(first string) {
	p.last = p.at
	row, col, value := p.index(first, p.market.Rows, "row"), p.index(p.word(), p.Cols, "column"), 1.0
	if !p.pattern {
		value = p.number(p.word())
	}
	if extra := p.word(); extra != "" && extra[0] != '%' {
		p.fail("an entry is followed by %q; give one entry a line, and check the type in the first line", extra)
	} else if extra != "" {
		p.at -= len(extra)
	}
	switch {
	case row > col && p.sides[0] == 0:
		p.sides[0] = p.last
	case row < col && p.sides[1] == 0:
		p.sides[1] = p.last
	case row == col && p.mirror < 0 && value != 0:
		p.fail("a skew-symmetric matrix has zeros on its diagonal, and this entry is %v; correct it, or say general in the first line", value)
	}
	if p.err == nil {
		p.Entries.Rows, p.Columns, p.Values = append(p.Entries.Rows, row), append(p.Columns, col), append(p.Values, value)
	}
}

func (p *marketPiece) fail(format string, args ...any) {
	if p.err == nil {
		p.err = p.errorAt(p.at, format, args...)
	}
}

func (p *marketPiece) index(word string, size int, what string) int32 {
	n, err := strconv.Atoi(word)
	switch {
	case word == "":
		p.fail("the entry is truncated: it has no %s", what)
	case err != nil:
		p.fail("the %s %.40q is not a whole number", what, word)
	case n < 1 || n > size:
		p.fail("%s %d is outside the matrix, whose %[1]ss count from 1 to %[3]d", what, n, size)
	}
	return int32(n - 1)
}

func (p *marketPiece) number(word string) float64 {
	x, err := strconv.ParseFloat(word, 64)
	if err != nil {
		x, err = strconv.ParseFloat(fromFortran(word), 64)
	}
	switch {
	case word == "":
		p.fail("the entry is truncated: it has no value")
	case err != nil || math.IsNaN(x) || math.IsInf(x, 0):
		p.fail("the value %.40q is not a finite number", word)
	}
	return x
}

// fromFortran rewrites an exponent that has D or Q for its letter, or no letter, as one of three digits does.
func fromFortran(word string) string {
	if at := strings.IndexAny(word, "dDqQ"); at >= 0 {
		return word[:at] + "e" + word[at+1:]
	}
	if at := strings.LastIndexAny(word, "+-"); at > 0 && strings.Contains(word[:at], ".") {
		return word[:at] + "e" + word[at:]
	}
	return word
}
