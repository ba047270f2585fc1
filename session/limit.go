package session

import (
	"bytes"
	"fmt"
	"maps"
	"sync"

	"github.com/ripple-hpc/ripple/viz/display"
)

// What one cell may add to a notebook. More would exhaust a browser long before a reader.
const (
	maxText    = 2 << 20   // bytes of printed text
	maxShown   = 128 << 20 // bytes of pictures and other rich output
	maxOutputs = 2000      // displays and changes between streams: each is a message of its own
	keptTail   = 8 << 10   // bytes from the end of the text that was left out
)

// Limited is a Sink that cuts a flood of output short with a notice. It keeps the end of the text,
// where the answer often is.
type Limited struct {
	Sink

	mu                   sync.Mutex
	text, shown, outputs int
	stream               Stream
	lostText, lostShows  int
	tail                 []byte
}

// Limit returns sink with the limits of one cell. Call Finish when the cell ends.
func Limit(sink Sink) *Limited { return &Limited{Sink: sink} }

func (l *Limited) Print(stream Stream, text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lostText == 0 {
		if stream != l.stream {
			l.stream = stream
			l.outputs++
		}
		room := min(len(text), maxText-l.text)
		if l.outputs > maxOutputs {
			room = 0
		}
		l.text += room
		if room > 0 {
			l.Sink.Print(stream, text[:room])
		}
		if text = text[room:]; len(text) == 0 {
			return
		}
		l.notice("\nThis cell prints too much for a notebook, so only its last lines will follow. " +
			"Print less, write to a file, or use `ripple run`.")
	}
	l.lostText += len(text)
	l.stream = stream
	if l.tail = append(l.tail, last(text, keptTail)...); len(l.tail) > 2*keptTail {
		l.tail = l.tail[:copy(l.tail, last(l.tail, keptTail))]
	}
}

func last(text []byte, n int) []byte { return text[max(len(text)-n, 0):] }

func (l *Limited) Show(d display.Data) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outputs++
	l.shown += d.Size()
	if l.outputs <= maxOutputs && l.shown <= maxShown {
		l.Sink.Show(d)
		return
	}
	if l.lostShows++; l.lostShows == 1 {
		l.notice("This cell displays too much for a notebook, so further displays are left out. " +
			"Use Live or Animate, or save pictures with SaveAs.")
	}
}

// Result cuts the text of a huge value short. It keeps the other forms, unless they are too much for a display.
func (l *Limited) Result(d display.Data) {
	if text := d.Forms[display.MIMETypeText]; len(text) > maxText {
		d.Forms = maps.Clone(d.Forms)
		d.Forms[display.MIMETypeText] = fmt.Appendf(nil, "%s… (%d more bytes)", text[:maxText], len(text)-maxText)
	}
	if d.Size() > maxShown {
		d = display.Text(d.String())
	}
	l.Sink.Result(d)
}

// Clear makes room again.
func (l *Limited) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Sink.Clear()
	l.text, l.shown, l.outputs, l.lostText, l.lostShows, l.tail = 0, 0, 0, 0, 0, nil
}

// Finish says how much was left out, and prints the end of it.
func (l *Limited) Finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lostShows > 0 {
		l.notice(fmt.Sprintf("[%d displays left out]", l.lostShows))
	}
	tail := last(l.tail, keptTail)
	if _, lines, _ := bytes.Cut(tail, []byte("\n")); len(lines) > 0 && len(tail) < l.lostText {
		tail = lines
	}
	if len(tail) > 0 {
		l.notice(fmt.Sprintf("[%d bytes left out]", l.lostText-len(tail)))
		l.Sink.Print(l.stream, tail)
	}
}

func (l *Limited) notice(text string) { l.Sink.Print(Stderr, []byte(text+"\n")) }
