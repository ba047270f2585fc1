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
	var message answer
	if err != nil || w.decoder.Decode(&message) != nil {
		return nil, w.broken()
	}
	bulk := message.Reply.Bulk()
	for _, part := range message.Apart {
		*bulk[part.Index] = engine.NewValues(part.Count)
		if _, err := io.ReadFull(w.reader, bulk[part.Index].Bytes()); err != nil {
			return nil, w.broken()
		}
	}
	return &message.Reply, nil
}

// An answer is a reply less its long lists of numbers, whose bytes follow. Gob would copy them three more times.
type answer struct {
	Reply engine.Reply
	Apart []apart
}

// apart is a list's place in the reply's Bulk, and its length.
type apart struct{ Index, Count int }

// sendReply empties the reply's long lists.
func sendReply(stream io.Writer, encoder *gob.Encoder, reply *engine.Reply) error {
	const long = 1 << 12
	message := answer{Reply: *reply}
	var lists []engine.Floats
	for i, list := range message.Reply.Bulk() {
		if len(*list) >= long {
			message.Apart, lists, *list = append(message.Apart, apart{i, len(*list)}), append(lists, *list), nil
		}
	}
	if err := encoder.Encode(&message); err != nil {
		return err
	}
	for _, list := range lists {
		if _, err := stream.Write(list.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (w *wire) Cancel() {
	_ = binary.Write(w.control, binary.LittleEndian, w.sent) // if the worker is gone, Receive says so
}
