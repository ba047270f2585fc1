package zmtp

import (
	"bytes"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

// recording is a connection from a client that has already said everything.
type recording struct {
	net.Conn
	said *bytes.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.said.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) SetDeadline(time.Time) error  { return nil }
func (recording) Close() error                 { return nil }

func FuzzFrames(f *testing.F) {
	greeting := make([]byte, greetingSize)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	const ready = "\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"
	first := Message{[]byte("a"), nil, make([]byte, 300)}.encode()
	for _, seed := range []string{"", "\x04\x07\x04PING\x00\x01", "\x02\xff\xff\xff\xff\xff\xff\xff\xff", "\x01\x01a\x00\x05abc"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, junk []byte) {
		for i, stream := range [][]byte{slices.Concat(greeting, []byte(ready), first, junk), slices.Concat(greeting, junk)} {
			var got []Message
			p := &Peer{conn: recording{said: bytes.NewReader(stream)}}
			err := p.read(zmq4.Router, func() {}, func(m Message) { got = append(got, m) })
			if err == nil || i == 0 && (len(got) == 0 || !bytes.Equal(got[0].encode(), first)) {
				t.Errorf("it read %q, and ended with %v", got, err)
			}
		}
	})
}
