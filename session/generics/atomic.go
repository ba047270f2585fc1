package generics

import (
	"sync/atomic"
	"unsafe"
)

// word returns the one field of p that takes up room.
func word[T any](p *atomic.Pointer[T]) *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(p)) }

func AtomicPointerLoad[T any](p *atomic.Pointer[T]) *T { return (*T)(atomic.LoadPointer(word(p))) }

func AtomicPointerStore[T any](p *atomic.Pointer[T], v *T) { AtomicPointerSwap(p, v) }

func AtomicPointerSwap[T any](p *atomic.Pointer[T], v *T) *T {
	return (*T)(atomic.SwapPointer(word(p), unsafe.Pointer(v)))
}

func AtomicPointerCompareAndSwap[T any](p *atomic.Pointer[T], expected, v *T) bool {
	return atomic.CompareAndSwapPointer(word(p), unsafe.Pointer(expected), unsafe.Pointer(v))
}
