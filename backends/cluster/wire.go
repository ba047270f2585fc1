package cluster

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
)

// wire is the session's end of the streams to one worker: requests, replies and cancellations.
type wire struct {
	replies timedReader
	control io.Writer
	encoder *gob.Encoder
	reader  *bufio.Reader
	decoder *gob.Decoder
	sent    uint64
	// broken makes sure that a worker which cannot be talked to is gone, and says how it went.
	broken func() error
}

type timedReader interface {
	io.Reader
	SetReadDeadline(time.Time) error
}

func newWire(requests io.Writer, replies timedReader, control io.Writer, broken func() error) *wire {
	reader := bufio.NewReaderSize(replies, 1<<16)
	return &wire{
		replies: replies, control: control, broken: broken,
		encoder: gob.NewEncoder(requests), reader: reader, decoder: gob.NewDecoder(reader),
	}
}

func (w *wire) Send(r *engine.Request) error {
	w.sent++
	if err := w.encoder.Encode(r); err != nil {
		return w.broken()
	}
	return nil
}

func (w *wire) Receive(ctx context.Context) (*engine.Reply, error) {
	// Only the wait for the first byte is cut short, so a reply is never half read.
	fired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = w.replies.SetReadDeadline(time.Unix(1, 0)) // it fails only once closed, which ends the wait too
		close(fired)
	})
	_, err := w.reader.Peek(1)
	if !stop() {
		<-fired
		_ = w.replies.SetReadDeadline(time.Time{}) // as above
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, ctx.Err()
	}
	reply := &engine.Reply{}
	if err != nil || w.decoder.Decode(reply) != nil {
		return nil, w.broken()
	}
	return reply, nil
}

func (w *wire) Cancel() {
	_ = binary.Write(w.control, binary.LittleEndian, w.sent) // if the worker is gone, Receive says so
}
