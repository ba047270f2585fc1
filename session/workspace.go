package session

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/viz/display"
)

// RuntimeConfig says how the DSL computes.
type RuntimeConfig struct {
	Backend        string
	Threads, Ranks int
	CacheDir, CC   string
	CFlags, Worker []string
}

// A workspace is all that %reset replaces.
type workspace struct {
	// interpreter waits for the interpreter, which starts in the background so that a front end is ready at once.
	interpreter func() (*interpreter.Interpreter, error)
}

func (s *Session) newWorkspace() (*workspace, error) {
	w := &workspace{}
	config := interpreter.Config{
		Stdout: s.board.writer(Stdout), Stderr: s.board.writer(Stderr), Stdin: s.board, Dir: s.config.Dir,
		Bind: w.bindings(s.board),
	}
	w.interpreter = sync.OnceValues(func() (*interpreter.Interpreter, error) { return interpreter.New(config) })
	go func() { _, _ = w.interpreter() }()
	return w, nil
}

// bindings ties the names that need a runtime or a screen to this session's.
func (w *workspace) bindings(board *switchboard) map[string]map[string]reflect.Value {
	show := reflect.ValueOf(func(values ...any) {
		for _, v := range values {
			board.Show(w.present(v, func() string { return fmt.Sprint(v) }))
		}
	})
	return map[string]map[string]reflect.Value{
		reflect.TypeFor[display.Data]().PkgPath(): {
			"Show": show, "Update": reflect.ValueOf(board.Update), "Clear": reflect.ValueOf(board.Clear),
		},
	}
}

// present returns the richest forms of a value.
func (w *workspace) present(v any, text func() string) display.Data {
	if value := reflect.ValueOf(v); value.Kind() == reflect.Pointer && value.IsNil() {
		return display.Text(text())
	}
	return display.Describe(v, text)
}

func (w *workspace) setContext(context.Context) {}

func (w *workspace) close() error {
	if in, err := w.interpreter(); err == nil {
		in.Close()
	}
	return nil
}
