package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

// TestScripts runs each script on each back end. A script states its results in comments:
//
//	// want NAME = VALUE ± RELATIVE_TOLERANCE
//	// want NAME <= LIMIT
//	// want error PATTERN
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testtool.Root(t), "cmd", "ripple", "testdata", "scripts", "*.rpl"))
	if len(paths) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, path := range paths {
		for _, backend := range []string{"go", "openmp"} {
			t.Run(filepath.Base(path)+"/"+backend, func(t *testing.T) {
				t.Parallel()
				if backend == "openmp" {
					testtool.Need(t, "gcc")
				}
				h := newHome(t)
				script, err := os.ReadFile(path)
				h.check(err)
				h.write("s.rpl", string(script))
				checkWants(string(script), h.ripple("run", "--backend", backend, "s.rpl"))
			})
		}
	}
}

func checkWants(script string, r result) {
	wants := regexp.MustCompile(`(?m)^// want (\S+) (.*)`).FindAllStringSubmatch(script, -1)
	if len(wants) == 0 {
		r.Fatal("the script wants nothing")
	}
	if wants[0][1] == "error" {
		r.want(1, ``, "(?i)"+wants[0][2])
		return
	}
	r.want(0, ``, ``)
	for _, want := range wants {
		got, value, tolerance := math.NaN(), 0.0, 0.0
		if printed := regexp.MustCompile(`(?m)^` + want[1] + ` (\S+)$`).FindStringSubmatch(r.stdout); printed != nil {
			got, _ = strconv.ParseFloat(printed[1], 64)
		}
		holds := false
		if _, err := fmt.Sscanf(want[2], "<= %g", &value); err == nil {
			holds = got <= value
		} else if _, err := fmt.Sscanf(want[2], "= %g ± %g", &value, &tolerance); err == nil {
			holds = math.Abs(got-value) <= tolerance*math.Abs(value)
		}
		if !holds {
			r.Errorf("%s is %g, want %s", want[1], got, want[2])
		}
	}
}

func TestCompilerSettings(t *testing.T) {
	gcc := testtool.Need(t, "gcc")
	h := newHome(t)
	h.write("my tools/cc", "#!/bin/sh\nprintf '<%s>' \"$@\" >>\"$HOME/arguments\"\nexec "+gcc+" \"$@\"\n")
	h.write("a.rpl", "os.Chdir(`/`)\n%backend\n%threads\n"+smallWave)
	h.with(`CC='./my tools/cc'`, `RIPPLE_CFLAGS=-DA="1 + 1" -UA -DB -UB -DB`, "RIPPLE_CACHE=jit",
		"RIPPLE_BACKEND=go", "RIPPLE_THREADS=3").ripple("run", "a.rpl", "--backend", "openmp").want(0, `^openmp\n3\n$`, ``)
	if got := h.read("arguments"); !strings.Contains(got, "<-DA=1 + 1><-UA><-DB><-UB><-DB>") {
		t.Errorf("the compiler got %s", got)
	}
	if entries, _ := os.ReadDir(filepath.Join(h.dir, "jit")); len(entries) == 0 {
		t.Error("RIPPLE_CACHE is empty")
	}
}

func TestWaveWithNoCompiler(t *testing.T) {
	h := newHome(t).with("PATH=")
	h.write("a.rpl", smallWave+"\n// %%\nu.Set(2*u)")
	h.ripple("run", "a.rpl", "--backend", "openmp").want(1, `^$`, `no C compiler`)
	r := h.ripple("run", "a.rpl", "--figures", ".")
	if r.want(0, `^$`, `^[^\x1b]*$`); strings.Count(r.stderr, "no C compiler") != 1 {
		t.Errorf("the notice is not given once:\n%s", r.stderr)
	}
	for _, name := range []string{"a-001.png", "a-002.png"} {
		_, err := png.Decode(strings.NewReader(h.read(name)))
		h.check(err)
	}
}

const smallWave = `g := NewGrid(Shape(41, 41)); u := g.TimeField("u", TimeOrder(2)).Set(Sin(9*g.X())); ` +
	`op := NewOperator(Eq(Dtt(u), Laplace(u)).For(u.Next())); _ = op.Run(20, 0.01, Live(u, Title("Ripples")))`

func TestShippedExamplesRun(t *testing.T) {
	root := testtool.Root(t)
	scripts, _ := filepath.Glob(filepath.Join(root, "examples", "*.rpl"))
	notebooks, _ := filepath.Glob(filepath.Join(root, "notebooks", "*.ipynb"))
	for _, path := range append(scripts, notebooks...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			h := newHome(t).with("RIPPLE_DEVICE=cpu") // as the offloading lesson asks, with no GPU
			r := h.ripple("run", path, "--output", "done.ipynb")
			r.want(0, ``, ``)
			if script, _ := os.ReadFile(path); strings.Contains(string(script), "\n// want ") {
				checkWants(string(script), r)
			}
			if !strings.Contains(h.read("done.ipynb"), `"image/png"`) {
				t.Error("it draws nothing")
			}
		})
	}
}

const failingScript = "fmt.Println(1)\n6 * 7\n// %% Two\n\nx := missing\n// %%\nfmt.Println(3)\n"

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	h := newHome(t)
	for name, script := range map[string]string{
		"a.rpl":       failingScript,
		"sub/A B.RPL": "\uFEFF" + strings.ReplaceAll(failingScript, "\n", "\r\n") + "\r\n\r\n",
	} {
		h.write(name, script)
		h.ripple("run", name).want(1, `^1\n$`, `^42\n`+name+`:5:6: [^\x1b]*$`)
		h.ripple("run", name, "--keep-going").want(1, `^1\n3\n$`, name+`:5:6: `)
	}
}

func TestRunDoesNotHangInADeadlock(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("a.rpl", "\n<-make(chan int)")
	h.ripple("run", "a.rpl").want(1, `^$`, `^a.rpl:2:.*deadlock`)
}

func TestLostWorkerIsReplaced(t *testing.T) {
	h := newHome(t)
	// The compiler is a child of the worker, so this one can end it.
	h.write("cc", "#!/bin/sh\nkill -KILL $PPID\n")
	h.write("a.rpl", "kept := 7\n"+smallWave+"\n// %%\n%backend go\nu.Sum()\n// %%\n"+smallWave+"\nfmt.Println(kept)")
	h.with("CC=./cc").ripple("run", "a.rpl", "--keep-going").want(1, `^7\n$`, `a.rpl:2:.*worker.*a.rpl:5:.*lost`)
}

func TestRunLosesNoOutput(t *testing.T) {
	h := newHome(t)
	h.write("a.rpl", `for range 3000 { fmt.Println(strings.Repeat("x", 9999)) }`)
	if r := h.ripple("run", "a.rpl", "--output", "a.ipynb"); r.status != 0 || len(r.stdout) != 30_000_000 {
		t.Errorf("status %d, with %d bytes", r.status, len(r.stdout))
	}
	if saved := h.read("a.ipynb"); len(saved) > 3<<20 || !strings.Contains(saved, "bytes left out") {
		t.Errorf("the notebook has %d bytes", len(saved))
	}
}

const sampleNotebook = `{"nbformat": 4, "nbformat_minor": 5, "metadata": {"mine": 12345678901234567890}, "cells": [
 {"cell_type": "markdown", "id": "a", "metadata": {}, "source": "# <Title>"},
 {"cell_type": "code", "id": "b", "metadata": {"tags": ["kept"]}, "execution_count": 9, "outputs": [], "source": [
  "text, _ := os.ReadFile(\"beside.txt\")\n", "fmt.Println(string(text))\n",
  "display.Show(display.SVG(\"<svg>old</svg>\").WithID(\"it\"))\n", "display.JSON([]int{1})"]},
 {"cell_type": "code", "id": "c", "metadata": {}, "execution_count": null, "outputs": [], "source": ""},
 {"cell_type": "code", "id": "d", "metadata": {}, "execution_count": null, "outputs": [], "source":
  "display.Update(display.SVG(\"<svg>new</svg>\").WithID(\"it\"))\npanic(1)"},
 {"cell_type": "code", "id": "e", "metadata": {}, "execution_count": 3, "source": "1",
  "outputs": [{"output_type": "stream", "name": "stdout", "text": "stale"}]}]}`

func TestRunNotebook(t *testing.T) {
	h := newHome(t)
	h.write("work/N.IPYNB", "\uFEFF"+sampleNotebook)
	h.write("work/beside.txt", "found")
	h.ripple("run", "work/N.IPYNB", "--output", "out/n.ipynb", "--figures", "figures").
		want(1, `^found\n$`, `work/N.IPYNB:cell 2:2:1: `)
	if figure := h.read("figures/N-001.svg"); figure != "<svg>new</svg>" {
		t.Errorf("the figure is %s", figure)
	}
	saved := h.read("out/n.ipynb")
	for text, want := range map[string]bool{
		"# <Title>": true, "12345678901234567890": true, `"kept"`: true, `"<svg>new</svg>"`: true, "stale": false,
	} {
		if strings.Contains(saved, text) != want {
			t.Errorf("holds %s is not %v in\n%s", text, want, saved)
		}
	}
	var nb struct {
		Cells []struct {
			Count   int `json:"execution_count"`
			Outputs []struct {
				Type string `json:"output_type"`
			}
		}
	}
	h.check(json.Unmarshal([]byte(saved), &nb))
	const want = "[{0 []} {1 [{stream} {display_data} {execute_result}]} {0 []} {2 [{error}]} {0 []}]"
	if got := fmt.Sprint(nb.Cells); got != want {
		t.Errorf("the cells are %s", got)
	}

	h.write("a.rpl", failingScript)
	h.ripple("run", "a.rpl", "--output", "a.ipynb").want(1, ``, ``)
	validate := "import json, sys, nbformat; [nbformat.validate(json.load(open(p))) for p in sys.argv[1:]]"
	h.run(h.command(testtool.NeedPython(t, "nbformat"), "-c", validate, "out/n.ipynb", "a.ipynb")).want(0, ``, `^$`)
}

func TestRunRefusesBeforeItStarts(t *testing.T) {
	h := newHome(t)
	h.write("a.rpl", failingScript)
	h.ripple("run", "a.rpl", "--output", "a.rpl").want(1, `^$`, `must end in .ipynb`)
	h.ripple("run", "a.rpl", "--figures", "a.rpl").want(1, `^$`, `cannot save figures`)
	for content, want := range map[string]string{
		"{\n\"cells\": [,":                 `n.ipynb:2: not a notebook`,
		"null":                             `not a notebook in format 4`,
		`{"nbformat": 4, "cells": [null]}`: `entry 1 of its cells`,
		`{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"language": "python"}}}`: `is in python`,
	} {
		h.write("n.ipynb", content)
		h.ripple("run", "n.ipynb").want(1, `^$`, want)
	}
}

func TestSignalledRunLeavesNoProcess(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		h := newHome(t)
		// The shell's processes hold a named pipe open, so its end shows that all are gone.
		h.check(syscall.Mkfifo(filepath.Join(h.dir, "alive"), 0o600))
		h.write("a.rpl", "!exec >alive; sleep 3600 & echo started; sleep 3600\n// %%\nos.Mkdir(`ran`, 0o700)")
		cmd := h.rippleCommand("run", "a.rpl", "--keep-going", "--output", "a.ipynb")
		h.check(cmd.Start())
		alive, err := os.Open(filepath.Join(h.dir, "alive"))
		h.check(err)
		_, err = bufio.NewReader(alive).ReadString('\n')
		h.check(err)
		h.check(cmd.Process.Signal(signal))
		_, err = io.ReadAll(alive)
		h.check(errors.Join(err, alive.Close()))
		_ = cmd.Wait()
		if _, err := os.Stat(filepath.Join(h.dir, "ran")); err == nil || cmd.ProcessState.ExitCode() != status {
			t.Errorf("after %v: %v, and the next cell gave %v", signal, cmd.ProcessState, err)
		}
		if signal != syscall.SIGKILL && !strings.Contains(h.read("a.ipynb"), `"interrupted"`) {
			t.Errorf("after %v the notebook does not tell of it", signal)
		}
	}
}
