package session

import (
	"log/slog"
	"reflect"
	"sync"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/native"
	"github.com/ripple-hpc/ripple/viz"
	"github.com/ripple-hpc/ripple/viz/display"
)

// A workspace is all that %reset replaces.
type workspace struct {
	runtime *dsl.Runtime
	studio  *viz.Studio
	// interpreter waits for the interpreter, which starts in the background so that a front end is ready at once.
	interpreter func() (*interpreter.Interpreter, error)
}

func (s *Session) newWorkspace() (*workspace, error) {
	compute := s.config.Runtime
	compute.Notify = func(notice string) { s.board.printf(Stderr, "%s\n", notice) }
	compute.Print = func(text string) { s.board.printf(Stdout, "%s", text) }
	compute.Log = slog.New(slog.NewTextHandler(s.board.writer(Stderr), &slog.HandlerOptions{Level: &s.level}))
	studio := viz.NewStudio(s.board)
	compute.Progress = newMeter(s.board.Status).update
	compute.Failed = func(failed dsl.Solution) { studio.Plot(failed, viz.Title("The solve failed")) }
	runtime, err := dsl.NewRuntime(compute)
	if err != nil {
		return nil, err
	}
	w := &workspace{runtime: runtime, studio: studio}
	config := interpreter.Config{
		Stdout: s.board.writer(Stdout), Stderr: s.board.writer(Stderr), Stdin: s.board, Dir: s.config.Dir,
		Bind: w.bindings(s.board), Deadlock: s.config.Deadlock,
		Native: s.native(),
	}
	w.interpreter = sync.OnceValues(func() (*interpreter.Interpreter, error) { return interpreter.New(config) })
	go func() { _, _ = w.interpreter() }()
	return w, nil
}

func (s *Session) native() native.Config {
	return native.Config{CC: s.config.Runtime.CC, CacheDir: s.config.Runtime.CacheDir}
}

// bindings ties the names that need a runtime or a screen to this session's.
func (w *workspace) bindings(board *switchboard) map[string]map[string]reflect.Value {
	of := reflect.ValueOf
	show := of(w.studio.Display)
	return map[string]map[string]reflect.Value{
		reflect.TypeFor[dsl.Runtime]().PkgPath(): {
			"NewGrid": of(w.runtime.NewGrid), "NewKernel": of(w.runtime.NewKernel), "ReadField": of(w.runtime.ReadField),
			"NewMatrix": of(w.runtime.NewMatrix), "ReadMatrix": of(w.runtime.ReadMatrix),
		},
		reflect.TypeFor[viz.Studio]().PkgPath(): {
			"Plot": of(w.studio.Plot), "Live": of(w.studio.Live), "Animate": of(w.studio.Animate), "Display": show,
		},
		reflect.TypeFor[display.Data]().PkgPath(): {"Show": show, "Update": of(board.Update), "Clear": of(board.Clear)},
	}
}

// present returns the richest forms of a value.
func (w *workspace) present(v any, text func() string) display.Data {
	if value := reflect.ValueOf(v); value.Kind() == reflect.Pointer && value.IsNil() {
		return display.Text(text())
	}
	if picture, ok := w.studio.Render(v); ok {
		return picture
	}
	return display.Describe(v, text)
}

func (w *workspace) close() error {
	if in, err := w.interpreter(); err == nil {
		in.Close()
	}
	return w.runtime.Close()
}
