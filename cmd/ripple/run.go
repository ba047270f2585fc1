package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/kernel/batch"
	"github.com/ripple-hpc/ripple/kernel/notebook"
	"github.com/ripple-hpc/ripple/session"
)

func newRun() *cobra.Command {
	var options batch.Options
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a script (.rpl) or a notebook (.ipynb)",
		Long: "Run a script, whose cells are split at lines that start with \"// %%\", or a notebook.\n" +
			"Standard output holds only what cells print. Values, pictures and errors go to standard error.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError{errors.New("run takes one file, a script (.rpl) or a notebook (.ipynb)")}
			}
			return nil
		},
		Example:           "  ripple run wave.rpl --ranks 4\n  ripple run lesson.ipynb --output done.ipynb --figures figures",
		ValidArgsFunction: completeOne(cobra.ShellCompDirectiveFilterFileExt, "rpl", "ipynb"),
		RunE:              func(command *cobra.Command, args []string) error { return runFile(command, args[0], options) },
	}
	flags := command.Flags()
	flags.BoolVar(&options.KeepGoing, "keep-going", false, "run on after a cell fails (the status is still 1)")
	flags.StringVar(&options.Figures, "figures", "", "save each figure in `DIR`")
	flags.StringVarP(&options.Output, "output", "o", "", "save the executed notebook as `FILE.ipynb`")
	addRuntimeFlags(command)
	return command
}

func runFile(command *cobra.Command, path string, options batch.Options) error {
	nb, err := notebook.Read(path)
	if err != nil {
		return err
	}
	options.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for _, target := range []*string{&options.Figures, &options.Output} {
		if *target != "" {
			if *target, err = filepath.Abs(*target); err != nil {
				return err
			}
		}
	}
	out, err := newConsole(os.Stderr)
	if err != nil {
		return err
	}
	// Nobody may be there to interrupt a deadlock.
	s, err := newSession(command, session.Config{Dir: filepath.Dir(path), Deadlock: 3 * time.Second})
	if err != nil {
		return err
	}
	// A notebook was written in Jupyter, where relative paths start at its own folder.
	if notebook.IsNotebook(path) {
		if err := os.Chdir(filepath.Dir(path)); err != nil {
			return errors.Join(err, s.Close())
		}
	}
	ctx := untilSignalled(os.Interrupt)
	failed, err := batch.Run(ctx, s, nb, out, options)
	return outcome(ctx, failed, err)
}
