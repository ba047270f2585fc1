package generics

import "sync"

func SyncOnceValue[T any](f func() T) func() T {
	var value T
	once := sync.OnceFunc(func() { value = f() })
	return func() T { once(); return value }
}

func SyncOnceValues[A, B any](f func() (A, B)) func() (A, B) {
	var a A
	var b B
	once := sync.OnceFunc(func() { a, b = f() })
	return func() (A, B) { once(); return a, b }
}
