// Package console is a session's sink on standard streams, for the REPL and for scripts. It writes
// escape codes only where it is told that there is a terminal.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
	"github.com/ripple-hpc/ripple/viz/terminal"
)

// spareRows keeps the top of a picture on the screen when a line or two and a prompt follow it.
const spareRows = 3

// Config says where things go.
type Config struct {
	Stdin          *Input
	Stdout, Stderr io.Writer
	// Screen gets values, pictures, help and asides. It is Stdout or Stderr.
	Screen io.Writer
	// Protocol is how Screen shows pictures.
	Protocol terminal.Protocol
	// Colour says that errors may be coloured.
	Colour bool
}

// A Console is a session.Sink.
type Console struct {
	Config

	mu       sync.Mutex
	unended  io.Writer      // the writer whose last line is unfinished, if any
	drawnID  string         // of the picture just above the cursor
	drawn    int            // its height
	clearing bool           // the next picture replaces it
	pending  *display.Data  // without a terminal: what is yet to be drawn, since it may be updated first
	held     []display.Data // without a terminal: the latest state of what was drawn before
	status   status
	err      error // the first failure to write to Stdout
}

// New returns a Console.
func New(config Config) *Console { return &Console{Config: config} }

func (c *Console) Print(stream session.Stream, text []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drawPending()
	switch stream {
	case session.Stdout:
		c.write(c.Stdout, text)
	case session.Stderr:
		c.write(c.Stderr, text)
	case session.Aside:
		c.endLine(c.Screen)
		c.write(c.Screen, text)
	}
}

func (c *Console) write(w io.Writer, text []byte) {
	if len(text) == 0 {
		return
	}
	c.hideStatus()
	_, err := w.Write(text)
	c.noteLoss(w, err)
	c.drawn, c.unended = 0, w
	if text[len(text)-1] == '\n' {
		c.unended = nil
	}
}

// noteLoss keeps the first failure to write to Stdout.
func (c *Console) noteLoss(w io.Writer, err error) {
	if err != nil && w == c.Stdout && c.err == nil {
		c.err = fmt.Errorf("output was lost: %w", err)
	}
}

// endLine moves to a fresh line, by writing to w, if w shares its page with an unfinished one.
func (c *Console) endLine(w io.Writer) {
	if c.unended == w || c.unended != nil && isTerminal(c.unended) && isTerminal(w) {
		c.write(w, []byte("\n"))
	}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (c *Console) Show(d display.Data) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drawPending()
	if d.ID != "" && !c.Protocol.Redraws() {
		c.pending = &d
		return
	}
	c.draw(d, c.clearing)
}

func (c *Console) drawPending() {
	if d := c.pending; d != nil {
		c.pending = nil
		c.draw(*d, false)
	}
}

func (c *Console) Result(d display.Data) { c.Show(d) }

// Update redraws a picture that is just above the cursor, and else draws it anew. Without a
// terminal, the states in between are left out.
func (c *Console) Update(d display.Data) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Protocol.Redraws() {
		c.draw(d, d.ID == c.drawnID)
	} else if c.pending != nil && c.pending.ID == d.ID {
		c.pending = &d
	} else if i := slices.IndexFunc(c.held, func(h display.Data) bool { return h.ID == d.ID }); i >= 0 {
		c.held[i] = d
	} else {
		c.held = append(c.held, d)
	}
}

func (c *Console) draw(d display.Data, replace bool) {
	c.hideStatus()
	defer c.showStatus()
	c.endLine(c.Screen)
	var columns, rows, previous int
	if f, ok := c.Screen.(*os.File); ok && c.Protocol != terminal.Plain {
		columns, rows, _ = term.GetSize(int(f.Fd())) // zero asks for the usual size
		if rows > 4*spareRows {
			rows -= spareRows
		}
	}
	if replace {
		previous = c.drawn
	}
	lines, err := terminal.Redraw(c.Screen, d, c.Protocol, columns, rows, previous)
	c.drawnID, c.drawn, c.clearing = d.ID, lines, false
	if _, unwritten := errors.AsType[*os.PathError](err); unwritten {
		c.noteLoss(c.Screen, err)
	} else if err != nil {
		c.write(c.Stderr, fmt.Appendf(nil, "cannot show a picture: %v\n", err))
	}
}

// Clear lets the next picture replace the last. Text that has been printed stays.
func (c *Console) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clearing = true
}

func (c *Console) Help(text string) { c.Print(session.Aside, []byte(text)) }

func (c *Console) Wants(mime string) bool { return c.Protocol.Wants(mime) }

func (c *Console) Input(ctx context.Context, p []byte) (int, error) {
	n, err := c.Stdin.Read(ctx, p)
	if c.Stdin.IsTerminal() && n > 0 && p[n-1] == '\n' { // the terminal has echoed the line
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drawn, c.unended = 0, nil
	}
	return n, err
}

// Finish ends a cell's output, with its error if it failed.
func (c *Console) Finish(failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideStatus()
	c.status = status{}
	c.drawPending()
	for _, d := range c.held {
		c.draw(d, false)
	}
	c.held, c.drawn, c.clearing = nil, 0, false
	if failure == nil {
		return
	}
	if errors.Is(failure, context.Canceled) && c.Stdin.IsTerminal() && isTerminal(c.Stderr) {
		c.unended = c.Stderr // the terminal has echoed ^C
	}
	c.endLine(c.Stderr)
	f := session.Explain(failure)
	if c.Colour {
		f.Summary = "\x1b[31m" + f.Summary + "\x1b[0m"
	}
	c.write(c.Stderr, []byte(strings.Join(append([]string{f.Summary}, f.Details...), "\n")+"\n"))
}

// FreshLine moves the cursor to the start of an empty line, as a prompt needs.
func (c *Console) FreshLine() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLine(c.Screen)
}

// Err returns the first failure to write standard output, such as a full disk.
func (c *Console) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}
