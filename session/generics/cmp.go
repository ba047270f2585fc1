package generics

import "cmp"

func CmpLess[T cmp.Ordered](x, y T) bool { return x < y || isNaN(x) && !isNaN(y) }

func isNaN[T comparable](x T) bool { return x != x } //nolint:gocritic // only a NaN differs from itself

func CmpCompare[T cmp.Ordered](x, y T) int {
	switch {
	case x == y:
		return 0
	case CmpLess(x, y):
		return -1
	case CmpLess(y, x):
		return 1
	}
	return 0
}

func CmpOr[T comparable](values ...T) (first T) {
	for i := range values {
		if values[i] != first {
			return values[i]
		}
	}
	return first
}
