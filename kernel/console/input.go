package console

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Input reads a file in a way that can be given up. It reads only what is ready, so that no
// abandoned read takes the user's next keys.
type Input struct {
	file *os.File

	mu     sync.Mutex
	buffer [64 << 10]byte
	unread []byte
	lines  int
}

// NewInput returns an Input for file.
func NewInput(file *os.File) *Input { return &Input{file: file} }

// IsTerminal reports whether a person types the input.
func (in *Input) IsTerminal() bool { return term.IsTerminal(int(in.file.Fd())) }

// Lines returns how many whole lines have been read.
func (in *Input) Lines() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.lines
}

// Read reads no further than the end of a line, so that a cell's buffered reader does not swallow
// the cells that follow it.
func (in *Input) Read(ctx context.Context, p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.unread) == 0 {
		if err := in.wait(ctx); err != nil {
			return 0, err
		}
		n, err := in.file.Read(in.buffer[:])
		if n == 0 {
			return 0, err
		}
		in.unread = in.buffer[:n]
	}
	line := in.unread[:min(len(p), len(in.unread))]
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line = line[:end+1]
		in.lines++
	}
	in.unread = in.unread[len(line):]
	return copy(p, line), nil
}

func (in *Input) wait(ctx context.Context) error {
	const patience = 20 // milliseconds between looks at ctx
	for ctx.Err() == nil {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(in.file.Fd()), Events: unix.POLLIN}}, patience)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		if ready > 0 {
			break
		}
	}
	return ctx.Err()
}

// ReadLine returns the next line, without its end.
func (in *Input) ReadLine(ctx context.Context) (string, error) {
	var line []byte
	var piece [512]byte
	for !bytes.HasSuffix(line, []byte("\n")) {
		n, err := in.Read(ctx, piece[:])
		if errors.Is(err, io.EOF) && len(line) > 0 {
			break
		}
		if err != nil {
			return "", err
		}
		line = append(line, piece[:n]...)
	}
	return string(bytes.TrimRight(line, "\r\n")), nil
}
