package console

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// Where a status cannot be replaced, each is a line of its own, and they come ever more rarely.
const firstLogGap, longestLogGap = 2 * time.Second, time.Minute

// status is how far a long run has come.
type status struct {
	text    string // that a terminal should show below all else
	visible bool
	logged  time.Time
	gap     time.Duration
}

// Status shows progress on standard error. On a terminal it is one line, which goes when the run ends.
func (c *Console) Status(text string, final bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.status
	switch {
	case c.Protocol.Redraws() && isTerminal(c.Stderr):
		if c.hideStatus(); final {
			text = ""
		}
		s.text = text
		c.showStatus()
	case final || time.Since(s.logged) >= s.gap:
		c.endLine(c.Stderr)
		c.write(c.Stderr, []byte(text+"\n"))
		if s.logged, s.gap = time.Now(), min(max(2*s.gap, firstLogGap), longestLogGap); final {
			s.gap = 0
		}
	}
}

// showStatus writes the status on the cursor's line, if that is empty, and leaves the cursor at its start.
// So a picture above can still be redrawn in place.
func (c *Console) showStatus() {
	f, ok := c.Stderr.(*os.File)
	if !ok || c.status.text == "" || c.unended != nil && isTerminal(c.unended) {
		return
	}
	columns, _, err := term.GetSize(int(f.Fd()))
	if err != nil || columns < 2 {
		columns = 80
	}
	fmt.Fprintf(f, "%.*s\r", columns-1, c.status.text)
	c.status.visible = true
}

func (c *Console) hideStatus() {
	if c.status.visible {
		fmt.Fprint(c.Stderr, "\r\x1b[K")
		c.status.visible = false
	}
}
