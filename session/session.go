// Package session is what all front ends share: it runs cells and magics, completes and explains
// names, and sends all output to a Sink. It ties together the interpreter, the DSL's runtime and
// the pictures, and knows nothing of Jupyter or terminals.
package session

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/session/assist"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/magic"
	"github.com/ripple-hpc/ripple/session/shell"
	"github.com/ripple-hpc/ripple/viz/display"
)

// Source is the text of a cell. Its positions read NAME:LINE:COL, counted from Line.
type Source = interpreter.Source

// State says whether a cell is ready to run.
type State = magic.State

// The states of a cell.
const (
	Complete   = magic.Complete
	Incomplete = magic.Incomplete
	Invalid    = magic.Invalid
)

// Config describes a session.
type Config struct {
	// Dir is where source packages are looked for.
	Dir string
	// Runtime says how the DSL computes. The session sets its Notify, Print, Log, Progress and Failed.
	Runtime dsl.Config
	// LogLevel is where %log starts.
	LogLevel slog.Level
	// Deadlock, if not zero, is how long all a cell's goroutines may wait for each other before it fails.
	Deadlock time.Duration
}

// A Session holds what cells have declared. Only one of its methods may run at a time, except for Close.
type Session struct {
	config Config
	board  *switchboard
	level  slog.LevelVar

	busy  sync.Mutex // held while a cell runs
	space *workspace
	shell shell.Shell
}

// New returns a session in which nothing is declared yet.
func New(config Config) (*Session, error) {
	s := &Session{config: config, board: &switchboard{sink: Discard{}}}
	s.level.Set(config.LogLevel)
	var err error
	if s.space, err = s.newWorkspace(); err != nil {
		return nil, err
	}
	return s, nil
}

// Banner returns the greeting of an interactive session.
func Banner(version string) string {
	return "Ripple " + version + ": Go, with stencils and solvers.\nType %help for help, and ?name to ask about a name."
}

// Execute runs a cell. Cancelling ctx interrupts it. Explain lays out the error.
func (s *Session) Execute(ctx context.Context, source Source, sink Sink) error {
	return s.execute(ctx, source, sink, true)
}

// Evaluate runs a cell with no output or input, and returns its trailing value.
func (s *Session) Evaluate(ctx context.Context, source Source) (display.Data, error) {
	sink := &resultSink{}
	err := s.execute(ctx, source, sink, false)
	return sink.result, err
}

type resultSink struct {
	Discard
	result display.Data
}

func (r *resultSink) Result(d display.Data)  { r.result = d }
func (r *resultSink) Wants(mime string) bool { return mime == display.MIMETypePNG }

func (s *Session) execute(ctx context.Context, source Source, sink Sink, keepSink bool) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	// Reads that the cell's goroutines leave waiting must not take the next cell's input.
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	if previous := s.board.connect(reading, sink); !keepSink {
		sink = previous
	}
	defer s.board.disconnect(sink)
	s.space.runtime.SetContext(ctx)
	defer func() { s.space.runtime.SetContext(context.Background()) }()

	source.Line = max(source.Line, 1)
	source.Text = strings.ReplaceAll(source.Text, "\r\n", "\n")
	return s.run(ctx, source)
}

// run runs the parts of a cell, or of a cell magic's body, in order.
func (s *Session) run(ctx context.Context, source Source) error {
	parts := magic.Split(source.Text)
	for _, part := range parts { // a mistyped magic stops the cell before any of it runs
		if err := checkMagic(part); err != nil {
			return locate(err, source, part.Line, part.Column)
		}
	}
	for i, part := range parts {
		if err := ctx.Err(); err != nil {
			return locate(err, source, part.Line, part.Column)
		}
		err := guarded(func() error { return s.runPart(ctx, source, part, i == len(parts)-1) })
		if err != nil {
			line, column := part.Line, part.Column
			if part.Kind == magic.Go { // what has no position yet arose in showing the trailing value
				line += strings.Count(strings.TrimRight(part.Body, " \t\n"), "\n")
			}
			return locate(err, source, line, column)
		}
	}
	return nil
}

func (s *Session) runPart(ctx context.Context, source Source, part magic.Part, isLast bool) error {
	body := Source{Name: source.Name, Line: source.Line + part.Line - 1, Text: part.Body}
	switch part.Kind {
	case magic.Go:
		return s.runGo(ctx, body, isLast)
	case magic.Shell:
		return s.runShell(ctx, part.Args)
	case magic.Help:
		return s.explainName(part.Args)
	}
	body.Line++
	m, _ := findMagic(part.Name)
	return m.run(s, ctx, call{part.Args, body})
}

func (s *Session) runGo(ctx context.Context, source Source, showResult bool) error {
	in, err := s.space.interpreter()
	if err != nil {
		return err
	}
	if !showResult {
		return in.RunUnshown(ctx, source)
	}
	result, err := in.Run(ctx, source)
	if err != nil || len(result.Values) == 0 {
		return err
	}
	d := display.Text(result.Text)
	if len(result.Values) == 1 {
		// The value's methods may be the user's own code.
		err := in.Do(ctx, func() { d = s.space.present(result.Values[0], func() string { return result.Text }) })
		if err != nil {
			return err
		}
	}
	s.board.use(func(sink Sink) { sink.Result(d) })
	return nil
}

// IsComplete says whether text is ready to run and, if it needs more lines, how the next is indented.
func (s *Session) IsComplete(text string) (state State, indent string) {
	state, depth := magic.Judge(text)
	return state, strings.Repeat("\t", depth)
}

// Complete returns what could stand at a byte offset of text.
func (s *Session) Complete(text string, offset int) assist.Completion {
	found := assist.Completion{Start: offset, End: offset}
	_ = guarded(func() error { // half-typed code must never end a session
		found = s.complete(text, offset)
		return nil
	})
	return found
}

// Inspect describes the name at a byte offset of text, or else the function whose call encloses it.
func (s *Session) Inspect(text string, offset int) (description string, found bool) {
	_ = guarded(func() error {
		description = s.inspect(text, offset)
		return nil
	})
	return description, description != ""
}

// Close stops the session's goroutines and processes. If a cell is stuck, it leaves them to end with this process.
func (s *Session) Close() error {
	if !s.busy.TryLock() {
		return nil
	}
	defer s.busy.Unlock()
	defer s.board.disconnect(Discard{})
	s.shell.Close()
	return s.space.close()
}
