package formats

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ripple-hpc/ripple/backends/sparse"
)

// maxMarketBytes is the most text that a Matrix Market file may hold.
const maxMarketBytes = 4 << 30

// Market is the matrix in a Matrix Market file, with any symmetry written out. Indices count from 0, and may repeat.
type Market struct {
	Rows, Cols int
	Entries    []sparse.Entries
}

// market is a file that is being read.
type market struct {
	Market
	path    string
	text    []byte
	array   bool
	pattern bool
	mirror  float64 // what an entry is multiplied by across the diagonal, or 0
	count   int     // of entries in the file
}

// IsMatrixMarket reports whether a file's name says that it is one.
func IsMatrixMarket(path string) bool {
	return slices.Contains([]string{".mtx", ".mm"}, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
}

// ReadMatrixMarket reads a file of real, integer or pattern entries. If its name ends in .gz it is compressed.
func ReadMatrixMarket(path string) (*Market, error) {
	text, err := readMarketText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	m := &market{path: path, text: bytes.TrimPrefix(text, []byte("\ufeff"))}
	start, err := m.readHeader()
	if err == nil {
		err = m.readEntries(start)
	}
	if err != nil {
		return nil, err
	}
	return new(m.Market), nil
}

func readMarketText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	var text bytes.Buffer
	var source io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	size := int64(0)
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if size <= maxMarketBytes {
		text.Grow(int(size) + bytes.MinRead)
		size, err = text.ReadFrom(io.LimitReader(source, maxMarketBytes+1))
	}
	if size > maxMarketBytes {
		return nil, fmt.Errorf("it holds more than the limit of %d GiB of text", maxMarketBytes>>30)
	}
	return text.Bytes(), err
}

func (m *market) errorAt(offset int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", m.path, 1+bytes.Count(m.text[:offset], []byte("\n")), fmt.Sprintf(format, args...))
}

// line returns the words of the line at an offset, and where the next one starts.
func (m *market) line(offset int) (words []string, next int) {
	line, _, _ := bytes.Cut(m.text[offset:], []byte("\n"))
	return strings.Fields(strings.ToLower(string(line[:min(len(line), 200)]))), min(len(m.text), offset+len(line)+1)
}

func (m *market) readHeader() (end int, err error) {
	at := len(m.text) - len(bytes.TrimLeft(m.text, " \t\r\n"))
	banner, end := m.line(at)
	if len(banner) != 5 || strings.TrimLeft(banner[0], "%") != "matrixmarket" || banner[1] != "matrix" {
		return 0, m.errorAt(at, "this is not a Matrix Market file, which starts with a line such as %%%%MatrixMarket matrix coordinate real general")
	}
	if banner[3] == "complex" || banner[4] == "hermitian" {
		return 0, m.errorAt(at, "the matrix is complex, and only real ones can be read; write it as a real system of twice the size")
	}
	for i, known := range [][]string{{"coordinate", "array"}, {"real", "double", "integer", "pattern"}, {"general", "symmetric", "skew-symmetric"}} {
		if !slices.Contains(known, banner[2+i]) {
			return 0, m.errorAt(at, "%q is not known here; use one of %s", banner[2+i], strings.Join(known, ", "))
		}
	}
	m.array, m.pattern = banner[2] == "array", banner[3] == "pattern"
	if m.mirror = map[string]float64{"symmetric": 1, "skew-symmetric": -1}[banner[4]]; m.array && m.pattern {
		return 0, m.errorAt(at, "an array cannot be a pattern; use coordinate")
	}
	var words []string
	for len(words) == 0 || strings.HasPrefix(words[0], "%") {
		if at = end; at == len(m.text) {
			return 0, m.errorAt(at, "the file is truncated: it ends before the matrix's size")
		}
		words, end = m.line(at)
	}
	return end, m.readSize(at, words)
}

func (m *market) readSize(at int, words []string) error {
	sizes, wanted := []*int{&m.Rows, &m.Cols, &m.count}, "the numbers of rows, columns and entries"
	if m.array {
		sizes, wanted = sizes[:2], "the numbers of rows and columns"
	}
	for i, size := range sizes {
		err := strconv.ErrSyntax
		if len(words) == len(sizes) {
			*size, err = strconv.Atoi(words[i])
		}
		if err != nil || *size < 0 {
			return m.errorAt(at, "expected %s, and found %q", wanted, strings.Join(words, " "))
		}
	}
	switch {
	case min(m.Rows, m.Cols) < 1 || max(m.Rows, m.Cols) > math.MaxInt32-2:
		return m.errorAt(at, "a matrix cannot be %d by %d; each size must be from 1 to %d", m.Rows, m.Cols, math.MaxInt32-2)
	case m.mirror != 0 && m.Rows != m.Cols:
		return m.errorAt(at, "a %d by %d matrix cannot be symmetric; correct the size or the first line", m.Rows, m.Cols)
	case m.array && m.mirror == 0:
		m.count = m.Rows * m.Cols
	case m.array:
		m.count = m.Rows * (m.Rows + int(m.mirror)) / 2
	}
	return nil
}

// readEntries parses pieces of the text side by side.
func (m *market) readEntries(start int) error {
	const pieceBytes = 1 << 20
	var pieces []*marketPiece
	for start < len(m.text) {
		_, end := m.line(min(len(m.text), start+pieceBytes))
		pieces, start = append(pieces, &marketPiece{market: m, at: start, end: end}), end
	}
	sparse.Parallel(len(pieces), runtime.GOMAXPROCS(0), func(first, end int) {
		for _, p := range pieces[first:end] {
			p.parse(math.MaxInt)
		}
	})
	found, sides := 0, [2]int{}
	for i, p := range pieces {
		if found+len(p.Values) > m.count {
			again := &marketPiece{market: m, at: p.start, end: p.end}
			again.parse(m.count - found + 1)
			return m.errorAt(again.last, "there are more entries than the %d that the size line gives; correct that line", m.count)
		}
		if p.err != nil {
			return p.err
		}
		for side, at := range p.sides {
			sides[side] = cmp.Or(sides[side], at)
		}
		found, m.Entries = found+len(p.Values), append(m.Entries, pieces[i].Entries)
	}
	if found < m.count {
		return m.errorAt(len(bytes.TrimRight(m.text, " \t\r\n")), "the file is truncated: it ends after %d of its %d entries", found, m.count)
	}
	if m.array {
		m.placeArray()
	}
	return m.reflect(sides)
}

// placeArray numbers an array's values, which go column by column, from the diagonal down if the rest follows by symmetry.
func (m *market) placeArray() {
	top := func(col int) int { return map[float64]int{1: col, -1: col + 1}[m.mirror] }
	row, col := top(0), 0
	for i := range m.Entries {
		e := &m.Entries[i]
		for range e.Values {
			for row >= m.Rows {
				col++
				row = top(col)
			}
			e.Rows, e.Columns, row = append(e.Rows, int32(row)), append(e.Columns, int32(col)), row+1
		}
	}
}

// reflect adds the entries that a symmetry leaves out. Sides has where the first one below and above the diagonal is.
func (m *market) reflect(sides [2]int) error {
	if m.mirror == 0 {
		return nil
	}
	if sides[0] != 0 && sides[1] != 0 {
		return m.errorAt(max(sides[0], sides[1]), "a symmetric file gives one triangle, and this has entries in both; "+
			"keep one, or say general in the first line")
	}
	for _, e := range m.Entries {
		other := sparse.Entries{Rows: e.Columns, Columns: e.Rows, Values: make([]float64, len(e.Values))}
		for n, value := range e.Values {
			if e.Rows[n] != e.Columns[n] {
				other.Values[n] = m.mirror * value
			}
		}
		m.Entries = append(m.Entries, other)
	}
	return nil
}
