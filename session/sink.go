package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/ripple-hpc/ripple/viz/display"
)

// A Stream is a kind of printed text.
type Stream int

// The streams.
const (
	Stdout Stream = iota
	Stderr
	Aside // the session's remarks on a cell, such as its timing: no warning, but not the cell's own output
)

// A Sink is a front end's side of a cell. The session calls it in the order in which things happen,
// and one call at a time, except that Input and Wants may overlap the others.
//
// A sink stays in use until the next cell starts, for the goroutines that its own cell left running.
type Sink interface {
	display.Screen
	// Print adds text, which may stop in the middle of a character. It must not keep the slice.
	Print(stream Stream, text []byte)
	// Result shows the value of the cell's trailing expression.
	Result(d display.Data)
	// Clear removes the cell's output so far.
	Clear()
	// Help shows the answer to ?name.
	Help(text string)
	// Status shows how far a long run has come, in place of the last status. A final one says how it ended.
	Status(text string, final bool)
	// Wants reports whether pictures are worth making in this form.
	Wants(mime string) bool
	// Input reads the user's input, and gives up when ctx ends.
	Input(ctx context.Context, p []byte) (int, error)
}

// A switchboard passes the output of all a session's goroutines to the current sink.
type switchboard struct {
	mu   sync.Mutex
	sink Sink
	cell context.Context // of the running cell, or nil
}

// connect makes sink the current one, and returns the one before.
func (b *switchboard) connect(cell context.Context, sink Sink) Sink {
	b.mu.Lock()
	defer b.mu.Unlock()
	previous := b.sink
	b.sink, b.cell = sink, cell
	return previous
}

// disconnect ends the cell, and leaves later output to sink.
func (b *switchboard) disconnect(sink Sink) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sink, b.cell = sink, nil
}

func (b *switchboard) use(f func(Sink)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f(b.sink)
}

func (b *switchboard) Show(d display.Data) { b.use(func(s Sink) { s.Show(d) }) }

func (b *switchboard) Update(d display.Data) {
	if d.ID == "" {
		panic(errors.New(`only output with an ID can be updated; show and update it as d.WithID("name")`))
	}
	b.use(func(s Sink) { s.Update(d) })
}

func (b *switchboard) Clear() { b.use(Sink.Clear) }

func (b *switchboard) Status(text string, final bool) { b.use(func(s Sink) { s.Status(text, final) }) }

func (b *switchboard) Wants(mime string) (wanted bool) {
	b.use(func(s Sink) { wanted = s.Wants(mime) })
	return wanted
}

func (b *switchboard) printf(stream Stream, format string, args ...any) {
	fmt.Fprintf(b.writer(stream), format, args...)
}

func (b *switchboard) writer(stream Stream) io.Writer { return streamWriter{b, stream} }

// Read is the cells' standard input, which is at its end while no cell runs.
func (b *switchboard) Read(p []byte) (int, error) {
	b.mu.Lock()
	sink, cell := b.sink, b.cell
	b.mu.Unlock()
	if cell == nil {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	return sink.Input(cell, p)
}

type streamWriter struct {
	board  *switchboard
	stream Stream
}

func (w streamWriter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w.board.use(func(s Sink) { s.Print(w.stream, p) })
	}
	return len(p), nil
}

// Discard is a Sink that drops all output and has no input. Embed it to take only some.
type Discard struct{}

func (Discard) Show(display.Data)                          {}
func (Discard) Update(display.Data)                        {}
func (Discard) Print(Stream, []byte)                       {}
func (Discard) Result(display.Data)                        {}
func (Discard) Clear()                                     {}
func (Discard) Help(string)                                {}
func (Discard) Status(string, bool)                        {}
func (Discard) Wants(string) bool                          { return false }
func (Discard) Input(context.Context, []byte) (int, error) { return 0, io.EOF }
