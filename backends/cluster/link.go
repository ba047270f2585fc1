// Package cluster connects a session to its engine, in a worker process or in this one.
//
// A worker keeps a crash in native code away from the session. It ends when
// its connection closes, so it never outlives the process that started it.
package cluster

import (
	"context"
	"runtime"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/solve"
)

// Link carries one request at a time: each Send is followed by a Receive that succeeds.
type Link interface {
	Send(*engine.Request) error
	// Receive waits for the reply. If ctx ends first it returns ctx's error, and may be called again.
	Receive(ctx context.Context) (*engine.Reply, error)
	// Cancel asks the engine to give up the request in hand, if it can.
	Cancel()
	// Err says why the engine is gone, or is nil.
	Err() error
	Close() error
}

type local struct {
	requests chan call
	replies  chan *engine.Reply
	cancel   context.CancelFunc
}

type call struct {
	ctx     context.Context
	request *engine.Request
}

// Local returns a link to an engine in this process. With no comm it is the only rank.
func Local(comm engine.Comm) Link {
	l := &local{requests: make(chan call, 1), replies: make(chan *engine.Reply, 1), cancel: func() {}}
	go func() {
		// OpenMP's team belongs to this thread, and ends with it.
		runtime.LockOSThread()
		e := solve.New(comm)
		defer e.Close()
		for c := range l.requests {
			l.replies <- e.Handle(c.ctx, c.request)
		}
	}()
	return l
}

func (l *local) Send(r *engine.Request) error {
	l.cancel()
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	l.requests <- call{ctx, r}
	return nil
}

func (l *local) Receive(ctx context.Context) (*engine.Reply, error) {
	select {
	case reply := <-l.replies:
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *local) Cancel() { l.cancel() }

func (l *local) Err() error { return nil }

func (l *local) Close() error {
	l.cancel()
	close(l.requests)
	return nil
}
