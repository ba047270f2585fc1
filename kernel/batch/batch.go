// Package batch runs a script or a notebook from top to bottom, with nobody at the keyboard.
package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ripple-hpc/ripple/internal/atomicfile"
	"github.com/ripple-hpc/ripple/kernel/console"
	"github.com/ripple-hpc/ripple/kernel/notebook"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

// Options adjust a run.
type Options struct {
	// KeepGoing runs the cells that follow a failure.
	KeepGoing bool
	// Figures is a folder in which to save each figure, or empty.
	Figures string
	// Name starts the names of the figures' files.
	Name string
	// Output is the path of the executed notebook, or empty.
	Output string
}

// Run runs nb's cells, closes s, and returns how many cells failed. It has reported those on out.
// The error says what could not be saved. If ctx ends, it saves what there is so far.
func Run(ctx context.Context, s *session.Session, nb *notebook.Notebook, out *console.Console, o Options) (int, error) {
	if err := o.prepare(); err != nil {
		return 0, errors.Join(err, s.Close())
	}
	album := newAlbum(o.Figures, o.Name)
	failed := 0
	var finishers []func()
	for i, cell := range nb.Code {
		sinks := tee{out}
		if o.Figures != "" {
			sinks = append(sinks, album)
		}
		record := session.Limit(cell)
		if o.Output != "" {
			sinks = append(sinks, record)
		}
		err := s.Execute(ctx, cell.Source, sinks)
		out.Finish(err)
		// A cell's goroutines can add to its record until the next cell starts, so it is closed last.
		finishers = append(finishers, func() {
			record.Finish()
			cell.Finish(i+1, err)
		})
		if err != nil {
			failed++
		}
		if err != nil && !o.KeepGoing || ctx.Err() != nil || out.Err() != nil {
			break
		}
	}
	closeErr := s.Close()
	for _, finish := range finishers {
		finish()
	}
	return failed, errors.Join(out.Err(), album.finish(), o.save(nb), closeErr)
}

// prepare finds out before a long run whether its results have somewhere to go.
func (o Options) prepare() error {
	if o.Figures != "" {
		if err := makeWritable(o.Figures); err != nil {
			return fmt.Errorf("cannot save figures: %w", err)
		}
	}
	if o.Output == "" {
		return nil
	}
	if !notebook.IsNotebook(o.Output) {
		return fmt.Errorf("the output is a notebook, so its name must end in .ipynb, unlike %s", o.Output)
	}
	if info, err := os.Stat(o.Output); err == nil && info.IsDir() {
		return fmt.Errorf("cannot save the notebook: %s is a folder", o.Output)
	}
	if err := makeWritable(filepath.Dir(o.Output)); err != nil {
		return fmt.Errorf("cannot save the notebook: %w", err)
	}
	return nil
}

func makeWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

func (o Options) save(nb *notebook.Notebook) error {
	if o.Output == "" {
		return nil
	}
	file, err := nb.Encode()
	if err == nil {
		err = atomicfile.Write(o.Output, file)
	}
	if err != nil {
		return fmt.Errorf("cannot save the notebook: %w", err)
	}
	return nil
}

// A tee gives output to several sinks, and takes input from the first.
type tee []session.Sink

func (t tee) each(f func(session.Sink)) {
	for _, sink := range t {
		f(sink)
	}
}

func (t tee) Print(stream session.Stream, text []byte) {
	t.each(func(s session.Sink) { s.Print(stream, text) })
}

func (t tee) Show(d display.Data)   { t.each(func(s session.Sink) { s.Show(d) }) }
func (t tee) Update(d display.Data) { t.each(func(s session.Sink) { s.Update(d) }) }
func (t tee) Result(d display.Data) { t.each(func(s session.Sink) { s.Result(d) }) }
func (t tee) Help(text string)      { t.each(func(s session.Sink) { s.Help(text) }) }
func (t tee) Clear()                { t.each(session.Sink.Clear) }

func (t tee) Status(text string, final bool) { t[0].Status(text, final) }

func (t tee) Wants(mime string) bool {
	return slices.ContainsFunc(t, func(s session.Sink) bool { return s.Wants(mime) })
}

func (t tee) Input(ctx context.Context, p []byte) (int, error) { return t[0].Input(ctx, p) }
