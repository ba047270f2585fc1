// Package zmtp is the listening side of the ZeroMQ sockets that a kernel needs.
//
// zmq4 does the handshake and parses messages. Its sockets are not used, because they serve all
// their clients from one goroutine and one unbounded queue. Here each connection has its own
// reader, writer and bounded queue, so a client that is silent or stalled holds up only itself.
package zmtp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const (
	handshakeTimeout = 30 * time.Second
	maxQueued        = 256 << 20 // bytes waiting for one client, past which it is disconnected
	maxMessage       = 256 << 20 // bytes in a message from a client
	maxFrames        = 1 << 12   // frames in a message from a client

	// Sizes and flags from ZMTP 3.0, https://rfc.zeromq.org/spec/23/.
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
)

// A Message is a list of frames.
type Message [][]byte

func (m Message) encode() []byte {
	size := 0
	for _, frame := range m {
		size += 9 + len(frame)
	}
	wire := make([]byte, 0, size)
	for i, frame := range m {
		var flags byte
		if i < len(m)-1 {
			flags = flagMore
		}
		if len(frame) > 255 {
			wire = binary.BigEndian.AppendUint64(append(wire, flags|flagLong), uint64(len(frame)))
		} else {
			wire = append(wire, flags, byte(len(frame)))
		}
		wire = append(wire, frame...)
	}
	return wire
}

// A Peer is one client's connection to a Socket.
type Peer struct {
	conn net.Conn

	mu       sync.Mutex
	identity string
	queue    net.Buffers
	queued   int  // bytes in queue and being written
	open     bool // until it is set, messages wait in the queue
	writing  bool
	closed   bool
}

// Identity returns the routing identity that the client announced, which may be empty.
func (p *Peer) Identity() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.identity
}

// Closed reports whether the connection has ended.
func (p *Peer) Closed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// Send queues m for the client. It never blocks.
func (p *Peer) Send(m Message) { p.enqueue(m.encode()) }

func (p *Peer) enqueue(wire []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	if p.queued > maxQueued {
		p.closeLocked()
		return
	}
	p.queue = append(p.queue, wire)
	p.queued += len(wire)
	p.startWriter()
}

// release lets the queue flow, with first ahead of what waits in it.
func (p *Peer) release(first ...[]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = slices.Insert(p.queue, 0, first...)
	for _, wire := range first {
		p.queued += len(wire)
	}
	p.open = true
	p.startWriter()
}

func (p *Peer) startWriter() {
	if p.open && !p.writing && len(p.queue) > 0 {
		p.writing = true
		go p.write()
	}
}

func (p *Peer) write() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) > 0 && !p.closed {
		batch := p.queue
		p.queue = nil
		p.mu.Unlock()
		n, err := batch.WriteTo(p.conn)
		p.mu.Lock()
		p.queued -= int(n)
		if err != nil {
			p.closeLocked()
		}
	}
	p.writing = false
}

func (p *Peer) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.writing
}

func (p *Peer) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeLocked()
}

func (p *Peer) closeLocked() {
	p.closed, p.queue = true, nil
	_ = p.conn.Close()
}

// read shakes hands, calls ready, and hands over each message until the connection ends.
func (p *Peer) read(kind zmq4.SocketType, ready func(), handle func(Message)) (err error) {
	defer func() {
		// zmq4 indexes past the end of a truncated handshake.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed ZMTP: %v", cause)
		}
	}()
	wire := &guardedConn{Conn: p.conn, in: bufio.NewReader(p.conn), left: greetingSize}
	_ = p.conn.SetDeadline(time.Now().Add(handshakeTimeout))
	conn, err := zmq4.Open(wire, null.Security(), kind, nil, true, nil)
	if err != nil {
		return err
	}
	_ = p.conn.SetDeadline(time.Time{})
	wire.divert = true
	p.mu.Lock()
	p.identity = conn.Peer.Meta["Identity"]
	p.mu.Unlock()
	ready()
	for {
		msg, err := conn.RecvMsg()
		if err != nil {
			return err
		}
		if len(wire.diverted) > 0 {
			p.enqueue(wire.diverted)
			wire.diverted = nil
		}
		if msg.Type == zmq4.UsrMsg {
			handle(msg.Frames)
		}
	}
}

// A guardedConn stands between zmq4 and the network. It refuses oversized messages, for which zmq4
// would allocate whatever the header claims, and it collects zmq4's answers to pings, which must
// not be written into the middle of another message.
type guardedConn struct {
	net.Conn
	in       *bufio.Reader
	left     uint64 // bytes before the next frame header
	size     uint64 // of the message so far
	frames   int
	divert   bool
	diverted []byte
}

func (c *guardedConn) Write(p []byte) (int, error) {
	if !c.divert {
		return c.Conn.Write(p)
	}
	c.diverted = append(c.diverted, p...)
	return len(p), nil
}

func (c *guardedConn) Read(p []byte) (int, error) {
	if c.left == 0 {
		if err := c.admitFrame(); err != nil {
			return 0, err
		}
	}
	n, err := c.in.Read(p[:min(uint64(len(p)), c.left)])
	c.left -= uint64(n)
	return n, err
}

func (c *guardedConn) admitFrame() error {
	header, err := c.in.Peek(2)
	if err != nil {
		return err
	}
	size := uint64(header[1])
	if header[0]&flagLong != 0 {
		if header, err = c.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > maxMessage-c.size || c.frames == maxFrames {
		return errors.New("message too large")
	}
	c.left = uint64(len(header)) + size
	c.size += size
	c.frames++
	if header[0]&flagMore == 0 {
		c.size, c.frames = 0, 0
	}
	return nil
}
