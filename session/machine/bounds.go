package machine

import (
	"fmt"
	"strings"
)

// Bounds says which operands of an index or slice expression were unsigned before they were made ints.
type Bounds struct{ Unsigned [3]bool }

func (b Bounds) spell(k, i int) string {
	if b.Unsigned[k] {
		return fmt.Sprint(uint(i))
	}
	return fmt.Sprint(i)
}

// FailIndex reports an index out of range.
func (b Bounds) FailIndex(i, length int) {
	if i < 0 && !b.Unsigned[0] {
		failf("index out of range [%d]", i)
	}
	failf("index out of range [%s] with length %d", b.spell(0, i), length)
}

// CutString is s[low:high].
func (b Bounds) CutString(s string, low, high int) string {
	b.Check("length", len(s), low, high)
	return s[low:high]
}

// Check holds the last index to the size, and each of the others to the next.
func (b Bounds) Check(measure string, size int, indices ...int) {
	for k, limit := len(indices)-1, size; k >= 0; k, limit = k-1, indices[k] {
		if uint(indices[k]) <= uint(limit) {
			continue
		}
		shown, suffix := make([]string, len(indices)), ""
		switch shown[k] = b.spell(k, indices[k]); {
		case indices[k] < 0 && !b.Unsigned[k]:
		case k == len(indices)-1:
			suffix = fmt.Sprintf(" with %s %d", measure, size)
		default:
			shown[k+1] = fmt.Sprint(limit)
		}
		failf("slice bounds out of range [%s]%s", strings.Join(shown, ":"), suffix)
	}
}
