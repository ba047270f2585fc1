// Package shim calls the site's own MPI, through a little C that its mpicc builds on first use.
//
// It moves bytes, in messages of any length, and never spins on a core that another rank needs.
// What the bytes mean is left to the engine and to the cells' package mpi.
package shim

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/ripple-hpc/ripple/backends/hardware"
)

// A Channel keeps one user's messages apart from another's.
type Channel int

// The channels.
const (
	Halos Channel = iota
	Cells
)

// piece is the most that goes in one MPI message, whose length is a 32-bit int.
const piece = 1 << 30

// Place says where a rank stands.
type Place struct {
	Rank, Size           int
	LocalRank, LocalSize int // among the ranks on its node
	node                 int // the lowest rank on its node
}

// World is this process's part in an MPI job. It may be used from any goroutine.
type World struct {
	Place
	Nodes []int // for each rank, the lowest rank on its node
	// patience is how long a wait only yields. After that it sleeps, and answers some 70 µs later.
	patience time.Duration

	mu sync.Mutex
	// These are the addresses of the C functions.
	init, finalize, explain, broadcast, send, receive, probe, test, idle, wait, max, reaches uintptr
}

// Join loads the shim and starts MPI. Call it once, and Leave from the same thread.
func Join(library string) (*World, error) {
	// UCX would take over the signals by which Go turns a nil dereference into a panic.
	for name, value := range map[string]string{"UCX_ERROR_SIGNALS": "", "UCX_DEBUG_SIGNO": "0"} {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("MPI's library does not load: %w", err)
	}
	w := &World{patience: 20 * time.Millisecond}
	for name, address := range map[string]*uintptr{
		"init": &w.init, "finalize": &w.finalize, "explain": &w.explain, "broadcast": &w.broadcast, "send": &w.send,
		"receive": &w.receive, "probe": &w.probe, "test": &w.test, "idle": &w.idle, "wait": &w.wait, "max": &w.max,
		"reaches": &w.reaches,
	} {
		if *address, err = purego.Dlsym(handle, "rp_"+name); err != nil {
			return nil, err
		}
	}
	if err := w.call(w.init, uintptr(unsafe.Pointer(&w.Place))); err != nil {
		return nil, err
	}
	if w.LocalSize > hardware.System().Threads() {
		w.patience = 100 * time.Microsecond
	}
	w.Nodes = make([]int, w.Size)
	w.Nodes[w.Rank] = w.node
	return w, w.Max(w.Nodes)
}

// Leave ends MPI. It waits for the other ranks.
func (w *World) Leave() error { return w.call(w.finalize) }

// call takes pointers as integers. The directive moves what they point at to the heap, and keeps it alive meanwhile.
//
//go:uintptrescapes
func (w *World) call(function uintptr, args ...uintptr) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	code, _, _ := purego.SyscallN(function, args...)
	if int32(code) == 0 {
		return nil
	}
	text := make([]byte, 4097)
	purego.SyscallN(w.explain, uintptr(int32(code)), uintptr(unsafe.Pointer(&text[0])))
	return fmt.Errorf("MPI failed: %s", text[:bytes.IndexByte(text, 0)])
}

// Broadcast fills data from rank 0's. It is for the start of a job: it spins, and takes less than 2 GiB.
func (w *World) Broadcast(data []byte) error {
	return w.call(w.broadcast, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
}

// Max replaces each value by its maximum over all ranks.
func (w *World) Max(values []int) error {
	return w.call(w.max, uintptr(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values)), uintptr(w.patience))
}

// Reaches reports whether MPI says that it can send and receive a GPU's memory: "cuda" or "hip".
func (w *World) Reaches(memory string) bool {
	var reached struct{ cuda, hip int32 }
	err := w.call(w.reaches, uintptr(unsafe.Pointer(&reached)))
	return err == nil && (memory == "cuda" && reached.cuda != 0 || memory == "hip" && reached.hip != 0)
}

// A Transfer is some sends and receives that are under way. The zero value has none.
// It keeps their memory alive, so it must not be dropped before it is complete.
type Transfer struct {
	requests []uint64
	memory   [][]byte
	done     int
}

// Send adds a message to a transfer. Messages with the same channel, peer and tag arrive in order.
func (w *World) Send(t *Transfer, c Channel, peer, tag int, data []byte) error {
	return w.post(w.send, t, c, peer, tag, data)
}

// Receive adds to a transfer a message of exactly this length.
func (w *World) Receive(t *Transfer, c Channel, peer, tag int, data []byte) error {
	return w.post(w.receive, t, c, peer, tag, data)
}

func (w *World) post(function uintptr, t *Transfer, c Channel, peer, tag int, data []byte) error {
	t.memory = append(t.memory, data)
	for {
		n := min(len(data), piece)
		t.requests = append(t.requests, 0)
		err := w.call(function, uintptr(c), uintptr(peer), uintptr(tag), uintptr(unsafe.Pointer(unsafe.SliceData(data))),
			uintptr(n), uintptr(unsafe.Pointer(&t.requests[len(t.requests)-1])))
		if err != nil {
			t.requests = t.requests[:len(t.requests)-1]
			return err
		}
		if data = data[n:]; len(data) == 0 {
			return nil
		}
	}
}

// Test moves a transfer on, and reports whether it is complete.
func (w *World) Test(t *Transfer) (bool, error) {
	err := w.call(w.test, uintptr(unsafe.Pointer(unsafe.SliceData(t.requests))), uintptr(len(t.requests)), uintptr(unsafe.Pointer(&t.done)))
	return t.done == len(t.requests), err
}

// Wait completes a transfer, and leaves it empty.
func (w *World) Wait(t *Transfer) error {
	err := w.call(w.wait, uintptr(unsafe.Pointer(unsafe.SliceData(t.requests))), uintptr(len(t.requests)), uintptr(w.patience))
	if err == nil {
		clear(t.memory)
		*t = Transfer{requests: t.requests[:0], memory: t.memory[:0]}
	}
	return err
}

// Probe returns the sender and the length of a message that has come and is not yet received. The sender is -1 if none has.
func (w *World) Probe(c Channel, tag int) (peer, length int, err error) {
	var found [2]int
	err = w.call(w.probe, uintptr(c), uintptr(tag), uintptr(unsafe.Pointer(&found)))
	return found[0], found[1], err
}

// Idle gives the core away for a moment, in a wait that has lasted so long.
func (w *World) Idle(waited time.Duration) {
	purego.SyscallN(w.idle, uintptr(waited), uintptr(w.patience))
}
