// Package machine runs lowered functions on yaegi, and supplies all that the lowered subset leaves out: calls,
// defer and recover, goroutines, interfaces, maps, channels and slice arithmetic. It also keeps the process alive:
// what would end a compiled program ends only the cell.
//
// It knows nothing of go/types or of the user's source, apart from positions, which it passes through.
package machine

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ripple-hpc/ripple/session/forge"
)

// Config connects a Machine to its surroundings.
type Config struct {
	Stdout, Stderr io.Writer
	Stdin          io.Reader
	// Describe words a failure that no running cell is there to return.
	Describe func(*Failure) string
	// Deadlock is how long a cell may wait for what cannot come. Zero leaves it waiting for an interrupt.
	Deadlock time.Duration
}

// A Machine runs the cells of one session, one at a time, and the goroutines that they start.
type Machine struct {
	describe  func(*Failure) string
	deadlock  time.Duration
	streams   *streams
	overrides map[string]map[string]any

	threads    sync.Map // *forge.Goroutine to *Thread
	waits      waits
	running    atomic.Pointer[job]
	background *job // for callbacks that come between cells

	mapLocks   [64]sync.Mutex
	successors sync.Map // reflect.Type to reflect.Type
}

// New returns an idle Machine.
func New(c Config) (*Machine, error) {
	if err := forge.Verify(); err != nil {
		return nil, err
	}
	m := &Machine{
		describe: c.Describe, deadlock: c.Deadlock, streams: newStreams(c),
		overrides: map[string]map[string]any{}, background: newJob(),
	}
	m.background.finish()
	return m, nil
}

// patience is how long an interrupted cell may stay inside compiled code before Run returns without it. Such a
// goroutine runs no more of the cell: it stops as soon as the call returns.
const patience = 100 * time.Millisecond

// Run calls body, which may call lowered functions, as a cell. It returns nil if all went well.
func (m *Machine) Run(ctx context.Context, body func()) *Failure {
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	j := newJob()
	m.running.Store(j)
	defer m.running.Store(nil)
	th, ended := j.newThread(m), make(chan struct{})
	go func() {
		defer close(ended)
		th.serve(body)
	}()

	tick := time.NewTicker(patience / 4)
	defer tick.Stop()
	var stopped time.Time
	memory, deadlock := memoryWatch{}, deadlockWatch{waits: &m.waits, limit: m.deadlock}
	for cancelled := ctx.Done(); ; {
		select {
		case <-ended:
			f := j.finish()
			if f != nil && f.Cancelled && ctx.Err() != nil { // compiled code saw it first
				f.Kind, f.Value = Interrupted, ctx.Err()
			}
			return f
		case <-cancelled:
			j.fail(interruption(ctx))
			cancelled = nil
		case now := <-tick.C:
			switch {
			case !j.failed():
				if failure := cmp.Or(memory.check(), deadlock.check(patience/4)); failure != nil {
					j.fail(failure)
				}
			case stopped.IsZero() || th.patient():
				stopped = now
			case now.Sub(stopped) >= patience*3/4:
				return j.finish()
			}
		}
	}
}

func interruption(ctx context.Context) *Failure {
	return &Failure{Kind: Interrupted, Message: "interrupted", Value: ctx.Err()}
}

// Notice writes a line on the session's standard error.
func (m *Machine) Notice(text string) { io.WriteString(m.streams.stderr, text+"\n") }

// Close stops every goroutine that cells have started.
func (m *Machine) Close() {
	closed := &Failure{Kind: Interrupted, Message: "the session was closed", Value: context.Canceled}
	m.background.stop(closed)
	for _, th := range m.threads.Range {
		th.(*Thread).job.stop(closed)
	}
	m.streams.close()
}
