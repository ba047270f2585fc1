package interpreter

import (
	"errors"
	"fmt"
	"go/token"
	"strings"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/lower"
	"github.com/ripple-hpc/ripple/session/machine"
)

// Kind says at which stage a cell failed.
type Kind string

// The kinds of Error. After the first three, nothing has run and nothing has changed.
const (
	Syntax      Kind = "syntax error"
	Type        Kind = "type error"
	Unsupported Kind = "unsupported"
	Panic       Kind = "panic"
	Failed      Kind = "error" // a call of the DSL failed, or a limit was reached
	Exit        Kind = "exit"
	Interrupted Kind = "interrupted"
	Internal    Kind = "internal error"
)

// A Frame is a place in the user's source.
type Frame struct {
	Function string // empty at the top level of a cell
	Position token.Position
	Text     string // the whole source line
}

// Error is the failure of a cell.
type Error struct {
	Kind    Kind
	Message string
	Frames  []Frame  // where it happened, and then the calling lines
	More    []*Error // further errors that the same check found
	Cause   error    // the DSL's error, or the context's
}

func (e *Error) Error() string {
	if len(e.Frames) == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s: %s", e.Frames[0].Position, e.Message)
}

func (e *Error) Unwrap() error { return e.Cause }

func (in *Interpreter) errorAt(kind Kind, at token.Position, message string) *Error {
	return &Error{Kind: kind, Message: message, Frames: []Frame{{Position: at, Text: in.session.Line(at)}}}
}

func start(s Source) token.Position {
	return token.Position{Filename: s.Name, Line: max(s.Line, 1), Column: 1}
}

// refusal words an error from before the run.
func (in *Interpreter) refusal(s Source, err error) *Error {
	if list, ok := errors.AsType[cell.Errors](err); ok {
		all := make([]*Error, len(list))
		for i, e := range list {
			if all[i] = in.errorAt(Type, e.Position, e.Message); e.Syntax {
				all[i].Kind = Syntax
			}
		}
		all[0].More = all[1:]
		return all[0]
	}
	refused, ok := errors.AsType[*lower.Error](err)
	if !ok {
		return in.internal(s, err)
	}
	if at := in.session.Fset.Position(refused.Pos); in.session.Line(at) != "" {
		return in.errorAt(Unsupported, at, refused.Message)
	}
	return in.errorAt(Unsupported, start(s), refused.Message)
}

const internalFault = "a fault in Ripple's interpreter: %v; please report this cell"

// internal words the first line of a cause, whose other lines are for whoever debugs it.
func (in *Interpreter) internal(s Source, cause error) *Error {
	first, _, _ := strings.Cut(cause.Error(), "\n")
	e := in.errorAt(Internal, start(s), fmt.Sprintf(internalFault, first))
	e.Cause = cause
	return e
}

// failure words an error from the run.
func (in *Interpreter) failure(f *machine.Failure) *Error {
	e := &Error{Kind: Failed, Message: f.Message}
	for _, call := range f.Trace {
		at := in.session.Fset.Position(call.Pos)
		frame := Frame{call.Function, at, in.session.Line(at)}
		if len(e.Frames) == 0 || frame != e.Frames[len(e.Frames)-1] {
			e.Frames = append(e.Frames, frame)
		}
	}
	cause, _ := f.Value.(error)
	switch f.Kind {
	case machine.Panicked:
		if _, fromDSL := f.Value.(*dsl.Error); fromDSL {
			e.Cause = cause
		} else {
			e.Kind, e.Message = Panic, "panic: "+e.Message
		}
	case machine.Exited:
		e.Kind = Exit
	case machine.Interrupted:
		e.Kind, e.Cause = Interrupted, cause
	case machine.Internal:
		e.Kind, e.Message, e.Cause = Internal, fmt.Sprintf(internalFault, e.Message), cause
	}
	return e
}

// describe words the failure of a goroutine whose cell is over.
func (in *Interpreter) describe(f *machine.Failure) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	e := in.failure(f)
	lines := []string{"a goroutine has ended: " + e.Error()}
	for _, frame := range e.Frames[min(1, len(e.Frames)):] {
		lines = append(lines, "\tcalled at "+frame.Position.String())
	}
	return strings.Join(lines, "\n")
}
