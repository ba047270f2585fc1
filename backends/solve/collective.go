package solve

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// reportEvery is how long a solve works before it stops to report, and so to hear of an interrupt.
const reportEvery = 50 * time.Millisecond

// pause is when and how a solve stops to report.
type pause struct {
	yield  func(*engine.Reply) bool // nil if it never does
	since  time.Time
	due    bool // on all ranks alike
	stop   bool // the session wants no more
	waited time.Duration
}

func newPause(reports bool, yield func(*engine.Reply) bool) pause {
	if !reports {
		yield = nil
	}
	return pause{yield: yield, since: time.Now()}
}

// gather returns every rank's values, in rank order.
func (e *Engine) gather(values ...float64) []float64 {
	comm := e.Comm()
	if comm.Size() == 1 {
		return values
	}
	bits := slices.Repeat([]int{math.MinInt}, comm.Size()*len(values))
	for i, x := range values {
		bits[comm.Rank()*len(values)+i] = int(math.Float64bits(x))
	}
	start := time.Now()
	must(comm.Max(bits))
	e.pause.waited += time.Since(start)
	all := make([]float64, len(bits))
	for i, b := range bits {
		all[i] = math.Float64frombits(uint64(b))
	}
	return all
}

// fold combines each value over the ranks, in their order, so that all get the
// same bits and take the same branches. Whether it is time to report travels along.
func (e *Engine) fold(op ir.Op, values ...float64) []float64 {
	n := len(values)
	all := e.gather(append(values, ir.Truth(e.pause.yield != nil && time.Since(e.pause.since) > reportEvery))...)
	for i, x := range all {
		if i%(n+1) == n {
			e.pause.due = e.pause.due || x != 0
		} else if i > n {
			all[i%(n+1)] = op.Combine(all[i%(n+1)], x)
		}
	}
	return all[:n]
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// send begins to move a list to each rank, and another from each, whose length the caller knows. Its result waits for them.
func send[T any](e *Engine, out, in [][]T) (wait func()) {
	comm := e.Comm()
	var sends, receives []engine.Message
	for peer := range out {
		if peer == comm.Rank() {
			copy(in[peer], out[peer])
			continue
		}
		if len(out[peer]) > 0 {
			sends = append(sends, engine.Message{Peer: peer, Data: bytesOf(out[peer])})
		}
		if len(in[peer]) > 0 {
			receives = append(receives, engine.Message{Peer: peer, Data: bytesOf(in[peer])})
		}
	}
	must(comm.Start(sends, receives))
	return func() {
		start := time.Now()
		must(comm.Wait())
		e.pause.waited += time.Since(start)
	}
}

// trade gives each rank its list, and returns the list that each had for this one.
func trade[T any](e *Engine, out [][]T) [][]T {
	lengths, theirs, in := make([][]int, len(out)), make([][]int, len(out)), make([][]T, len(out))
	for peer := range out {
		lengths[peer], theirs[peer] = []int{len(out[peer])}, []int{0}
	}
	send(e, lengths, theirs)()
	for peer := range in {
		if peer != e.Comm().Rank() {
			in[peer] = make([]T, theirs[peer][0])
		}
	}
	send(e, out, in)()
	in[e.Comm().Rank()] = out[e.Comm().Rank()]
	return in
}

// share gives all ranks one list, and returns theirs one after another.
func share[T any](e *Engine, own []T) []T {
	return slices.Concat(trade(e, slices.Repeat([][]T{own}, e.Comm().Size()))...)
}
