// Command ripple is a Jupyter kernel and a terminal REPL for experiments in high-performance
// computing. It holds the flags and the wiring, and is the only place that reads Ripple's settings
// from the environment.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/session/spmd"
)

// An exitStatus ends the program with no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake on the command line or in the environment.
type usageError struct{ error }

func main() {
	command, err := newRoot().ExecuteC()
	if err == nil {
		return
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	fmt.Fprintln(os.Stderr, "ripple:", err)
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
		os.Exit(2)
	}
	os.Exit(1)
}

func newRoot() *cobra.Command {
	root := newREPL()
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.AddCommand(newRun(), newInstall(), newTutorial(), newDoctor(), newKernel(), newWorker())
	addCompletions(root)
	return root
}

// newWorker returns the command in which a session runs its native code.
func newWorker() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return spmd.ServeWorker(args) },
	}
}

// release is the version of an archive or an image. Only the linker sets it.
var release string

// version returns the release, or else the module's version, which the go command takes from version control.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// noArguments refuses what is left on the command line.
func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError{fmt.Errorf("unexpected argument %q", args[0])}
	}
	return nil
}

// untilSignalled returns a context that ends at SIGTERM, SIGHUP or one of the extra signals. Its cause
// is the exitStatus that a shell would report. A process that fails to wind up is ended by force.
func untilSignalled(extra ...os.Signal) context.Context {
	const grace = 10 * time.Second
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range append(extra, syscall.SIGTERM, syscall.SIGHUP) {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		status := exitStatus(128 + (<-signals).(syscall.Signal))
		cancel(status)
		select {
		case <-signals:
		case <-time.After(grace):
		}
		os.Exit(int(status))
	}()
	return ctx
}

// interrupts returns a channel that gets SIGINT, which then no longer ends the process.
func interrupts() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	return signals
}

// outcome turns the result of running cells into the program's.
func outcome(ctx context.Context, failed int, err error) error {
	switch {
	case err != nil && !errors.Is(err, context.Canceled):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case failed > 0:
		return exitStatus(1)
	}
	return nil
}
