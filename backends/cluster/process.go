package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// process is a link to a worker. Requests, replies and cancellations each have
// a pipe, which the worker inherits, so nothing listens and nothing else can connect.
type process struct {
	*wire
	cmd                        *exec.Cmd
	requests, replies, control *os.File
	output                     *head
	ended                      chan struct{}
	cause                      error // set before ended closes
}

// workerDefaults is a worker's environment, where the user has set nothing else.
// Idle OpenMP threads must soon leave the cores to the interpreter.
func workerDefaults() []string { return []string{"GOMP_SPINCOUNT=3000", "KMP_BLOCKTIME=0"} }

// Start runs a worker. The command must end up in Serve.
func Start(command []string) (Link, error) {
	p := &process{output: &head{}, ended: make(chan struct{})}
	p.cmd = exec.Command(command[0], command[1:]...)
	p.cmd.Env = append(workerDefaults(), os.Environ()...) // the user's own settings come later, and win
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
	p.wire = newWire(p.requests, p.replies, p.control, p.broken)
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

func (p *process) Err() error {
	select {
	case <-p.ended:
		return p.cause
	default:
		return nil
	}
}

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
