package main

import (
	"bufio"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	endlessOperator = `g := NewGrid(Shape(90, 20)); u := g.TimeField("u"); op := NewOperator(Eq(u.Next(), u+g.X()))`
	underWay        = `\[[#.]{10}\] step \d+ of 1000000000, [\d.]+ steps/s, \S+ left`
)

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	newHome(t).terminal("--backend", "go").press("", `In \[1\]:`).
		press(endlessOperator+"\r", `In \[2\]:`).
		press("op.Run(1e9, 1)\r", `op.Run\(1e9, 1\)\n`+underWay).
		press(ctrlC, `op.Run\(1e9, 1\)\n[^/]*interrupted after[^/]*In \[3\]:`).
		press("op.Run(1e9, 1, Live(u))\r", `Live\(u\)\)\n[^\n]*u, t = [^=/]*\n`+underWay).
		press(ctrlC, `^[^/]*interrupted after[^/]*In \[4\]:`).
		leave()
}

func TestProgressWithNoTerminal(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("s.rpl", endlessOperator+"\nop.Run(1e9, 1)")
	cmd, stdout := h.rippleCommand("run", "--backend", "go", "s.rpl"), &strings.Builder{}
	pipe, err := cmd.StderrPipe()
	h.check(err)
	cmd.Stdout = stdout
	h.check(cmd.Start())
	stderr := bufio.NewReader(pipe)
	first, err := stderr.ReadString('\n')
	h.check(err)
	h.check(cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(stderr)
	want := regexp.MustCompile(`^(` + underWay + `\n)+step \d+ of \d+, \S+ steps/s, took \S+\ns.rpl:2:4: [^\x1b\r]*$`)
	if text := first + string(rest); cmd.Wait() == nil || stdout.Len() > 0 || !want.MatchString(text) {
		t.Errorf("it printed %q, and on standard error %q", stdout, text)
	}
}

func TestAFailedSolveDrawsItsHistory(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("s.rpl", `p := NewGrid(Shape(30, 30)).Field("p").Dirichlet(0); Solve(Eq(-Laplace(p), 1), p, CG, NoPrecond, MaxIter(3))`)
	h.ripple("run", "--backend", "go", "--figures", ".", "s.rpl").want(1, `^$`, `Figure The solve failed: CG, .* 3 iterations\]\ns.rpl:1:`)
	if !strings.HasPrefix(h.read("s-001.png"), "\x89PNG") {
		t.Error("the figure is no PNG")
	}
}
