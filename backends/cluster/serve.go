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

	"github.com/ripple-hpc/ripple/backends/engine"
)

// Serve is a worker's main loop, on the pipes that Start gave it. It returns
// when the session goes away, even in the middle of a batch; the process should then exit.
func Serve() error {
	var pipes [3]*os.File
	for i := range pipes {
		fd := 3 + i
		var stat syscall.Stat_t
		if err := syscall.Fstat(fd, &stat); err != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFIFO {
			return errors.New("a worker is started by a session, not by hand")
		}
		// A compiler must not keep the pipes open, or the worker's death would go unseen.
		syscall.CloseOnExec(fd)
		pipes[i] = os.NewFile(uintptr(fd), "session")
	}
	var current cancellation
	served, orphaned := make(chan error, 1), make(chan struct{})
	go func() { served <- answer(pipes[0], pipes[1], &current) }()
	go func() {
		var serial uint64
		for binary.Read(pipes[2], binary.LittleEndian, &serial) == nil {
			current.cancelUpTo(serial)
		}
		current.cancelUpTo(^uint64(0))
		close(orphaned)
	}()
	select {
	case err := <-served:
		return err
	case <-orphaned:
	}
	// That is long enough for a compiler to be killed.
	select {
	case <-served:
	case <-time.After(100 * time.Millisecond):
	}
	return nil
}

func answer(requests io.Reader, replies io.Writer, current *cancellation) error {
	// OpenMP's team belongs to this thread.
	runtime.LockOSThread()
	e := engine.New(nil)
	decoder, encoder := gob.NewDecoder(requests), gob.NewEncoder(replies)
	for {
		var request engine.Request
		if err := decoder.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		if err := encoder.Encode(e.Handle(current.next(), &request)); err != nil {
			return fmt.Errorf("sending a reply: %w", err)
		}
	}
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
