package zmtp

import (
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// maxBacklog bounds the bytes kept for a publisher's first subscriber.
const maxBacklog = 32 << 20

// A Socket accepts clients on one address. It takes the role of the first Serve method called on it.
type Socket struct {
	listener net.Listener
	log      *slog.Logger

	mu         sync.Mutex
	peers      []*Peer // oldest first
	closed     bool
	subscribed bool     // some client has subscribed
	backlog    [][]byte // what was published before then
	backlogged int
}

// New returns a Socket that takes over listener.
func New(listener net.Listener, log *slog.Logger) *Socket {
	return &Socket{listener: listener, log: log}
}

// ServeRouter calls handle for each message, on its sender's own goroutine, until Close.
func (s *Socket) ServeRouter(handle func(*Peer, Message)) {
	s.accept(func(p *Peer) error {
		return p.read(zmq4.Router, func() { p.release() }, func(m Message) { handle(p, m) })
	})
}

// ServeEcho sends each message back, until Close.
func (s *Socket) ServeEcho() {
	s.accept(func(p *Peer) error {
		return p.read(zmq4.Rep, func() { p.release() }, p.Send)
	})
}

// ServePublisher greets each subscription with welcome(topic), until Close.
//
// A client's request can overtake its subscription. So that it loses nothing, a subscriber gets all
// that was published since it connected, and the first one all since the start. Subscribers filter
// by topic on their own side.
func (s *Socket) ServePublisher(welcome func(topic []byte) Message) {
	s.accept(func(p *Peer) error {
		return p.read(zmq4.XPub, func() {}, func(m Message) {
			if len(m) == 1 && len(m[0]) > 0 && m[0][0] == 1 {
				s.subscribe(p, welcome(m[0][1:]))
			}
		})
	})
}

func (s *Socket) subscribe(p *Peer, welcome Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.subscribed {
		p.mu.Lock()
		p.queue, p.queued = s.backlog, s.backlogged
		p.mu.Unlock()
		s.subscribed, s.backlog = true, nil
	}
	p.release(welcome.encode())
}

// Publish queues m for every client. It never blocks.
func (s *Socket) Publish(m Message) {
	wire := m.encode()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.subscribed && s.backlogged < maxBacklog {
		s.backlog = append(s.backlog, wire)
		s.backlogged += len(wire)
	}
	for _, p := range s.peers {
		p.enqueue(wire)
	}
}

// Find returns the newest connection with the given identity, or nil.
func (s *Socket) Find(identity string) *Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Backward(s.peers) {
		if identity != "" && p.Identity() == identity {
			return p
		}
	}
	return nil
}

func (s *Socket) accept(serve func(*Peer) error) {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn("cannot accept a client", "error", err)
			time.Sleep(100 * time.Millisecond) // out of descriptors: some may come free
			continue
		}
		p := &Peer{conn: conn}
		s.mu.Lock()
		s.peers = append(s.peers, p)
		if s.closed {
			p.close()
		}
		s.mu.Unlock()
		go func() {
			s.log.Debug("client left", "socket", s.listener.Addr(), "cause", serve(p))
			p.close()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.peers = slices.DeleteFunc(s.peers, func(other *Peer) bool { return other == p })
		}()
	}
}

// Close gives queued messages until the deadline to leave, and then disconnects every client.
func (s *Socket) Close(deadline time.Time) {
	_ = s.listener.Close()
	s.mu.Lock()
	s.closed = true
	peers := slices.Clone(s.peers)
	s.mu.Unlock()
	for _, p := range peers {
		for p.busy() && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
		p.close()
	}
}
