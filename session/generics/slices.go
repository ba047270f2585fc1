package generics

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

func SlicesAll[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < len(s) && yield(i, s[i]); i++ {
			continue
		}
	}
}

func SlicesBackward[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := len(s) - 1; i >= 0 && yield(i, s[i]); i-- {
			continue
		}
	}
}

func SlicesValues[S ~[]E, E any](s S) iter.Seq[E] {
	return func(yield func(E) bool) {
		for i := 0; i < len(s) && yield(s[i]); i++ {
			continue
		}
	}
}

func SlicesChunk[S ~[]E, E any](s S, n int) iter.Seq[S] {
	if n < 1 {
		panic("cannot be less than 1")
	}
	return func(yield func(S) bool) {
		for rest := s; len(rest) > 0; {
			k := min(n, len(rest))
			if !yield(rest[:k:k]) {
				return
			}
			rest = rest[k:]
		}
	}
}

func SlicesAppendSeq[S ~[]E, E any](s S, seq iter.Seq[E]) S {
	seq(func(e E) bool { s = append(s, e); return true })
	return s
}

func SlicesCollect[E any](seq iter.Seq[E]) []E { return SlicesAppendSeq([]E(nil), seq) }

func SlicesEqual[S ~[]E, E comparable](a, b S) bool {
	return SlicesEqualFunc(a, b, func(x, y E) bool { return x == y })
}

func SlicesEqualFunc[A ~[]X, B ~[]Y, X, Y any](a A, b B, equal func(X, Y) bool) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = equal(a[i], b[i])
	}
	return same
}

func SlicesCompare[S ~[]E, E cmp.Ordered](a, b S) int { return SlicesCompareFunc(a, b, cmp.Compare[E]) }

func SlicesCompareFunc[A ~[]X, B ~[]Y, X, Y any](a A, b B, compare func(X, Y) int) int {
	for i := range min(len(a), len(b)) {
		if order := compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func SlicesIndex[S ~[]E, E comparable](s S, v E) int {
	return SlicesIndexFunc(s, func(e E) bool { return e == v })
}

func SlicesIndexFunc[S ~[]E, E any](s S, wanted func(E) bool) int {
	i := 0
	for i < len(s) && !wanted(s[i]) {
		i++
	}
	if i == len(s) {
		return -1
	}
	return i
}

func SlicesContains[S ~[]E, E comparable](s S, v E) bool { return SlicesIndex(s, v) != -1 }

func SlicesContainsFunc[S ~[]E, E any](s S, wanted func(E) bool) bool {
	return SlicesIndexFunc(s, wanted) != -1
}

func SlicesInsert[S ~[]E, E any](s S, i int, v ...E) S {
	_ = s[i:]
	return SlicesReplace(s, i, i, v...)
}

func SlicesDelete[S ~[]E, E any](s S, i, j int) S {
	_ = s[i:j:len(s)]
	return SlicesReplace(s, i, j)
}

func SlicesReplace[S ~[]E, E any](s S, i, j int, v ...E) S {
	_ = s[i:j]
	tail := s[j:]
	n := i + len(v) + len(tail)
	v = SlicesClone(v) // it may be a part of s
	result := SlicesGrow(s[:i], n-i)[:n]
	copy(result[i+len(v):], tail)
	copy(result[i:], v)
	if n < len(s) {
		clear(s[n:])
	}
	return result
}

// keep moves the elements that are wanted to the front, and zeroes the rest.
func keep[S ~[]E, E any](s S, wanted func(i int) bool) S {
	n := 0
	for i := range s {
		if wanted(i) {
			s[n], n = s[i], n+1
		}
	}
	clear(s[n:])
	return s[:n]
}

func SlicesDeleteFunc[S ~[]E, E any](s S, unwanted func(E) bool) S {
	return keep(s, func(i int) bool { return !unwanted(s[i]) })
}

func SlicesCompact[S ~[]E, E comparable](s S) S {
	return SlicesCompactFunc(s, func(a, b E) bool { return a == b })
}

func SlicesCompactFunc[S ~[]E, E any](s S, equal func(E, E) bool) S {
	return keep(s, func(i int) bool { return i == 0 || !equal(s[i], s[i-1]) })
}

func SlicesClone[S ~[]E, E any](s S) S {
	if s != nil {
		s = append(S{}, s...)
	}
	return s
}

func SlicesGrow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	if missing := len(s) + n - cap(s); missing > 0 {
		return append(s[:cap(s)], make(S, missing)...)[:len(s)]
	}
	return s
}

func SlicesClip[S ~[]E, E any](s S) S {
	n := len(s)
	return s[:n:n]
}

func SlicesReverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		j := len(s) - 1 - i
		s[i], s[j] = s[j], s[i]
	}
}

func SlicesConcat[S ~[]E, E any](parts ...S) S {
	n := 0
	for _, part := range parts {
		n += len(part)
	}
	whole := SlicesGrow(S(nil), n)
	for _, part := range parts {
		whole = append(whole, part...)
	}
	return whole
}

func SlicesRepeat[S ~[]E, E any](s S, count int) S {
	if count < 0 {
		panic("cannot be negative")
	}
	if count > 0 && len(s)*count/count != len(s) {
		panic("the result of (len(x) * count) overflows")
	}
	whole := make(S, len(s)*count)
	for filled := copy(whole, s); filled < len(whole); filled *= 2 {
		copy(whole[filled:], whole[:filled])
	}
	return whole
}

func SlicesSort[S ~[]E, E cmp.Ordered](s S) {
	switch common := any([]E(s)).(type) { // these are sorted at compiled speed
	case []float64:
		sort.Float64s(common)
	case []int:
		sort.Ints(common)
	case []string:
		sort.Strings(common)
	default:
		sort.Slice(s, func(i, j int) bool { return cmp.Less(s[i], s[j]) })
	}
}

// SlicesSortFunc leaves equal elements in the same order as the original does, since package sort has the same algorithm.
func SlicesSortFunc[S ~[]E, E any](s S, compare func(a, b E) int) { sort.Slice(s, byIndex(s, compare)) }

func SlicesSortStableFunc[S ~[]E, E any](s S, compare func(a, b E) int) {
	sort.SliceStable(s, byIndex(s, compare))
}

func SlicesIsSortedFunc[S ~[]E, E any](s S, compare func(a, b E) int) bool {
	return sort.SliceIsSorted(s, byIndex(s, compare))
}

func byIndex[E any](s []E, compare func(a, b E) int) func(i, j int) bool {
	return func(i, j int) bool { return compare(s[i], s[j]) < 0 }
}

func SlicesIsSorted[S ~[]E, E cmp.Ordered](s S) bool { return SlicesIsSortedFunc(s, cmp.Compare[E]) }

func SlicesSorted[E cmp.Ordered](seq iter.Seq[E]) []E {
	all := slices.Collect(seq)
	SlicesSort(all)
	return all
}

func SlicesSortedFunc[E any](seq iter.Seq[E], compare func(E, E) int) []E {
	all := slices.Collect(seq)
	SlicesSortFunc(all, compare)
	return all
}

func SlicesSortedStableFunc[E any](seq iter.Seq[E], compare func(E, E) int) []E {
	all := slices.Collect(seq)
	SlicesSortStableFunc(all, compare)
	return all
}

func SlicesBinarySearch[S ~[]E, E cmp.Ordered](s S, target E) (int, bool) {
	return SlicesBinarySearchFunc(s, target, cmp.Compare[E])
}

func SlicesBinarySearchFunc[S ~[]E, E, T any](s S, target T, compare func(E, T) int) (int, bool) {
	i := sort.Search(len(s), func(i int) bool { return compare(s[i], target) >= 0 })
	return i, i < len(s) && compare(s[i], target) == 0
}

func fold[E any](name string, s []E, pick func(best, next E) E) E {
	if len(s) == 0 {
		panic("slices." + name + ": empty list")
	}
	best := s[0]
	for _, next := range s[1:] {
		best = pick(best, next)
	}
	return best
}

func SlicesMin[S ~[]E, E cmp.Ordered](s S) E {
	return fold("Min", s, func(a, b E) E { return min(a, b) })
}

func SlicesMax[S ~[]E, E cmp.Ordered](s S) E {
	return fold("Max", s, func(a, b E) E { return max(a, b) })
}

func SlicesMinFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return fold("MinFunc", s, prefer(func(next, best E) bool { return compare(next, best) < 0 }))
}

func SlicesMaxFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return fold("MaxFunc", s, prefer(func(next, best E) bool { return compare(next, best) > 0 }))
}

func prefer[E any](better func(next, best E) bool) func(best, next E) E {
	return func(best, next E) E {
		if better(next, best) {
			return next
		}
		return best
	}
}
