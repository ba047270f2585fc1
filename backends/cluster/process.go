package cluster

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
)

// process is a link to a worker. Requests, replies and cancellations each have
// a pipe, which the worker inherits, so nothing listens and nothing else can connect.
type process struct {
	cmd                        *exec.Cmd
	requests, replies, control *os.File
	encoder                    *gob.Encoder
	reader                     *bufio.Reader
	decoder                    *gob.Decoder
	sent                       uint64
	output                     *head
	ended                      chan struct{}
	cause                      error // set before ended closes
}

// Start runs a worker. The command must end up in Serve.
func Start(command []string) (Link, error) {
	p := &process{output: &head{}, ended: make(chan struct{})}
	p.cmd = exec.Command(command[0], command[1:]...)
	// Idle OpenMP threads must soon leave the cores to the interpreter. The user's own settings come later, and win.
	p.cmd.Env = append([]string{"GOMP_SPINCOUNT=3000", "KMP_BLOCKTIME=0"}, os.Environ()...)
	// Its own group keeps the terminal's Ctrl-C from it.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = p.output, p.output, time.Second
	var problem error
	for _, ours := range []**os.File{&p.requests, &p.replies, &p.control} {
		theirs, mine, err := os.Pipe()
		if ours == &p.replies {
			theirs, mine = mine, theirs
		}
		*ours, p.cmd.ExtraFiles, problem = mine, append(p.cmd.ExtraFiles, theirs), errors.Join(problem, err)
	}
	if problem == nil {
		problem = p.cmd.Start()
	}
	closeAll(p.cmd.ExtraFiles...)
	if problem != nil {
		closeAll(p.requests, p.replies, p.control)
		return nil, fmt.Errorf("the worker does not start: %w", problem)
	}
	enlarge(p.requests, p.replies)
	p.reader = bufio.NewReaderSize(p.replies, 1<<16)
	p.encoder, p.decoder = gob.NewEncoder(p.requests), gob.NewDecoder(p.reader)
	go func() {
		_ = p.cmd.Wait() // ProcessState has the news
		p.cause = fmt.Errorf("the worker ended (%v)%s", p.cmd.ProcessState, p.output.firstLine())
		close(p.ended)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe holds nothing that closing could lose
	}
}

func (p *process) Send(r *engine.Request) error {
	p.sent++
	if err := p.encoder.Encode(r); err != nil {
		return p.broken()
	}
	return nil
}

func (p *process) Receive(ctx context.Context) (*engine.Reply, error) {
	// Only the wait for the first byte is cut short, so a reply is never half read.
	fired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = p.replies.SetReadDeadline(time.Unix(1, 0)) // it fails only once closed, which ends the wait too
		close(fired)
	})
	_, err := p.reader.Peek(1)
	if !stop() {
		<-fired
		_ = p.replies.SetReadDeadline(time.Time{}) // as above
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, ctx.Err()
	}
	reply := &engine.Reply{}
	if err != nil || p.decoder.Decode(reply) != nil {
		return nil, p.broken()
	}
	return reply, nil
}

func (p *process) Cancel() {
	_ = binary.Write(p.control, binary.LittleEndian, p.sent) // if the worker is gone, Receive says so
}

func (p *process) Err() error {
	select {
	case <-p.ended:
		return p.cause
	default:
		return nil
	}
}

// broken makes sure that a worker which cannot be talked to is gone, and says how it went.
func (p *process) broken() error {
	select {
	case <-p.ended:
	case <-time.After(2 * time.Second):
		_ = p.cmd.Process.Kill() // it may have ended just now
		<-p.ended
	}
	return p.cause
}

func (p *process) Close() error {
	closeAll(p.control, p.requests, p.replies)
	_ = p.broken() // ending is what was asked for
	return nil
}

// head keeps the start of what a worker prints, which is where a crash gives its reason.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(data []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, data[:min(len(data), 1000-len(h.text))]...)
	return len(data), nil
}

func (h *head) firstLine() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	for line := range strings.Lines(string(h.text)) {
		if line = strings.Trim(line, "= \n"); line != "" {
			return ": " + line
		}
	}
	return ""
}
