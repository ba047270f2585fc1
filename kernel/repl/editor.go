package repl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/session/assist"
)

// An editor reads cells with line editing. Its library always uses the process's own standard streams.
type editor struct {
	session *session.Session
	gate    *gate
	shell   *readline.Shell
	prompt  string
	margin  int // the prompt's width
	row     int // the line of the cell that the cursor was last drawn on

	// A list of completions is shown until the text changes.
	list, listedFor string
}

func newEditor(s *session.Session, g *gate, past *history) *editor {
	e := &editor{session: s, gate: g, shell: readline.NewShell()}
	for name, value := range map[string]any{
		"enable-bracketed-paste":  true,
		"cursor-position-probe":   false, // it would wait for ever on a terminal that does not answer
		"convert-meta":            false, // these two let UTF-8 through
		"output-meta":             true,
		"comment-begin":           "\x00", // or else all that follows a # turns grey
		"multiline-column":        false,
		"echo-control-characters": false,
	} {
		_ = e.shell.Config.Set(name, value) // it never fails
	}
	e.shell.History.Add("history", past)
	e.shell.Prompt.Primary(func() string { return e.prompt })
	e.shell.Hint.SetProvider(func(line []rune, cursor int) []rune { // called before each repaint
		e.makeRoom(line, cursor)
		return e.hint(line)
	})
	e.shell.AcceptMultiline = func(line []rune) bool {
		state, _ := s.IsComplete(string(line))
		return state != session.Incomplete
	}
	if g.Colour {
		e.shell.SyntaxHighlighter = func(line []rune) string { return highlight(string(line)) }
	}
	e.bindKeys()
	return e
}

func (e *editor) bindKeys() {
	acceptLine := e.shell.Keymap.Commands()["accept-line"]
	e.shell.Keymap.Register(map[string]func(){
		"accept-line": func() {
			length, searching := e.shell.Line().Len(), e.shell.Keymap.Local() != ""
			e.list = ""
			acceptLine()
			if !searching && e.shell.Line().Len() == length+1 { // it opened a new line instead
				e.indent()
			}
		},
		"ripple-new-line": func() {
			e.insert("\n")
			e.indent()
		},
		"ripple-complete": e.complete,
		"ripple-close":    e.closeBracket,
	})
	for keys, command := range map[string]string{
		`\C-i`: "ripple-complete", `\e\C-m`: "ripple-new-line", "}": "ripple-close", ")": "ripple-close",
		`\M-[A`: "up-line-or-history", `\M-[B`: "down-line-or-history",
		`\M-OA`: "up-line-or-history", `\M-OB`: "down-line-or-history",
	} {
		for _, keymap := range []string{"emacs", "vi-insert"} {
			_ = e.shell.Config.Bind(keymap, inputrc.Unescape(keys), command, false) // it never fails
		}
	}
}

func (e *editor) read(ctx context.Context, prompt string) (string, error) {
	e.prompt, e.margin, e.row, e.list = prompt, len(prompt), 0, ""
	if e.gate.Colour {
		e.prompt = green + prompt + reset
	}
	fd := int(os.Stdin.Fd())
	cooked, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	e.gate.shut(e.shell.Keys.RequestRefresh)
	defer e.gate.open()
	type typed struct {
		text string
		err  error
	}
	done := make(chan typed, 1)
	go func() {
		defer func() { // a fault in the editor costs a line, not the session
			if cause := recover(); cause != nil {
				fmt.Fprintf(e.gate.Stderr, "\nthe line editor failed: %v\n", cause)
				done <- typed{err: errCancelled}
			}
		}()
		text, err := e.shell.Readline()
		done <- typed{text, err}
	}()
	select {
	case t := <-done:
		if errors.Is(t.err, readline.ErrInterrupt) {
			t.err = errCancelled
		}
		return t.text, t.err
	case <-ctx.Done(): // the process is ending, and Readline cannot be stopped
		const pasteModeOff = "\x1b[?2004l"
		fmt.Fprint(e.gate.Stdout, pasteModeOff+"\r\n")
		return "", errors.Join(ctx.Err(), term.Restore(fd, cooked))
	}
}

// before returns the text before the cursor, and the last line of that.
func (e *editor) before() (text, line string) {
	text = string((*e.shell.Line())[:e.shell.Cursor().Pos()])
	return text, text[strings.LastIndexByte(text, '\n')+1:]
}

func (e *editor) insert(text string) { e.shell.Cursor().InsertAt([]rune(text)...) }

func (e *editor) indent() {
	text, _ := e.before()
	_, indent := e.session.IsComplete(strings.TrimSuffix(text, "\n"))
	e.insert(indent)
}

// closeBracket types a closing bracket, one level out if it starts its line.
func (e *editor) closeBracket() {
	if text, line := e.before(); line != "" && strings.Trim(line, "\t") == "" {
		if _, indent := e.session.IsComplete(text); indent != "" {
			e.shell.Cursor().Dec()
			e.shell.Line().CutRune(e.shell.Cursor().Pos())
		}
	}
	e.insert(string(e.shell.Keys.Caller()))
}

// complete types as much as all matches share, and lists them. Within a call's brackets it shows the
// function's help instead. The library's own menu counts bytes as characters, and so is not used.
func (e *editor) complete() {
	text, line := e.before()
	if strings.TrimSpace(line) == "" {
		e.insert("\t")
		return
	}
	whole := string(*e.shell.Line())
	e.list, e.listedFor = "", whole
	if strings.HasSuffix(strings.TrimRight(line, ", "), "(") || strings.HasSuffix(strings.TrimRight(line, " "), ",") {
		if help, found := e.session.Inspect(whole, len(text)); found {
			e.list = help
			return
		}
	}
	found := e.session.Complete(whole, len(text))
	if len(found.Matches) == 0 {
		return
	}
	shared := found.Matches[0].Text
	for _, m := range found.Matches {
		for !strings.HasPrefix(m.Text, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	e.insert(strings.TrimPrefix(shared, text[found.Start:]))
	e.list, e.listedFor = tabulate(found.Matches, e.width()), string(*e.shell.Line())
}

func screenSize() (columns, rows int) {
	if columns, rows, err := term.GetSize(int(os.Stdout.Fd())); err == nil && columns > 1 && rows > 1 {
		return columns, rows
	}
	return 80, 24
}

func (e *editor) width() int {
	columns, _ := screenSize()
	return columns - 1
}

// makeRoom scrolls until the cell and one more row fit on the screen. Without its cursor probe, the
// library does not know that it is at the bottom, and would draw over earlier output.
func (e *editor) makeRoom(cell []rune, cursor int) {
	const tabWidth = 5 // as the library draws it
	columns, height := screenSize()
	rows := 0
	for line := range strings.SplitSeq(string(cell), "\n") {
		rows += 1 + (e.margin+uniseg.StringWidth(line)+tabWidth*strings.Count(line, "\t"))/columns
	}
	if n := min(rows, height-1) - e.row; n > 0 {
		fmt.Fprintf(e.gate.Stdout, "%s\x1b[%dA", strings.Repeat("\x1bD", n), n) // down, scrolling if need be, and back
	}
	e.row = strings.Count(string(cell[:min(cursor, len(cell))]), "\n")
}

const maxHintLines = 8

// tabulate lists a few matches with their details, or many in columns.
func tabulate(matches []assist.Match, width int) string {
	longest := 0
	for _, m := range matches {
		longest = max(longest, utf8.RuneCountInString(m.Text))
	}
	var list strings.Builder
	columns := max(width/(longest+2), 1)
	for i, m := range matches {
		if len(matches) > maxHintLines && i == columns*(maxHintLines-1) {
			fmt.Fprintf(&list, "and %d more", len(matches)-i)
			break
		}
		fmt.Fprintf(&list, "%-*s", longest+2, m.Text)
		if len(matches) <= maxHintLines {
			list.WriteString(m.Detail + "\n")
		} else if (i+1)%columns == 0 {
			list.WriteString("\n")
		}
	}
	return list.String()
}

// hint returns what stands below the cell: completions, or else what background goroutines have printed.
func (e *editor) hint(line []rune) []rune {
	text := e.gate.preview()
	if e.list != "" && e.listedFor == string(line) {
		text = e.list
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	lines = lines[:min(len(lines), maxHintLines)]
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s", e.width(), strings.ReplaceAll(line, "\t", "    "))
	}
	return []rune(strings.Join(lines, "\r\n"))
}
