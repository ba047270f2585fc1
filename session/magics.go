package session

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/session/magic"
)

// A command is a magic. A name that starts with %% takes the rest of the cell as its body.
type command struct {
	name    string
	args    string // as %help shows them; empty if it takes none
	summary string
	choices []string // for completing its argument
	run     func(*Session, context.Context, call) error
}

// A call is what the user wrote after a magic's name.
type call struct {
	args string
	body Source
}

// refuseMagics returns an error at the first magic in the body, if it has one.
func (c call) refuseMagics(reason string) error {
	for _, part := range magic.Split(c.body.Text) {
		if part.Kind != magic.Go {
			return locate(errors.New(reason), c.body, part.Line, part.Column)
		}
	}
	return nil
}

// commands lists the magics. An entry here is all that running, %help, ?name and completion need.
func commands() []command {
	return []command{
		{"%backend", "[NAME]", "Show or switch the back end.", engine.Backends(), (*Session).backend},
		{"%device", "[KIND]", "Show or choose what stands in for a GPU.", []string{"gpu", "cpu", "emulator"}, (*Session).device},
		{"%ranks", "[N]", "Show or change the number of ranks.", nil, (*Session).ranks},
		{"%threads", "[N]", "Show or change the number of threads in each rank.", nil, (*Session).threads},
		{"%info", "", "Show the hardware, the ranks, and counts of compiles, copies and exchanges.", nil, (*Session).info},
		{"%who", "", "List the variables.", nil, (*Session).who},
		{"%reset", "", "Forget all declarations and fields. Settings stay.", nil, (*Session).reset},
		{"%log", "[LEVEL]", "Show or set how much Ripple logs.", []string{"debug", "info", "warn", "error"}, (*Session).log},
		{"%help", "[NAME]", "Show this help, or that of a name.", nil, (*Session).help},
		{"%%time", "", "Run the cell, and say how long it took and which loops ran natively.", nil, (*Session).time},
		{"%%timeit", "", "Run the cell many times, and give the mean time of one.", nil, (*Session).timeit},
		{"%%spmd", "", "Run the cell on every rank, with package mpi.", nil, (*Session).spmd},
		{"%%go", "", "Show the cell as plain Go, without running it.", nil, (*Session).lowered},
		kernelMagic("c", "C with OpenMP"),
		kernelMagic("omptarget", "C with OpenMP target"),
		kernelMagic("cuda", "CUDA"),
		kernelMagic("hip", "HIP"),
	}
}

func findMagic(name string) (command, bool) {
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], true
	}
	return command{}, false
}

func (c command) usage() string { return strings.TrimSpace(c.name + " " + c.args) }

func checkMagic(part magic.Part) error {
	if part.Kind != magic.Line && part.Kind != magic.Cell {
		return nil
	}
	c, known := findMagic(part.Name)
	if !known {
		for _, other := range commands() {
			if strings.EqualFold(strings.TrimLeft(other.name, "%"), strings.TrimLeft(part.Name, "%")) {
				return fmt.Errorf("there is no magic %s; write %s", part.Name, other.name)
			}
		}
		return fmt.Errorf("there is no magic %s; %%help lists them", part.Name)
	}
	if c.args == "" && part.Args != "" && part.Kind == magic.Cell {
		return fmt.Errorf("%s takes no arguments; start the code on the next line", c.name)
	}
	if c.args == "" && part.Args != "" {
		return fmt.Errorf("%s takes no arguments; remove %q", c.name, part.Args)
	}
	return nil
}

func (s *Session) table() *tabwriter.Writer {
	return tabwriter.NewWriter(s.board.writer(Stdout), 0, 0, 2, ' ', 0)
}

func (s *Session) who(context.Context, call) error {
	in, err := s.space.interpreter()
	if err != nil {
		return err
	}
	variables := in.Variables()
	if len(variables) == 0 {
		s.board.printf(Stdout, "No variables.\n")
	}
	table := s.table()
	for _, v := range variables {
		fmt.Fprintf(table, "%s\t%s\t%s\n", v.Name, v.Type, strings.Join(strings.Fields(v.Value), " "))
	}
	return table.Flush()
}

func (s *Session) reset(ctx context.Context, _ call) error {
	fresh, err := s.newWorkspace()
	if err != nil {
		return err
	}
	old := s.space
	s.space = fresh
	fresh.runtime.SetContext(ctx)
	s.shell.Close()
	return old.close()
}

func (s *Session) log(_ context.Context, c call) error {
	if c.args == "" {
		s.board.printf(Stdout, "%s\n", strings.ToLower(s.level.Level().String()))
	} else if s.level.UnmarshalText([]byte(c.args)) != nil {
		return fmt.Errorf("there is no log level %q; use debug, info, warn or error", c.args)
	}
	return nil
}

func (s *Session) lowered(_ context.Context, c call) error {
	in, err := s.space.interpreter()
	if err != nil {
		return err
	}
	text, err := in.Lowered(c.body)
	if err == nil {
		s.board.printf(Stdout, "%s\n", strings.TrimRight(text, "\n"))
	}
	return err
}

func (s *Session) runShell(ctx context.Context, command string) error {
	if command == "" {
		return errors.New("write a command after the !, as in !ls")
	}
	err := s.shell.Run(ctx, command, s.board.writer(Stdout), s.board.writer(Stderr))
	exit, failed := errors.AsType[*exec.ExitError](err)
	const notFound = 127
	switch {
	case failed && exit.ExitCode() == notFound:
		return fmt.Errorf("the shell found no such command (%w); if this is Go's negation, write (!%s)", err, command)
	case failed:
		return fmt.Errorf("the command failed with %w; add `|| true` to go on regardless", err)
	}
	return err
}
