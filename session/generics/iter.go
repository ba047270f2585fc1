package generics

import "iter"

// IterPull runs seq on a goroutine that takes turns with the caller.
func IterPull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	var (
		value          V
		failure        any
		started, ended bool
	)
	resume, yielded := make(chan bool), make(chan bool)
	run := func() {
		defer close(yielded)
		defer func() { failure = recover() }()
		more := true
		seq(func(v V) bool {
			if more {
				value = v
				yielded <- true
				more = <-resume
			}
			return more
		})
	}
	step := func(more bool) (V, bool) {
		switch {
		case ended, !started && !more:
			ended = true
			return *new(V), false
		case started:
			resume <- more
		default:
			started = true
			go run()
		}
		if <-yielded {
			return value, true
		}
		if ended = true; failure != nil {
			panic(failure)
		}
		return *new(V), false
	}
	return func() (V, bool) { return step(true) }, func() { step(false) }
}

func IterPull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	type pair struct {
		key   K
		value V
	}
	pull, stop := IterPull(func(yield func(pair) bool) { seq(func(k K, v V) bool { return yield(pair{k, v}) }) })
	return func() (K, V, bool) {
		p, ok := pull()
		return p.key, p.value, ok
	}, stop
}
