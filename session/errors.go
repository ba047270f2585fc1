package session

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"strings"

	"github.com/ripple-hpc/ripple/session/interpreter"
)

// A Failure is a cell's error, laid out for people.
type Failure struct {
	// Kind is a short class, such as "type error".
	Kind string
	// Summary is "NAME:LINE:COL: cause; remedy".
	Summary string
	// Details quote the source, the calling lines and any further errors.
	Details []string
}

// Explain lays out an error that Execute returned.
func Explain(err error) Failure {
	e, ok := errors.AsType[*interpreter.Error](err)
	if !ok {
		return Failure{Kind: string(interpreter.Failed), Summary: err.Error()}
	}
	f := Failure{Kind: string(e.Kind)}
	f.Summary, _, _ = strings.Cut(e.Error(), "\n")
	if _, rest, ok := strings.Cut(e.Message, "\n"); ok {
		f.Details = strings.Split(strings.TrimRight(rest, "\n"), "\n")
	}
	for i, frame := range e.Frames {
		if i > 0 {
			caller := strings.TrimSuffix(frame.Position.String()+", in "+frame.Function, ", in ")
			f.Details = append(f.Details, "called from "+caller)
		}
		f.Details = append(f.Details, quote(frame)...)
	}
	for _, more := range e.More {
		next := Explain(more)
		f.Details = append(append(f.Details, next.Summary), next.Details...)
	}
	return f
}

// quote returns a frame's line, and a mark under its column.
func quote(frame interpreter.Frame) []string {
	const longest = 240
	line := strings.TrimRight(frame.Text, " \t\r")
	column := frame.Position.Column - 1
	if line == "" || len(line) > longest {
		return nil
	}
	quoted := []string{"    " + strings.TrimLeft(line, " \t")}
	if column >= 0 && column <= len(line) {
		gap := strings.Map(func(r rune) rune {
			if r == '\t' {
				return r
			}
			return ' '
		}, strings.TrimLeft(line[:column], " \t"))
		quoted = append(quoted, "    "+gap+"^")
	}
	return quoted
}

// locate gives err a position in source, unless it has one.
func locate(err error, source Source, line, column int) error {
	if e, ok := errors.AsType[*interpreter.Error](err); err == nil || ok && len(e.Frames) > 0 {
		return err
	}
	frame := interpreter.Frame{Position: token.Position{Filename: source.Name, Line: source.Line + line - 1, Column: column}}
	if lines := strings.SplitN(source.Text, "\n", line+1); line <= len(lines) {
		frame.Text = lines[line-1]
	}
	e := &interpreter.Error{Kind: interpreter.Failed, Message: err.Error(), Frames: []interpreter.Frame{frame}, Cause: err}
	if errors.Is(err, context.Canceled) {
		e.Kind, e.Message = interpreter.Interrupted, "interrupted"
	}
	return e
}

// guarded calls f, and returns a panic as an error: the DSL and a value's own methods fail that way.
func guarded(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return f()
}
