// Package repl reads cells from a terminal or a pipe, and runs each as soon as it is complete.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ripple-hpc/ripple/kernel/console"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/session/magic"
)

// RunPiped runs the cells in out's input, with no prompts, and returns how many failed.
func RunPiped(ctx context.Context, s *session.Session, out *console.Console) (failed int, err error) {
	for ctx.Err() == nil && out.Err() == nil {
		source := session.Source{Name: "stdin", Line: out.Stdin.Lines() + 1}
		source.Text, err = readCell(ctx, out.Stdin, func(bool) {})
		if source.Line == 1 {
			source.Text = strings.TrimPrefix(source.Text, "\uFEFF")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return failed, err
		}
		if isExit(source.Text) {
			break
		}
		failure := s.Execute(ctx, source, out)
		out.Finish(failure)
		if failure != nil {
			failed++
		}
		if err != nil {
			break
		}
	}
	return failed, out.Err()
}

// readCell reads lines until they make a cell. At the end of input it returns what it has, with io.EOF.
func readCell(ctx context.Context, in *console.Input, prompt func(first bool)) (string, error) {
	var cell magic.Gatherer
	for first := true; ; first = false {
		prompt(first)
		if line, err := in.ReadLine(ctx); err != nil || cell.Add(line) {
			return cell.Text(), err
		}
	}
}

func isExit(text string) bool {
	switch strings.TrimSpace(text) {
	case "exit()", "quit()", "%exit", "%quit":
		return true
	}
	return false
}

// Config describes an interactive REPL.
type Config struct {
	Banner string
	// History is the file that keeps past cells, or empty.
	History string
	// Plain turns line editing off, for a terminal that cannot move its cursor.
	Plain bool
	// Interrupts delivers the signals that interrupt the running cell.
	Interrupts <-chan os.Signal
}

// A reader gets one cell from the user. It returns errCancelled for Ctrl-C, and io.EOF for Ctrl-D.
type reader func(ctx context.Context, prompt string) (string, error)

var errCancelled = errors.New("cancelled")

// Run talks to a person at a terminal, until Ctrl-D or the end of ctx.
func Run(ctx context.Context, s *session.Session, out *console.Console, config Config) error {
	out.Help(config.Banner + " Ctrl-D leaves.\n")
	sink := &gate{Console: out}
	read := plainReader(out, config.Interrupts)
	if !config.Plain {
		past, err := openHistory(config.History)
		if err != nil {
			out.Print(session.Stderr, fmt.Appendf(nil, "History will not be saved: %v\n", err))
		}
		read = newEditor(s, sink, past).read
	}
	for count := 1; ctx.Err() == nil; {
		out.FreshLine()
		text, err := read(ctx, fmt.Sprintf("In [%d]: ", count))
		switch {
		case errors.Is(err, io.EOF) || err == nil && isExit(text):
			return nil
		case errors.Is(err, errCancelled) || err == nil && strings.TrimSpace(text) == "":
			continue
		case err != nil:
			return err
		}
		cell, stop := untilSignal(ctx, config.Interrupts)
		out.Finish(s.Execute(cell, session.Source{Name: fmt.Sprintf("In[%d]", count), Line: 1, Text: text}, sink))
		stop()
		count++
	}
	return ctx.Err()
}

// untilSignal returns a context that ends at the next signal. Earlier ones do not count.
func untilSignal(ctx context.Context, signals <-chan os.Signal) (context.Context, func()) {
	for len(signals) > 0 {
		<-signals
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		cancel()
		<-done
	}
}

func plainReader(out *console.Console, interrupts <-chan os.Signal) reader {
	return func(ctx context.Context, prompt string) (string, error) {
		ctx, stop := untilSignal(ctx, interrupts)
		defer stop()
		text, err := readCell(ctx, out.Stdin, func(first bool) {
			if !first {
				prompt = fmt.Sprintf("%*s", len(prompt), "...: ")
			}
			fmt.Fprint(out.Stderr, prompt)
		})
		if err != nil {
			fmt.Fprintln(out.Stderr)
		}
		if errors.Is(err, context.Canceled) {
			err = errCancelled
		}
		return text, err
	}
}
