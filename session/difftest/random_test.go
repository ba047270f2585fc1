package difftest

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/native"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random program")
	seeds     = flag.Uint64("seeds", 1, "how many random programs to try")
	eager     = flag.Bool("eager", false, "compile every function and loop that can be, however cold")
)

const (
	casesPerSeed = 10
	separator    = "\n-- end of case --\n"
)

// interpret runs cells in a new session.
func interpret(ctx context.Context, output io.Writer, cells ...string) error {
	_, err := execute(ctx, native.Config{Eager: *eager}, output, cells...)
	return err
}

// execute is interpret with a say in what is compiled. It is an error if the translator or the C compiler fails.
func execute(ctx context.Context, c native.Config, output io.Writer, cells ...string) ([]interpreter.HotSpot, error) {
	in, err := interpreter.New(interpreter.Config{Stdout: output, Stderr: output, Native: c})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	spots := in.HotSpots(func() {
		for i := 0; i < len(cells) && err == nil; i++ {
			_, err = in.Run(ctx, interpreter.Source{Name: "cell", Text: cells[i]})
		}
	})
	for _, spot := range spots {
		if c.Eager && spot.Fault && err == nil {
			err = errors.New(spot.String())
		}
	}
	return spots, err
}

func compileAndRun(t *testing.T, source string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testtool.Need(t, "go"), "run", "-gcflags=-N -l", "main.go")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("the program is not valid: %v\n%.2000s", err, out[max(len(out)-2000, 0):])
	}
	return string(out)
}

// TestRandomPrograms runs each case as the body of a function, and as cells between which its types are declared
// again and given more methods. Neither may change what it prints.
func TestRandomPrograms(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		p := Generate(seed, casesPerSeed)
		wants := strings.Split(compileAndRun(t, p.Source(separator)), separator)
		for i, parts := range p.Cases {
			for _, cells := range [][]string{
				{p.Declarations, "func run() {\n" + strings.Join(parts[:], "") + "}\nrun()"},
				{p.Declarations, parts[0], "func (Point) A() {}; func (Kelvin) B() {}", parts[1], p.Declarations, parts[2]},
			} {
				var got bytes.Buffer
				if err := interpret(t.Context(), &got, cells...); err != nil || got.String() != wants[i] {
					t.Errorf("seed %d, case %d, in %d cells: %v (%.1500v)\n%s",
						seed, i, len(cells), err, errors.Unwrap(err), firstDifference(got.String(), wants[i]))
					if testing.Verbose() {
						t.Log(strings.Join(cells, "\n// %%\n"))
					}
				}
			}
		}
	}
}

// TestWrittenPrograms covers what the generator leaves out, which is mostly the library.
func TestWrittenPrograms(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.go")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		if err, want := interpret(t.Context(), &got, string(text)), compileAndRun(t, string(text)); err != nil || got.String() != want {
			t.Errorf("%s: %v\n%s", path, err, firstDifference(got.String(), want))
		}
	}
	if len(paths) == 0 {
		t.Error("there are no programs")
	}
}

func firstDifference(got, want string) string {
	a, b := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	i := 0
	for i < min(len(a), len(b))-1 && a[i] == b[i] {
		i++
	}
	return fmt.Sprintf("line %d of the output is\n\t%s\nand should be\n\t%s", i+1, a[i], b[i])
}
