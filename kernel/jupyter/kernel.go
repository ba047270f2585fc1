// Package jupyter serves a session over Jupyter's messaging protocol.
//
// Shell requests run one at a time, in order. Control requests, input replies and heartbeats are
// answered on their clients' own goroutines, so they work while a cell runs. Package zmtp has the
// sockets, and package session gives cells their meaning.
package jupyter

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/kernel/jupyter/zmtp"
	"github.com/ripple-hpc/ripple/session"
)

const (
	// maxWaiting bounds the queue of shell requests. Past it, clients' sockets fill and they wait.
	maxWaiting = 1 << 14
	// shutdownGrace is how long a shutdown waits for the running cell, and then for slow clients.
	shutdownGrace = time.Second
)

// Config describes a kernel.
type Config struct {
	Connection Connection
	// Version is Ripple's version.
	Version string
	// Interrupts delivers the signals that interrupt the running cell.
	Interrupts <-chan os.Signal
	// Log receives the reasons for dropped messages.
	Log *slog.Logger
}

// object is the content of an outgoing message.
type object map[string]any

// A Kernel is the server that Jupyter talks to.
type Kernel struct {
	config  Config
	session *session.Session
	codec   *codec
	stop    context.CancelFunc

	shell, control, stdin, iopub, heartbeat *zmtp.Socket

	waiting chan *request // shell requests
	inputs  chan *request // input replies
	output  *output

	// These belong to the goroutine that serves the shell.
	count    int // the execution counter
	history  history
	toAbort  int // how many waiting requests were sent before a cell failed
	aborting bool

	mu        sync.Mutex
	interrupt context.CancelFunc // of the latest cell
}

// Listen opens a kernel's sockets. Call it before any other work: a client that finds them closed
// does not try again for 100 to 200 ms.
func Listen(config Config) (*Kernel, error) {
	c := config.Connection
	codec, err := newCodec(c.Scheme, *c.Key)
	if err != nil {
		return nil, err
	}
	k := &Kernel{config: config, codec: codec, interrupt: func() {}, inputs: make(chan *request, 16)}
	k.output = &output{publish: k.publish, updates: map[string]*item{}}
	ports := []int{c.Shell, c.Control, c.Stdin, c.IOPub, c.Heartbeat}
	for i, socket := range k.sockets() {
		listener, err := c.listen(ports[i])
		if err != nil {
			k.Close()
			return nil, fmt.Errorf("cannot listen for Jupyter: %w", err)
		}
		*socket = zmtp.New(listener, config.Log)
	}
	return k, nil
}

// Serve answers clients from s, until one shuts the kernel down or ctx ends.
func (k *Kernel) Serve(ctx context.Context, s *session.Session) {
	ctx, k.stop = context.WithCancel(ctx)
	defer k.stop()
	k.session, k.waiting = s, make(chan *request, maxWaiting)
	k.status(nil, "starting")
	k.acceptClients(ctx)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		k.serveShell(ctx)
	}()
	for ctx.Err() == nil {
		select {
		case <-k.config.Interrupts:
			k.interruptCell()
		case <-ctx.Done():
		}
	}
	select {
	case <-finished:
	case <-time.After(shutdownGrace):
	}
}

func (k *Kernel) sockets() []**zmtp.Socket {
	return []**zmtp.Socket{&k.shell, &k.control, &k.stdin, &k.iopub, &k.heartbeat}
}

// Close sends what is queued, and closes the sockets.
func (k *Kernel) Close() {
	deadline := time.Now().Add(shutdownGrace)
	for _, socket := range k.sockets() {
		if *socket != nil {
			(*socket).Close(deadline)
		}
	}
}

func (k *Kernel) acceptClients(ctx context.Context) {
	go k.heartbeat.ServeEcho()
	go k.iopub.ServePublisher(func(topic []byte) zmtp.Message {
		m, _ := k.codec.encode(zmtp.Message{topic}, nil, "iopub_welcome", object{"subscription": string(topic)})
		return m
	})
	go k.route(k.control, func(r *request) { k.handle(r, k.answerControl) })
	go k.route(k.shell, func(r *request) {
		select {
		case k.waiting <- r:
		case <-ctx.Done():
		}
	})
	go k.route(k.stdin, func(r *request) {
		select {
		case k.inputs <- r:
		default: // nobody asked
		}
	})
}

// route passes a socket's authentic messages to deliver, and drops the rest.
func (k *Kernel) route(socket *zmtp.Socket, deliver func(*request)) {
	socket.ServeRouter(func(peer *zmtp.Peer, m zmtp.Message) {
		r, err := k.codec.decode(m)
		if err != nil {
			k.config.Log.Warn("dropped a message", "cause", err)
			return
		}
		r.socket, r.peer = socket, peer
		deliver(r)
	})
}

func (k *Kernel) serveShell(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case r := <-k.waiting:
			k.aborting, k.toAbort = k.toAbort > 0, max(k.toAbort-1, 0)
			k.handle(r, func(r *request) (object, error) { return k.answerShell(ctx, r) })
		case <-ctx.Done():
		}
	}
}

// handle brackets a request with busy and idle, and sends the reply, if it has one, in between.
func (k *Kernel) handle(r *request, answer func(*request) (object, error)) {
	k.status(r, "busy")
	reply, err := answer(r)
	if err != nil {
		k.config.Log.Warn("dropped a message", "type", r.kind, "cause", err)
	}
	if reply != nil {
		k.reply(r, reply)
	}
	k.status(r, "idle")
	if r.kind == "shutdown_request" && reply != nil {
		k.stop()
	}
}

func (k *Kernel) answerControl(r *request) (object, error) {
	switch r.kind {
	case "kernel_info_request":
		return k.info(), nil
	case "interrupt_request":
		k.interruptCell()
		return object{"status": "ok"}, nil
	case "shutdown_request":
		// To restart, the client starts a new process once this one has gone.
		return answer(r, func(c struct{ Restart bool }) object {
			reply := object{"status": "ok", "restart": c.Restart}
			k.publish(r, "shutdown_reply", reply)
			return reply
		})
	}
	return nil, fmt.Errorf("the kernel does not know %q", r.kind)
}

// answer calls f with the request's content.
func answer[Content any](r *request, f func(Content) object) (object, error) {
	var content Content
	if err := json.Unmarshal(r.content, &content); err != nil {
		return nil, err
	}
	return f(content), nil
}

func (k *Kernel) interruptCell() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.interrupt()
}

func (k *Kernel) reply(r *request, content object) {
	kind := r.kind[:len(r.kind)-len("request")] + "reply"
	m, _ := k.codec.encode(r.route, r, kind, content)
	peer := r.peer
	if again := r.socket.Find(peer.Identity()); again != nil && peer.Closed() {
		peer = again // the client has reconnected
	}
	peer.Send(m)
}

func (k *Kernel) publish(parent *request, kind string, content object) {
	m, _ := k.codec.encode(zmtp.Message{[]byte(kind)}, parent, kind, content)
	k.iopub.Publish(m)
}

func (k *Kernel) status(parent *request, state string) {
	k.publish(parent, "status", object{"execution_state": state})
}
