package formats

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// fuzzArray checks that a file is either refused, or has all the values that its header promises.
func fuzzArray(f *testing.F, format Format, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(seed[:len(seed)-1])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if values, err := decode(t, format, file); err == nil && (len(values) == 0 || len(values) > len(file)) {
			t.Errorf("%d bytes give %d values", len(file), len(values))
		}
	})
}

func FuzzNPY(f *testing.F) {
	file := append(npyHeader(Description{Shape: []int{2, 3}, Bytes: 4}), make([]byte, 24)...)
	fuzzArray(f, NPY, file, bytes.Replace(file, []byte("False"), []byte("True "), 1), bytes.Replace(file, []byte("<f4"), []byte(">i2"), 1))
}

func FuzzSEGY(f *testing.F) {
	revision2 := [3]int{atRevision, 1, 2}
	fuzzArray(f, SEGY, survey(1, "", "\xc2\x76\xa0\x00\x42\x01\x00\x00"), survey(3, "", "1234", revision2, [3]int{atTraces, 8, 2}),
		survey(3, "", "1234", revision2, [3]int{atExtraHeaders, 4, -1}, [3]int{atTrailers, 4, 1}),
		survey(3, "", "1234", [3]int{atTextHeaders, 2, -1}))
}

func FuzzMatrixMarket(f *testing.F) {
	for _, seed := range []string{
		"coordinate real general\n% a\n2 3 2\n1 1 1.5D0\n\n2 3 -4e-1 % b\n", "coordinate pattern symmetric\r\n3 3 2\r\n2 1\r\n3 3",
		"array integer skew-symmetric\n3 3\n1 2\n3\n", "array real symmetric\n2 2\n1.0-100\n2\n3\n", "array real general\n2 1\n1\n",
	} {
		f.Add([]byte("%%MatrixMarket matrix " + seed))
	}
	path := filepath.Join(f.TempDir(), "a.mtx")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		m, err := ReadMatrixMarket(path)
		if err != nil {
			return
		}
		for _, e := range m.Entries {
			outside := func(size int) func(int32) bool { return func(i int32) bool { return i < 0 || int(i) >= size } }
			if len(e.Rows) != len(e.Values) || len(e.Columns) != len(e.Values) ||
				slices.ContainsFunc(e.Rows, outside(m.Rows)) || slices.ContainsFunc(e.Columns, outside(m.Cols)) ||
				slices.ContainsFunc(e.Values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
				t.Errorf("a %d by %d matrix has the entries %v", m.Rows, m.Cols, e)
			}
		}
	})
}
