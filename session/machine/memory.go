package machine

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"

	"github.com/ripple-hpc/ripple/backends/hardware"
)

// Running out of memory ends a Go process, so large requests are checked first, and steady growth is watched.
const (
	largeRequest = 64 << 20  // smaller ones are left to the watch
	headroom     = 256 << 20 // what is kept free for the rest of the process
)

// addressable reports whether n elements can exist at all.
func addressable(n int, size uintptr) bool { return n >= 0 && (size == 0 || uintptr(n) <= 1<<48/size) }

// Fits returns an error if the machine has no room for so many more bytes.
func Fits(bytes int) error {
	if bytes < largeRequest || bytes <= available()-headroom {
		return nil
	}
	if bytes < capacity() {
		debug.FreeOSMemory()
	}
	if free := available() - headroom; bytes > free {
		return runtimeError(fmt.Sprintf("out of memory: this needs %.3g GB and %.3g GB is free; use a smaller size",
			float64(bytes)/1e9, float64(max(free, 0))/1e9))
	}
	return nil
}

func reserve(bytes int) {
	if err := Fits(bytes); err != nil {
		panic(err)
	}
}

// A memoryWatch notices a cell that fills memory bit by bit.
type memoryWatch struct{ heap int }

func (w *memoryWatch) check() *Failure {
	heap := held()
	grew := w.heap > 0 && heap > w.heap
	w.heap = heap
	if !grew || heap < headroom || Fits(headroom) == nil {
		return nil
	}
	return &Failure{Kind: Fatal, Message: fmt.Sprintf(
		"out of memory: Go values fill %.3g GB and the cell was still adding more; "+
			"keep less, or set large variables to nil",
		float64(heap)/1e9)}
}

// available counts what Go has been given and not yet touched as taken, which the system does not.
func available() int {
	return capacity() - held()
}

func capacity() int {
	used, free := hardware.System().Memory()
	return used + free
}

func held() int {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
