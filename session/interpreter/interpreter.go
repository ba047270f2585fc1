// Package interpreter runs cells, and keeps what they declare. A cell is checked (package cell), lowered to a
// small subset of Go (package lower), and run on yaegi (package machine). Its hot loops go on in machine code
// (package native).
package interpreter

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/lower"
	"github.com/ripple-hpc/ripple/session/machine"
	"github.com/ripple-hpc/ripple/session/native"
)

// Config connects an Interpreter to its surroundings.
type Config struct {
	// Stdout and Stderr are written to from any goroutine, one at a time, and between cells too.
	Stdout, Stderr io.Writer
	Stdin          io.Reader
	// Dir is where source packages are looked for.
	Dir string
	// Deadlock is how long a cell may wait for what cannot come, when nobody is there to interrupt it. Zero is for ever.
	Deadlock time.Duration
	// Bind replaces generated bindings, by import path and name. It can also make a function of a method of
	// dsl.Runtime or viz.Studio.
	Bind map[string]map[string]reflect.Value
	// Native says how hot functions and loops are compiled.
	Native native.Config
}

// Source is the text of a cell. Its positions read NAME:LINE:COL, counted from Line.
type Source = cell.Source

// Probe is what go/types makes of a cell that may be unfinished.
type Probe = cell.Probe

// Result holds the values of a cell's trailing expression, and their plain form.
type Result struct {
	Values []any
	Text   string
}

// Interpreter holds the state of a session. It runs one cell at a time, and can be asked questions meanwhile.
type Interpreter struct {
	machine  *machine.Machine
	compiler *native.Compiler
	running  sync.Mutex
	started  map[*cell.Unit]bool // source packages

	mu      sync.Mutex
	session *cell.Session
	linker  *lower.Linker
}

// New returns an Interpreter in which nothing is declared yet.
func New(c Config) (*Interpreter, error) {
	in := &Interpreter{session: cell.NewSession(c.Dir, c.Bind), started: map[*cell.Unit]bool{}}
	m, err := machine.New(machine.Config{
		Stdout: c.Stdout, Stderr: c.Stderr, Stdin: c.Stdin, Describe: in.describe, Deadlock: c.Deadlock,
	})
	if err != nil {
		return nil, err
	}
	in.machine, in.compiler = m, native.NewCompiler(c.Native)
	in.linker = lower.NewLinker(in.session, m, in.compiler)
	return in, nil
}

// Run runs one cell. Cancelling ctx stops it, with the goroutines that it has started. A failure is an *Error.
func (in *Interpreter) Run(ctx context.Context, s Source) (Result, error) {
	return in.run(ctx, s, false)
}

// RunUnshown is Run where nobody will see the trailing value. Its String method, which may do work, is not called.
func (in *Interpreter) RunUnshown(ctx context.Context, s Source) error {
	_, err := in.run(ctx, s, true)
	return err
}

func (in *Interpreter) run(ctx context.Context, s Source, unshown bool) (Result, error) {
	in.running.Lock()
	defer in.running.Unlock()
	units, programs, err := in.prepare(s)
	if err != nil {
		return Result{}, err
	}
	var result Result
	for i, unit := range units {
		if result, err = in.execute(ctx, unit, programs[i], unshown); err != nil {
			return Result{}, err
		}
		if i < len(units)-1 {
			in.started[unit] = true
		}
	}
	return result, nil
}

// prepare checks and lowers a cell, after the source packages that it needs and that have not run yet.
func (in *Interpreter) prepare(s Source) (units []*cell.Unit, programs []*lower.Program, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer func() {
		if p := recover(); p != nil {
			err = in.internal(s, fmt.Errorf("%v\n%s", p, debug.Stack()))
		}
	}()
	main, err := in.session.Check(s)
	if err != nil {
		return nil, nil, in.refusal(s, err)
	}
	for _, unit := range append(main.Needs, main) {
		if in.started[unit] {
			continue
		}
		program, err := in.linker.Lower(unit)
		if err != nil {
			return nil, nil, in.refusal(s, err)
		}
		units, programs = append(units, unit), append(programs, program)
	}
	return units, programs, nil
}

func (in *Interpreter) execute(ctx context.Context, unit *cell.Unit, program *lower.Program, unshown bool) (Result, error) {
	in.mu.Lock()
	in.session.Commit(unit)
	in.linker.Install(program)
	in.mu.Unlock()
	for _, notice := range unit.Notices {
		in.machine.Notice(notice)
	}

	results := make(chan Result, 1)
	failure := in.machine.Run(ctx, func() {
		values := program.Run()
		if unshown {
			values = nil
		}
		results <- Result{values, plain(values)} // this may call the user's String methods
	})

	in.mu.Lock()
	defer in.mu.Unlock()
	in.linker.Finish(program)
	if failure != nil {
		return Result{}, in.failure(failure)
	}
	select {
	case result := <-results:
		return result, nil
	default: // runtime.Goexit
		return Result{}, nil
	}
}

// Do calls f as if it were a cell. Work on a cell's values belongs in here, since their methods may be the user's
// own, which can panic or loop for ever.
func (in *Interpreter) Do(ctx context.Context, f func()) error {
	in.running.Lock()
	defer in.running.Unlock()
	failure := in.machine.Run(ctx, f)
	if failure == nil {
		return nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.failure(failure)
}

// Lowered returns the cell as plain Go, after the infix rewrite.
func (in *Interpreter) Lowered(s Source) (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	unit, err := in.session.Check(s)
	if err != nil {
		return "", in.refusal(s, err)
	}
	return unit.Plain()
}

// Probe checks text as far as it can, and changes nothing.
func (in *Interpreter) Probe(text string) (p Probe) {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer func() {
		if recover() != nil { // go/types does not promise to cope with every broken tree
			p = in.session.Probe("")
		}
	}()
	return in.session.Probe(text)
}

// Doc returns the comment on a function or type that a cell has declared ("Name"), or on a method ("Type.Method").
func (in *Interpreter) Doc(name string) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.session.Doc(name)
}

// Close stops the session's goroutines and drops its variables.
func (in *Interpreter) Close() {
	in.machine.Close()
	in.compiler.Close()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.linker.Close()
}
