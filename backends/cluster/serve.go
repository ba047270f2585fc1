package cluster

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/ripple-hpc/ripple/backends/cluster/shim"
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/solve"
)

// streams are a worker's end of a wire, and what answers there.
type streams struct {
	requests io.Reader
	replies  io.Writer
	control  io.Reader
	engine   *solve.Engine
	world    *shim.World // nil if it is the only rank
}

// A Guest shares a worker with its engine, and answers the requests that are addressed to it. It is called on the
// engine's thread, and may use the engine meanwhile. The world is nil if this is the only rank.
type Guest func(e *engine.Engine, world *shim.World, request []byte) (reply []byte, err error)

// Serve is a worker's main loop. It takes the arguments that Launch added to its command, or none after Start.
// It returns when the session goes away, even in the middle of a batch; the process should then exit.
// The guest may be nil.
func Serve(args []string, guest Guest) error {
	var current cancellation
	served, orphaned := make(chan error, 1), make(chan struct{})
	// The grace is long enough for a compiler to be killed, and for MPI to wind up if all ranks are idle.
	connect, grace := join, 500*time.Millisecond
	if len(args) == 0 {
		connect, grace = inherit, 100*time.Millisecond
	}
	go func() {
		// OpenMP's team and MPI belong to this thread.
		runtime.LockOSThread()
		s, err := connect(args)
		if err != nil {
			served <- err
			return
		}
		go func() {
			var serial uint64
			for binary.Read(s.control, binary.LittleEndian, &serial) == nil {
				current.cancelUpTo(serial)
			}
			current.cancelUpTo(^uint64(0))
			close(orphaned)
		}()
		s.answer(&current, guest, served)
	}()
	select {
	case err := <-served:
		return err
	case <-orphaned:
	}
	select {
	case <-served: //nolint:errcheck // there is no one left to tell
	case <-time.After(grace):
	}
	return nil
}

// inherit opens the pipes that Start gave this process.
func inherit([]string) (*streams, error) {
	var pipes [3]*os.File
	for i := range pipes {
		fd := 3 + i
		var stat syscall.Stat_t
		if err := syscall.Fstat(fd, &stat); err != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFIFO {
			return nil, errByHand
		}
		// A compiler must not keep the pipes open, or the worker's death would go unseen.
		syscall.CloseOnExec(fd)
		pipes[i] = os.NewFile(uintptr(fd), "session")
	}
	return &streams{requests: pipes[0], replies: pipes[1], control: pipes[2], engine: solve.New(nil)}, nil
}

// answer serves requests until they end, and then sends why. If a hand-written kernel keeps this thread, another goes on.
func (s *streams) answer(current *cancellation, guest Guest, served chan<- error) {
	e, decoder, encoder := s.engine, gob.NewDecoder(s.requests), gob.NewEncoder(s.replies)
	loop := func() error {
		for {
			var request engine.Request
			if err := decoder.Decode(&request); errors.Is(err, io.EOF) {
				return s.leave()
			} else if err != nil {
				return fmt.Errorf("reading a request: %w", err)
			}
			reply := e.Handle(current.next(), &request)
			reply.Loaded = e.Loaded()
			if request.Guest != nil && guest != nil {
				answer, err := guest(e.Engine, s.world, request.Guest)
				if err != nil {
					return err
				}
				reply.Guests = [][]byte{answer}
			}
			if err := sendReply(s.replies, encoder, reply); err != nil {
				return fmt.Errorf("sending a reply: %w", err)
			}
		}
	}
	e.TakeOver = func(reply *engine.Reply) {
		err := sendReply(s.replies, encoder, reply)
		if err == nil {
			err = loop()
		}
		served <- err
	}
	served <- loop()
}

func (s *streams) leave() error {
	if s.world == nil {
		return nil
	}
	return s.world.Leave()
}

// cancellation counts requests, since word to cancel one can come before it or after it is done.
type cancellation struct {
	mu                sync.Mutex
	serial, cancelled uint64
	cancel            context.CancelFunc
}

func (c *cancellation) next() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancel != nil {
		c.cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.serial, c.cancel = c.serial+1, cancel
	if c.serial <= c.cancelled {
		cancel()
	}
	return ctx
}

func (c *cancellation) cancelUpTo(serial uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancelled = serial
	if c.cancel != nil && c.serial <= serial {
		c.cancel()
	}
}
