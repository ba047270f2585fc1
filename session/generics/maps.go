package generics

import "iter"

func MapsAll[M ~map[K]V, K comparable, V any](m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, value := range m {
			if more := yield(key, value); !more {
				break
			}
		}
	}
}

func MapsKeys[M ~map[K]V, K comparable, V any](m M) iter.Seq[K] {
	return func(yield func(K) bool) { MapsAll(m)(func(key K, _ V) bool { return yield(key) }) }
}

func MapsValues[M ~map[K]V, K comparable, V any](m M) iter.Seq[V] {
	return func(yield func(V) bool) { MapsAll(m)(func(_ K, value V) bool { return yield(value) }) }
}

func MapsInsert[M ~map[K]V, K comparable, V any](m M, seq iter.Seq2[K, V]) {
	seq(func(key K, value V) bool { m[key] = value; return true })
}

func MapsCollect[K comparable, V any](seq iter.Seq2[K, V]) map[K]V {
	all := map[K]V{}
	MapsInsert(all, seq)
	return all
}

func MapsCopy[A ~map[K]V, B ~map[K]V, K comparable, V any](to A, from B) {
	MapsInsert(to, MapsAll(from))
}

func MapsClone[M ~map[K]V, K comparable, V any](m M) M {
	if m != nil {
		m = MapsCollect(MapsAll(m))
	}
	return m
}

func MapsDeleteFunc[M ~map[K]V, K comparable, V any](m M, unwanted func(K, V) bool) {
	for key, value := range m {
		if unwanted(key, value) {
			delete(m, key)
		}
	}
}

func MapsEqual[A, B ~map[K]V, K, V comparable](a A, b B) bool {
	return MapsEqualFunc(a, b, func(x, y V) bool { return x == y })
}

func MapsEqualFunc[A ~map[K]X, B ~map[K]Y, K comparable, X, Y any](a A, b B, equal func(X, Y) bool) bool {
	same := len(a) == len(b)
	for key, x := range a {
		y, found := b[key]
		if same = same && found && equal(x, y); !same {
			break
		}
	}
	return same
}
