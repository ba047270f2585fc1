// Package interpreter runs cells, and keeps what they declare.
package interpreter

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"reflect"

	"github.com/traefik/yaegi/interp"
	"github.com/traefik/yaegi/stdlib"
)

// Config connects an Interpreter to its surroundings.
type Config struct {
	Stdout, Stderr io.Writer
	Stdin          io.Reader
	// Dir is where source packages are looked for.
	Dir string
	// Bind replaces generated bindings, by import path and name.
	Bind map[string]map[string]reflect.Value
}

// Source is the text of a cell. Its positions read NAME:LINE:COL, counted from Line.
type Source struct {
	Name string
	Line int
	Text string
}

// Result holds the values of a cell's trailing expression, and their plain form.
type Result struct {
	Values []any
	Text   string
}

// Kind says at which stage a cell failed.
type Kind string

// The kinds of Error.
const (
	Syntax      Kind = "syntax error"
	Type        Kind = "type error"
	Unsupported Kind = "unsupported"
	Panic       Kind = "panic"
	Failed      Kind = "error"
	Exit        Kind = "exit"
	Interrupted Kind = "interrupted"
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
	Cause   error    // the error that was panicked with, or the context's
}

func (e *Error) Error() string {
	if len(e.Frames) == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s: %s", e.Frames[0].Position, e.Message)
}

func (e *Error) Unwrap() error { return e.Cause }

// Variable describes a variable of the session.
type Variable struct{ Name, Type, Value string }

// Probe is what go/types makes of a cell that may be unfinished.
type Probe struct {
	Fset    *token.FileSet
	Files   []*ast.File
	Info    *types.Info
	Package *types.Package
}

// Path returns the nodes that enclose a byte offset of the text, innermost first.
func (p Probe) Path(offset int) []ast.Node { return nil }

// Names returns the names in scope at a byte offset that start with prefix, in order.
func (p Probe) Names(offset int, prefix string) []string { return nil }

// Lookup returns what a name means at a byte offset, or nil.
func (p Probe) Lookup(offset int, name string) types.Object { return nil }

// Interpreter holds the state of a session.
type Interpreter struct{ yaegi *interp.Interpreter }

// New returns an Interpreter in which nothing is declared yet.
func New(c Config) (*Interpreter, error) {
	y := interp.New(interp.Options{Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr})
	if err := y.Use(stdlib.Symbols); err != nil {
		return nil, err
	}
	y.ImportUsed()
	return &Interpreter{y}, nil
}

// Run runs one cell.
func (in *Interpreter) Run(ctx context.Context, s Source) (Result, error) {
	v, err := in.yaegi.EvalWithContext(ctx, s.Text)
	if err != nil {
		kind := Failed
		if errors.Is(err, context.Canceled) {
			kind = Interrupted
		}
		at := token.Position{Filename: s.Name, Line: max(s.Line, 1), Column: 1}
		return Result{}, &Error{Kind: kind, Message: err.Error(), Frames: []Frame{{Position: at}}, Cause: err}
	}
	if !v.IsValid() {
		return Result{}, nil
	}
	return Result{Values: []any{v.Interface()}, Text: fmt.Sprint(v)}, nil
}

// Lowered returns the cell as plain Go, after the infix rewrite.
func (in *Interpreter) Lowered(s Source) (string, error) { return s.Text, nil }

// Variables lists the session's variables by name.
func (in *Interpreter) Variables() []Variable { return nil }

// Probe checks text as far as it can, and changes nothing.
func (in *Interpreter) Probe(text string) Probe { return Probe{} }

// Close stops the session's goroutines and drops its variables.
func (in *Interpreter) Close() {}
