package repl

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/ripple-hpc/ripple/kernel/console"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

const (
	maxHeld    = 1 << 20 // bytes that wait for the user to finish a cell
	maxPreview = 1 << 10
)

// A gate keeps the output of background goroutines out of the cell that is being edited.
type gate struct {
	*console.Console

	mu         sync.Mutex
	wake       func() // set while the gate is shut
	held       []func()
	size, lost int
	recent     string // the end of the text that is held
}

func (g *gate) pass(text string, size int, show func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.wake == nil:
		show()
	case g.size > maxHeld:
		g.lost += size
	default:
		g.held, g.size = append(g.held, show), g.size+size+64
		g.recent += text
		g.recent = g.recent[max(len(g.recent)-maxPreview, 0):]
		g.wake()
	}
}

func (g *gate) Print(stream session.Stream, text []byte) {
	kept := string(text)
	g.pass(kept, len(text), func() { g.Console.Print(stream, []byte(kept)) })
}

func (g *gate) Show(d display.Data)   { g.pass(d.String()+"\n", d.Size(), func() { g.Console.Show(d) }) }
func (g *gate) Update(d display.Data) { g.pass("", d.Size(), func() { g.Console.Update(d) }) }

// Status is dropped while a cell is edited: it would be drawn over the prompt, and be stale afterwards.
func (g *gate) Status(text string, final bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.wake == nil {
		g.Console.Status(text, final)
	}
}

// shut holds output back, and calls wake whenever some arrives.
func (g *gate) shut(wake func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wake = wake
}

// preview returns the last few lines that are held, without control characters.
func (g *gate) preview() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	lines := strings.Split(strings.TrimRight(g.recent, "\n"), "\n")
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.Join(lines[max(len(lines)-maxHintLines, 0):], "\n"))
}

// open writes what was held back, and lets further output through.
func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, show := range g.held {
		show()
	}
	if g.lost > 0 {
		g.Console.Print(session.Stderr, fmt.Appendf(nil, "\n[%d bytes of background output left out]\n", g.lost))
	}
	g.wake, g.held, g.size, g.lost, g.recent = nil, nil, 0, 0, ""
}
