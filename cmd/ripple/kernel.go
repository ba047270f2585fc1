package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/ripple-hpc/ripple/kernel/jupyter"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/session/shell"
)

func newKernel() *cobra.Command {
	var file string
	command := &cobra.Command{
		Use:   "kernel -f FILE",
		Short: "Serve as a Jupyter kernel (Jupyter runs this)",
		// Some clients, such as `jupyter run`, pass their own arguments on to the kernel.
		Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, _ []string) error { return runKernel(command, file) },
	}
	command.Flags().StringVarP(&file, "connection-file", "f", "", "the connection `FILE` that Jupyter wrote")
	addRuntimeFlags(command)
	return command
}

func runKernel(command *cobra.Command, file string) error {
	if file == "" {
		return usageError{errors.New("kernel needs -f FILE; run 'ripple install', and let Jupyter start it")}
	}
	config := jupyter.Config{Version: version(), Interrupts: interrupts()}
	var err error
	if config.Connection, err = jupyter.ReadConnection(file); err != nil {
		return err
	}
	level, err := logLevel(command)
	if err != nil {
		return err
	}
	config.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	kernel, err := jupyter.Listen(config)
	if err != nil {
		return err
	}
	defer kernel.Close()
	s, err := newSession(command, session.Config{})
	if err != nil {
		return err
	}
	// Jupyter starts a kernel as the leader of a new session, so its group holds only what cells start.
	if leader, err := unix.Getsid(0); err == nil && leader == os.Getpid() {
		guard, err := shell.GuardOwnGroup()
		if err != nil {
			config.Log.Warn("processes that cells start may outlive the kernel", "cause", err)
		}
		defer runtime.KeepAlive(guard)
	}
	kernel.Serve(whileJupyterLives(untilSignalled()), s)
	return s.Close()
}

// whileJupyterLives returns a context that ends if the Jupyter that started this process dies.
func whileJupyterLives(ctx context.Context) context.Context {
	parent := os.Getppid()
	if os.Getenv("JPY_PARENT_PID") != strconv.Itoa(parent) {
		return ctx
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for os.Getppid() == parent {
			time.Sleep(time.Second)
		}
	}()
	return ctx
}
