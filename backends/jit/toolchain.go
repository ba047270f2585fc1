// Package jit compiles C to shared objects, caches them, and loads them.
//
// The cache is private to the user and may be shared by any number of
// processes. Everything in it can be made again, so it is safe to delete.
package jit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Toolchain is a C compiler and its flags.
type Toolchain struct {
	Command []string // the compiler, or a wrapper and the compiler
	Flags   []string // the user's
	stamp   string   // changes when the compiler does
}

// FindToolchain looks for the compiler that cc names, or for a usual one if cc is empty.
func FindToolchain(cc, flags []string) (*Toolchain, error) {
	choices := [][]string{{"gcc"}, {"clang"}, {"cc"}}
	if len(cc) > 0 {
		choices = [][]string{cc}
	}
	for _, command := range choices {
		if _, err := exec.LookPath(command[0]); err == nil {
			return &Toolchain{Command: command, Flags: flags, stamp: stamp(command)}, nil
		}
	}
	if len(cc) > 0 {
		return nil, fmt.Errorf("the C compiler %q, which CC names, was not found; correct or unset CC", cc[0])
	}
	return nil, errors.New("no C compiler was found; install gcc (apt install gcc) or clang with libomp, or name one in CC")
}

// stamp identifies the programs in a command without running them, which would take longer than loading a kernel.
func stamp(command []string) string {
	text := ""
	for _, word := range command {
		if path, err := exec.LookPath(word); err == nil {
			if info, err := os.Stat(path); err == nil {
				text += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return text
}

// arguments returns the command line up to the file names. The user's flags
// follow ours, so they win, except that a blow-up must stay detectable.
func (t *Toolchain) arguments() []string {
	native := "-march=native"
	if runtime.GOARCH != "amd64" {
		native = "-mcpu=native"
	}
	ours := []string{"-O2", native, "-fopenmp", "-fPIC", "-shared", "-pipe", "-ffp-contract=off", "-fno-math-errno", "-Wno-psabi"}
	return slices.Concat(t.Command, ours, t.Flags, []string{"-fno-finite-math-only"})
}

// CompileError is a compiler's failure.
type CompileError struct {
	Name    string
	Command []string
	Output  string
	Err     error
}

func (e *CompileError) Error() string {
	words := slices.Clone(e.Command)
	for i, word := range words {
		if strings.ContainsAny(word, " \t\n\"'$\\") {
			words[i] = strconv.Quote(word)
		}
	}
	const most = 2000
	output := strings.TrimSpace(e.Output)
	if len(output) > most {
		output = strings.ToValidUTF8(output[:most], "") + "…"
	}
	return fmt.Sprintf("the C compiler failed on %s (%v); check CC and RIPPLE_CFLAGS, or use the go back end\n$ %s\n%s",
		e.Name, e.Err, strings.Join(words, " "), output)
}

func (e *CompileError) Unwrap() error { return e.Err }

func (t *Toolchain) compile(ctx context.Context, name, source, object string) error {
	args := append(t.arguments(), source, "-o", object, "-lm")
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// The driver has children of its own, which must stop with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		_, err = os.Stat(object)
	}
	if err != nil {
		return &CompileError{name, args, string(output), err}
	}
	return nil
}
