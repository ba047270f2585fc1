package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/kernel/repl"
	"github.com/ripple-hpc/ripple/session"
)

func newREPL() *cobra.Command {
	command := &cobra.Command{
		Use:   "ripple",
		Short: "Go cells, stencils and solvers, in a terminal or in Jupyter",
		Long: "Ripple runs Go cells, with stencils and solvers that it compiles for this machine.\n" +
			"With no command it is a REPL. Given piped input, it prints values and no prompts.",
		Example: "  ripple                       # a REPL; type %help there\n" +
			"  ripple install               # add Ripple to Jupyter\n" +
			"  ripple tutorial lessons      # write out the course\n" +
			"  echo 'math.Hypot(3, 4)' | ripple",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			command.SuggestionsMinimumDistance = 2
			if near := command.SuggestionsFor(args[0]); len(near) > 0 {
				return usageError{fmt.Errorf("there is no command %q; did you mean %q?", args[0], near[0])}
			}
			return usageError{fmt.Errorf("there is no command %q; to run a file, use 'ripple run %[1]s'", args[0])}
		},
		RunE: func(command *cobra.Command, _ []string) error { return runREPL(command) },
	}
	addRuntimeFlags(command)
	return command
}

func runREPL(command *cobra.Command) (err error) {
	out, err := newConsole(os.Stdout)
	if err != nil {
		return err
	}
	s, err := newSession(command, session.Config{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if !isTerminal(os.Stdin) {
		ctx := untilSignalled(os.Interrupt)
		failed, err := repl.RunPiped(ctx, s, out)
		return outcome(ctx, failed, err)
	}
	ctx := untilSignalled()
	return outcome(ctx, 0, repl.Run(ctx, s, out, repl.Config{
		Banner: session.Banner(version()), History: historyFile(), Interrupts: interrupts(),
		Plain: !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb",
	}))
}

// historyFile returns where past cells are kept, or "" for nowhere.
func historyFile() string {
	if path, set := os.LookupEnv("RIPPLE_HISTORY"); set && path == "" {
		return ""
	} else if absolute, err := filepath.Abs(path); set && err == nil {
		return absolute
	}
	state, err := userDir("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return ""
	}
	return filepath.Join(state, "ripple", "history")
}
