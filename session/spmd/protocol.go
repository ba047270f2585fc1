// Package spmd runs a cell on every rank. Each worker has an interpreter of its own for that, beside its engine.
//
// The session steers with orders that every rank answers within moments, whatever its cell is doing, so it never
// waits on a rank that waits on another. A cell goes through four phases: it starts; it is polled until it is over on
// all ranks, and stopped if any fails; the ranks take in the letters still on their way; and they keep or discard
// those letters and the blocks that they set.
package spmd

import (
	"bytes"
	"encoding/gob"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/mpi/post"
	"github.com/ripple-hpc/ripple/session/native"
)

// An order goes to all ranks. With no phase set it is a poll.
type order struct {
	Start  *cell
	Stop   bool
	Settle []int // how many letters were sent to each rank
	Finish *verdict
	Linger time.Duration // how long a rank may take, if it has no news
}

type cell struct {
	Source        interpreter.Source
	Dir, WorkDir  string
	Deadlock      time.Duration
	Native        native.Config
	Shared        []shared
	Loans         []engine.Loan
	LoanVariables []string // the name under which the session holds each
}

// shared is a constant or a variable of the session that the cell mentions.
type shared struct {
	Name        string
	Declaration string
	Value       []byte
	Loan        int // counted from 1, if it is a field
}

type verdict struct {
	Keep    bool
	Written []int // the loans that some rank has set
}

// A status is one rank's answer.
type status struct {
	Output  []chunk
	Traffic post.Traffic
	Stuck   bool // nothing but a letter can wake any of its goroutines

	Done    bool
	Result  string
	Failure *interpreter.Error
	Written []int

	Settled    bool
	Unclaimed  int
	Collective string // one that another rank called, and this one did not
}

type chunk struct {
	Stderr bool
	Text   []byte
}

func encode(v any) []byte {
	var out bytes.Buffer
	if err := gob.NewEncoder(&out).Encode(v); err != nil {
		panic(err) // these types always can be
	}
	return out.Bytes()
}

func decode(data []byte, v any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(v) }
