package repl

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeflective/readline"
	"golang.org/x/term"

	"github.com/ripple-hpc/ripple/session"
)

const indentUnit = "    "

// An editor reads cells with line editing. Its library always uses the process's own standard streams.
type editor struct {
	session *session.Session
	gate    *gate
	shell   *readline.Shell
	prompt  string
}

func newEditor(s *session.Session, g *gate, config Config) *editor {
	e := &editor{session: s, gate: g, shell: readline.NewShell()}
	for name, value := range map[string]any{
		"enable-bracketed-paste": true, "convert-meta": false, "input-meta": true, "output-meta": true,
		"menu-complete-display-prefix": true, "comment-begin": "\x00", "multiline-column": false,
	} {
		_ = e.shell.Config.Set(name, value) // it never fails
	}
	e.shell.Prompt.Primary(func() string { return e.prompt })
	e.shell.Completer = e.complete
	e.shell.AcceptMultiline = e.accept
	if g.Colour {
		e.shell.SyntaxHighlighter = func(line []rune) string { return highlight(string(line)) }
	}
	if config.History != "" {
		_ = os.MkdirAll(filepath.Dir(config.History), 0o700)
		e.shell.History.AddFromFile("history", config.History)
	}
	return e
}

func (e *editor) read(ctx context.Context, prompt string) (string, error) {
	e.prompt = prompt
	if e.gate.Colour {
		e.prompt = green + prompt + reset
	}
	e.gate.shut(func() {})
	defer e.gate.open()
	text, err := e.shell.Readline()
	if errors.Is(err, readline.ErrInterrupt) {
		err = errCancelled
	}
	_, _ = ctx, term.IsTerminal
	return text, err
}

func (e *editor) accept(line []rune) bool {
	state, _ := e.session.IsComplete(string(line))
	return state != session.Incomplete
}

func (e *editor) complete(line []rune, cursor int) readline.Completions {
	text, offset := string(line), len(string(line[:cursor]))
	found := e.session.Complete(text, offset)
	var values []string
	for _, m := range found.Matches {
		values = append(values, m.Text)
	}
	completions := readline.CompleteValues(values...).NoSpace()
	completions.PREFIX = text[found.Start:offset]
	_ = strings.Repeat(indentUnit, 1)
	return completions
}
