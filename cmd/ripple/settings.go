package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ripple-hpc/ripple/backends/cluster"
	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/kernel/console"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/terminal"
)

// addRuntimeFlags gives a command the flags that runtimeConfig reads.
func addRuntimeFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.String("backend", "", "back end `NAME`: auto, go, openmp, omptarget, cuda or hip (default $RIPPLE_BACKEND, or auto)")
	flags.String("ranks", "", "use `N` ranks (default $RIPPLE_RANKS, or 1)")
	flags.String("threads", "", "use `N` threads in each rank (default $RIPPLE_THREADS, or its share of the cores)")
	flags.String("mpi", "", "start ranks with the MPI `NAME`: openmpi or mpich (default $RIPPLE_MPI, or that of mpiexec)")
	flags.String("hosts", "", "start ranks on the hosts in `LIST`, as in a,b or a:4,b:2 (default $RIPPLE_HOSTS, or this machine)")
	flags.String("launcher", "", "start ranks with the command `LINE` (default $RIPPLE_LAUNCHER, or mpiexec, or srun under Slurm)")
}

// setting returns a flag's value or else that of its RIPPLE_ variable, and the name under which it was given.
func setting(command *cobra.Command, name string) (value, origin string) {
	if flag := command.Flags().Lookup(name); flag != nil && flag.Changed {
		return strings.TrimSpace(flag.Value.String()), "--" + name
	}
	origin = "RIPPLE_" + strings.ToUpper(name)
	return strings.TrimSpace(os.Getenv(origin)), origin
}

// countSetting returns a positive setting, or zero if it is not set.
func countSetting(command *cobra.Command, name string) (int, error) {
	value, origin := setting(command, name)
	if value == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return 0, usageError{fmt.Errorf("%s must be a whole number of 1 or more, not %q", origin, value)}
	}
	return n, nil
}

// words splits a setting as a shell would.
func words(value, origin string) ([]string, error) {
	list, err := shellquote.Split(value)
	if err != nil {
		return nil, usageError{fmt.Errorf("cannot split %s into words: %w", origin, err)}
	}
	return list, nil
}

// commandLine is words for a setting that starts with a program, which must still be found after a change of directory.
func commandLine(value, origin string) ([]string, error) {
	line, err := words(value, origin)
	if len(line) > 0 && strings.Contains(line[0], "/") {
		line[0], err = filepath.Abs(line[0])
	}
	return line, err
}

// site reads how and where ranks are started.
func site(command *cobra.Command) (s cluster.Site, err error) {
	name, _ := setting(command, "mpi")
	s.MPI = strings.ToLower(name)
	hosts, _ := setting(command, "hosts")
	s.Hosts = strings.Fields(strings.ReplaceAll(hosts, ",", " "))
	if os.Getenv("SLURM_JOB_ID") != "" {
		s.Allocation = os.Getenv("SLURM_JOB_NODELIST")
	}
	if s.Launcher, err = commandLine(setting(command, "launcher")); err != nil {
		return s, err
	}
	if s.MPICC, err = commandLine(setting(command, "mpicc")); err != nil {
		return s, err
	}
	if err := s.Check(); err != nil {
		return s, usageError{err}
	}
	return s, nil
}

func deviceSettings(command *cobra.Command) (s device.Settings, err error) {
	kind, _ := setting(command, "device")
	s = device.Settings{Kind: strings.ToLower(kind), Compilers: map[string][]string{}, Flags: map[string][]string{}}
	for _, backend := range device.Backends() {
		if s.Compilers[backend], err = commandLine(setting(command, backend+"_cc")); err != nil {
			return s, err
		}
		if s.Flags[backend], err = words(setting(command, backend+"_flags")); err != nil {
			return s, err
		}
	}
	if err := s.Check(); err != nil {
		return s, usageError{err}
	}
	return s, nil
}

// runtimeConfig reads how the DSL is to compute. Its paths are absolute, since a cell may change the directory.
func runtimeConfig(command *cobra.Command) (c dsl.Config, err error) {
	backend, origin := setting(command, "backend")
	if c.Backend = strings.ToLower(backend); c.Backend != "" && !slices.Contains(engine.Backends(), c.Backend) {
		return c, usageError{fmt.Errorf("%s must be one of %s, not %q", origin, strings.Join(engine.Backends(), ", "), backend)}
	}
	if c.Ranks, err = countSetting(command, "ranks"); err != nil {
		return c, err
	}
	if c.Threads, err = countSetting(command, "threads"); err != nil {
		return c, err
	}
	if cache := os.Getenv("RIPPLE_CACHE"); cache != "" {
		if c.CacheDir, err = filepath.Abs(cache); err != nil {
			return c, err
		}
	}
	if c.CC, err = commandLine(os.Getenv("CC"), "CC"); err != nil {
		return c, err
	}
	if c.CFlags, err = words(setting(command, "cflags")); err != nil {
		return c, err
	}
	if c.Site, err = site(command); err != nil {
		return c, err
	}
	if c.Device, err = deviceSettings(command); err != nil {
		return c, err
	}
	self, err := os.Executable()
	c.Worker = []string{self, "worker"}
	return c, err
}

func logLevel(command *cobra.Command) (slog.Level, error) {
	level := slog.LevelWarn
	if value, origin := setting(command, "log"); value != "" && level.UnmarshalText([]byte(value)) != nil {
		return level, usageError{fmt.Errorf("%s must be debug, info, warn or error, not %q", origin, value)}
	}
	return level, nil
}

// newSession starts a session with the user's settings added to config. An empty Dir is the current folder.
func newSession(command *cobra.Command, config session.Config) (*session.Session, error) {
	var err error
	if config.Runtime, err = runtimeConfig(command); err != nil {
		return nil, err
	}
	if config.LogLevel, err = logLevel(command); err != nil {
		return nil, err
	}
	if config.Dir, err = filepath.Abs(config.Dir); err != nil {
		return nil, err
	}
	return session.New(config)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// newConsole returns a sink on the standard streams, with values and pictures on screen.
func newConsole(screen *os.File) (*console.Console, error) {
	protocol := terminal.Detect(os.Getenv, isTerminal(screen))
	if name := os.Getenv("RIPPLE_GRAPHICS"); name != "" {
		chosen, err := terminal.ParseProtocol(name)
		if err != nil {
			return nil, usageError{fmt.Errorf("RIPPLE_GRAPHICS: %w", err)}
		}
		if isTerminal(screen) {
			protocol = chosen
		}
	}
	return console.New(console.Config{
		Stdin: console.NewInput(os.Stdin), Stdout: os.Stdout, Stderr: os.Stderr, Screen: screen, Protocol: protocol,
		Colour: terminal.Detect(os.Getenv, isTerminal(os.Stderr)) > terminal.Shades,
	}), nil
}

// userDir returns the folder that variable names, or else the one at fallback under the home folder.
func userDir(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, fallback), err
}
