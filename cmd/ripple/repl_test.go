package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
)

const (
	ctrlC, ctrlD, ctrlR = "\x03", "\x04", "\x12"
	up                  = "\x1b[A"
)

// A tty is ripple on a pseudo-terminal, with an emulator to show what a person would see.
type tty struct {
	*home
	cmd    *exec.Cmd
	keys   *os.File
	screen vt10x.Terminal

	mu  sync.Mutex
	raw strings.Builder
}

func (h *home) terminal(args ...string) *tty {
	h.Helper()
	const columns, rows = 100, 24
	t := &tty{home: h, cmd: h.rippleCommand(args...), screen: vt10x.New(vt10x.WithSize(columns, rows))}
	var err error
	t.keys, err = pty.StartWithSize(t.cmd, &pty.Winsize{Cols: columns, Rows: rows})
	h.check(err)
	h.Cleanup(func() {
		_ = t.keys.Close()
		_ = t.cmd.Wait()
	})
	go func() {
		for output := bufio.NewReader(io.TeeReader(t.keys, t)); t.screen.Parse(output) == nil; {
			continue
		}
	}()
	return t
}

func (t *tty) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.Write(p)
}

func (t *tty) hasColour() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return regexp.MustCompile(`\x1b\[(\d+;)*(3[0-8]|4[0-8]|9\d)[;m]`).MatchString(t.raw.String())
}

// press types keys, and waits until the screen's text ends in a match for pattern.
func (t *tty) press(keys, pattern string) *tty {
	t.Helper()
	_, err := t.keys.WriteString(keys)
	t.check(err)
	var text string
	want, lineEnds := regexp.MustCompile(pattern+`$`), regexp.MustCompile(` +\n`)
	if !eventually(func() bool {
		text = strings.TrimRight(lineEnds.ReplaceAllString(t.screen.String(), "\n"), "\n")
		return want.MatchString(text)
	}) {
		t.Fatalf("after %q the screen does not end in %q:\n%s", keys, pattern, text)
	}
	return t
}

func (t *tty) leave() {
	t.Helper()
	t.press(ctrlD, ``)
	t.check(t.cmd.Wait())
}

func TestREPLEditing(t *testing.T) {
	term := newHome(t).terminal().press("", `In \[1\]:`).
		press("αβ := 20\r", `In \[2\]:`).
		press("!seq 30\r", `30\nIn \[3\]:`).
		press("if αβ > 1 {\rαβ++\r}", `29\n30\nIn \[3\]: if αβ > 1 \{\n {9,}αβ\+\+\n {8}\}`).
		press(up+"\x05; αβ *= 2\r", `In \[4\]:`).
		press("α\t", `In \[4\]: αβ\nαβ +int`).
		press("\r", `\n42\nIn \[5\]:`).
		press("strings.ToU\t", `strings.ToUpper\nToUpper .*\nToUpperSpecial .*`).
		press("(\t", `ToUpper returns(?s).*`).
		press(ctrlC, `ToUpper\(\nIn \[5\]:`).
		press("\x1b[200~a := `x\r\ty`\rlen(a)\x1b[201~", `In \[5\]: a := .x\n +y.\n +len\(a\)`).
		press("\r", `\n4\nIn \[6\]:`).
		press(`fmt.Print("no newline")`+"\r", `\nno newline\nIn \[7\]:`)
	if !term.hasColour() {
		t.Error("there is no colour")
	}
	term.leave()
}

func TestREPLInterruptsAndInput(t *testing.T) {
	newHome(t).terminal().press("", `In \[1\]:`).
		press("n := 1; fmt.Println(`busy`); for {}\r", `\nbusy`).
		press(ctrlC, `In\[1\]:1:\d+: .*interrupted(?s).*In \[2\]:`).
		press("fmt.Print(`n? `); fmt.Scan(&n)\r", `\nn\?`).
		press(ctrlC, `interrupted(?s).*In \[3\]:`).
		press("fmt.Print(`again? `); fmt.Scan(&n); n + 1\r", `\nagain\?`).
		press("41\r", `again\? 41\n42\nIn \[4\]:`).
		press("go func() { for { if _, e := os.Stat(`go`); e == nil { fmt.Println(`late`); return } } }()\r", `In \[5\]:`).
		press("n", `In \[5\]: n`).
		create("go").
		press("", `In \[5\]: n\nlate`).
		press("\r", `In \[5\]: n\nlate\n41\nIn \[6\]:`).
		leave()
}

func (t *tty) create(name string) *tty {
	t.write(name, "")
	return t
}

func TestREPLHistoryPersistsWithoutColour(t *testing.T) {
	h := newHome(t).with("NO_COLOR=1")
	first := h.terminal().press("", `In \[1\]:`).
		press("max(1,\r77)\r", `\n77\nIn \[2\]:`).
		press("missing\r", `undefined(?s).*In \[3\]:`)
	if first.leave(); first.hasColour() {
		t.Error("NO_COLOR is ignored")
	}
	h.terminal().press("", `In \[1\]:`).
		press(up, `In \[1\]: missing`).
		press(ctrlC, `missing\nIn \[1\]:`).
		press(ctrlR+"max", `max(?s).*77.*`).
		press("\r", `\n77\nIn \[2\]:`).
		leave()
}

func TestREPLRedrawsLivePicturesInPlace(t *testing.T) {
	term := newHome(t).terminal("--backend", "go").press("", `In \[1\]:`).
		press(smallWave+"\r", `Ripples(?s).*▀.*\nIn \[2\]:`).
		press("op.Run(1e9, 0.01, Live(u, Title(`Again`)))\r", `Again.\)\)\)\n[^\n]*Again, t = \d\d(?s).*`).
		press(ctrlC, `interrupted(?s).*In \[3\]:`).
		press("op.Time() > 0.2\r", `\ntrue\nIn \[4\]:`).
		press("display.Show(display.Text(`a\rb`).WithID(`t`)); display.Update(display.Text(`c`).WithID(`t`))\r",
			`WithID\(.t.\)\)\nc\nIn \[5\]:`)
	term.leave()
}

func TestREPLOnADumbTerminal(t *testing.T) {
	term := newHome(t).with("TERM=dumb").terminal().press("", `In \[1\]:`).
		press("max(1,\r", `\.\.\.:`).
		press("2)\r", `\n2\nIn \[2\]:`).
		press(ctrlC, `\nIn \[2\]:`)
	term.leave()
	term.mu.Lock()
	defer term.mu.Unlock()
	if strings.Contains(term.raw.String(), "\x1b") {
		t.Errorf("there are escape codes in %q", term.raw.String())
	}
}
