package machine

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"
)

// Override returns what cells get in place of a compiled package's function, variable (as a pointer) or method
// ("Type.Method", with the receiver first). It is invalid for the many that cells use as they are.
//
// The overridden ones reach for the process's standard files, end the process, or wait where no interrupt reaches.
func (m *Machine) Override(path, name string) reflect.Value {
	if mayWake.MatchString(path + "." + name) {
		m.waits.outsiders.Store(true)
	}
	if path == "os" {
		s := m.streams
		f := map[string]*standardFile{"Stdin": s.stdin, "Stdout": s.stdout, "Stderr": s.stderr}[name]
		if f != nil {
			return reflect.ValueOf(m.streams.open(f))
		}
	}
	return reflect.ValueOf(m.overridesOf(path)[name])
}

func (m *Machine) overridesOf(path string) map[string]any {
	if _, ok := m.overrides[path]; !ok {
		m.overrides[path] = m.makeOverrides(path)
	}
	return m.overrides[path]
}

func (m *Machine) makeOverrides(path string) map[string]any {
	switch path {
	case "fmt":
		return m.fmtOverrides()
	case "os":
		return m.osOverrides()
	case "log":
		return m.logOverrides()
	case "log/slog":
		return m.slogOverrides()
	case "flag":
		return m.flagOverrides()
	case "sync":
		return m.syncOverrides()
	case "runtime":
		return map[string]any{"Breakpoint": func() { Fail("breakpoint") }}
	case "syscall":
		return map[string]any{"Exit": m.osExit}
	case "time":
		return map[string]any{
			"Sleep":     m.sleep,
			"AfterFunc": func(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, m.asGoroutine(f)) },
		}
	case "context":
		return map[string]any{
			"AfterFunc": func(ctx context.Context, f func()) func() bool {
				return context.AfterFunc(ctx, m.asGoroutine(f))
			},
		}
	case "strings":
		return map[string]any{
			"Repeat":       func(s string, n int) string { reserveEach(n, len(s)); return strings.Repeat(s, n) },
			"Builder.Grow": func(b *strings.Builder, n int) { reserve(n); b.Grow(n) },
		}
	case "bytes":
		return map[string]any{
			"Repeat":      func(s []byte, n int) []byte { reserveEach(n, len(s)); return bytes.Repeat(s, n) },
			"Buffer.Grow": func(b *bytes.Buffer, n int) { reserve(n); b.Grow(n) },
		}
	case "gonum.org/v1/gonum/mat":
		return matOverrides()
	}
	return nil
}

// reserveEach checks a request whose size is a product, which may overflow.
func reserveEach(factors ...int) {
	product := 1.0
	for _, n := range factors {
		product *= float64(n)
	}
	reserve(int(min(product, 1<<62)))
}

func matOverrides() map[string]any {
	check := func(rows, columns int, data []float64) {
		if data == nil {
			reserveEach(rows, columns, 8)
		}
	}
	return map[string]any{
		"NewDense":    func(r, c int, data []float64) *mat.Dense { check(r, c, data); return mat.NewDense(r, c, data) },
		"NewSymDense": func(n int, data []float64) *mat.SymDense { check(n, n, data); return mat.NewSymDense(n, data) },
		"NewVecDense": func(n int, data []float64) *mat.VecDense { check(n, 1, data); return mat.NewVecDense(n, data) },
	}
}

func (m *Machine) fmtOverrides() map[string]any {
	out := func() io.Writer { return m.streams.assigned(m.streams.stdout) }
	in := func() io.Reader { return m.streams.assigned(m.streams.stdin) }
	//nolint:gocritic // it overlooks the calls of finite
	return map[string]any{
		"Print":    func(a ...any) (int, error) { return fmt.Fprint(out(), finite(a)...) },
		"Println":  func(a ...any) (int, error) { return fmt.Fprintln(out(), finite(a)...) },
		"Printf":   func(f string, a ...any) (int, error) { return fmt.Fprintf(out(), f, finiteFor(f, a)...) },
		"Fprint":   func(w io.Writer, a ...any) (int, error) { return fmt.Fprint(w, finite(a)...) },
		"Fprintln": func(w io.Writer, a ...any) (int, error) { return fmt.Fprintln(w, finite(a)...) },
		"Fprintf":  func(w io.Writer, f string, a ...any) (int, error) { return fmt.Fprintf(w, f, finiteFor(f, a)...) },
		"Sprint":   Sprint,
		"Sprintln": func(a ...any) string { return fmt.Sprintln(finite(a)...) },
		"Sprintf":  func(f string, a ...any) string { return fmt.Sprintf(f, finiteFor(f, a)...) },
		"Errorf":   func(f string, a ...any) error { return fmt.Errorf(f, finiteFor(f, a)...) },
		"Scan":     func(a ...any) (int, error) { return fmt.Fscan(in(), a...) },
		"Scanln":   func(a ...any) (int, error) { return fmt.Fscanln(in(), a...) },
		"Scanf":    func(f string, a ...any) (int, error) { return fmt.Fscanf(in(), f, a...) },
	}
}

func (m *Machine) osOverrides() map[string]any {
	redirect := m.streams.redirect
	return map[string]any{
		"Exit":             m.osExit,
		"File.Read":        func(f *os.File, p []byte) (int, error) { return redirect(f).Read(p) },
		"File.Write":       func(f *os.File, p []byte) (int, error) { return redirect(f).Write(p) },
		"File.WriteString": func(f *os.File, s string) (int, error) { return redirect(f).WriteString(s) },
		"File.ReadFrom":    func(f *os.File, r io.Reader) (int64, error) { return redirect(f).ReadFrom(r) },
		"File.WriteTo":     func(f *os.File, w io.Writer) (int64, error) { return redirect(f).WriteTo(w) },
	}
}

func (m *Machine) osExit(status int) { m.exit(fmt.Sprintf("os.Exit(%d)", status), status) }

func (m *Machine) exit(call string, status int) {
	f := &Failure{Kind: Exited, Message: call + " was called; it ends the cell, and the session goes on", Value: status}
	th := m.thread()
	if th == nil { // compiled code has made it the whole work of a goroutine
		m.Notice(m.describe(f))
		return
	}
	th.exiting = true
	th.abort(f)
}

// methodsOf returns the methods of receiver as functions. Several packages define their functions as the methods
// of one default value.
func methodsOf(receiver any) map[string]any {
	table := map[string]any{}
	for method, bound := range reflect.ValueOf(receiver).Methods() {
		table[method.Name] = bound.Interface()
	}
	return table
}

func (m *Machine) logOverrides() map[string]any {
	logger := log.New(m.streams.stderr, "", log.LstdFlags)
	fatal := func(l *log.Logger, text string) {
		l.Print(text)
		m.exit("log.Fatal", 1)
	}
	table := methodsOf(logger)
	table["Default"] = func() *log.Logger { return logger }
	table["Fatal"] = func(a ...any) { fatal(logger, fmt.Sprint(a...)) }
	table["Fatalln"] = func(a ...any) { fatal(logger, fmt.Sprintln(a...)) }
	table["Fatalf"] = func(f string, a ...any) { fatal(logger, fmt.Sprintf(f, a...)) }
	table["Logger.Fatal"] = func(l *log.Logger, a ...any) { fatal(l, fmt.Sprint(a...)) }
	table["Logger.Fatalln"] = func(l *log.Logger, a ...any) { fatal(l, fmt.Sprintln(a...)) }
	table["Logger.Fatalf"] = func(l *log.Logger, f string, a ...any) { fatal(l, fmt.Sprintf(f, a...)) }
	return table
}

func (m *Machine) slogOverrides() map[string]any {
	level := new(slog.LevelVar)
	logger := slog.New(slog.NewTextHandler(m.streams.stderr, &slog.HandlerOptions{Level: level}))
	table := methodsOf(logger)
	table["Default"] = func() *slog.Logger { return new(*logger) }
	table["SetDefault"] = func(l *slog.Logger) { *logger = *l }
	table["SetLogLoggerLevel"] = func(l slog.Level) slog.Level {
		defer level.Set(l)
		return level.Level()
	}
	return table
}

// flagOverrides gives cells an empty command line: Ripple's own is not theirs to parse.
func (m *Machine) flagOverrides() map[string]any {
	newSet := func(name string, handling flag.ErrorHandling) *flag.FlagSet {
		if handling == flag.ExitOnError {
			handling = flag.PanicOnError
		}
		set := flag.NewFlagSet(name, handling)
		set.SetOutput(m.streams.stderr)
		return set
	}
	set := newSet("cell", flag.PanicOnError)
	table := methodsOf(set)
	table["NewFlagSet"] = newSet
	table["CommandLine"] = &set
	table["Parse"] = func() { _ = set.Parse(nil) } // no arguments, so no error
	return table
}
