package jupyter

import (
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/ripple-hpc/ripple/kernel/notebook"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

// gatherTime is how long output waits for more. It keeps a tight loop of prints, updates or clears
// well under the 1,000 messages a second at which Jupyter's server starts to discard output.
const gatherTime = 20 * time.Millisecond

// output publishes what cells print and show, in order, under the latest cell's request.
type output struct {
	publish func(parent *request, kind string, content object)

	mu       sync.Mutex
	parent   *request
	gathered []*item
	updates  map[string]*item // among the gathered, by display ID
	cleared  int              // the length of gathered just after its clear, or zero
	timer    *time.Timer      // set while something is gathered
}

// An item is a message to come. One with no kind has been overtaken by a later one.
type item struct {
	kind    string
	content object
	stream  string // for kind "stream", with text
	text    []byte
}

func (o *output) begin(parent *request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishGathered(true)
	o.parent = parent
}

func (o *output) Print(stream session.Stream, text []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if name := notebook.StreamName(stream); len(o.gathered) == 0 || o.last().stream != name {
		o.gather(&item{kind: "stream", stream: name})
	}
	o.last().text = append(o.last().text, text...)
	o.schedule()
}

func (o *output) Show(d display.Data) { o.send("display_data", identified(d)) }

func (o *output) Update(d display.Data) {
	update := &item{kind: "update_display_data", content: identified(d)}
	o.mu.Lock()
	defer o.mu.Unlock()
	if earlier, ok := o.updates[d.ID]; ok {
		*earlier = item{}
	}
	o.updates[d.ID] = update
	o.gather(update)
}

// Clear asks the client to wait for the next output, so that an animation does not flicker.
func (o *output) Clear() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cleared == 0 {
		o.gather(&item{kind: "clear_output", content: object{"wait": true}})
	} else { // nobody would see what came between the two, but an update may be for another cell
		between := slices.DeleteFunc(o.gathered[o.cleared:], func(it *item) bool { return it.kind != "update_display_data" })
		o.gathered = o.gathered[:o.cleared+len(between)]
	}
	o.cleared = len(o.gathered)
}

func (o *output) Wants(mime string) bool { return notebook.Wants(mime) }

func (o *output) send(kind string, content object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.gather(&item{kind: kind, content: content})
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishGathered(true)
}

func (o *output) last() *item { return o.gathered[len(o.gathered)-1] }

func (o *output) gather(it *item) {
	o.gathered = append(o.gathered, it)
	o.schedule()
}

func (o *output) schedule() {
	if o.timer == nil {
		o.timer = time.AfterFunc(gatherTime, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.publishGathered(false)
		})
	}
}

// publishGathered sends what has been gathered. Unless all is set, it keeps back a character that is cut short.
func (o *output) publishGathered(all bool) {
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	var kept []*item
	if !all && len(o.gathered) > 0 {
		last := o.last()
		if end := wholeCharacters(last.text); end < len(last.text) {
			kept = append(kept, &item{kind: last.kind, stream: last.stream, text: slices.Clone(last.text[end:])})
			last.text = last.text[:end]
		}
	}
	for _, it := range o.gathered {
		if len(it.text) > 0 {
			it.content = object{"name": it.stream, "text": string(it.text)}
		}
		if it.content != nil {
			o.publish(o.parent, it.kind, it.content)
		}
	}
	o.gathered, o.cleared = kept, 0
	clear(o.updates)
}

// wholeCharacters returns the length of text, less a last character that is cut short.
func wholeCharacters(text []byte) int {
	for start := max(len(text)-utf8.UTFMax+1, 0); start < len(text); start++ {
		if !utf8.FullRune(text[start:]) {
			return start
		}
	}
	return len(text)
}

func bundle(d display.Data) object {
	data, metadata := notebook.Bundle(d)
	return object{"data": data, "metadata": metadata}
}

func identified(d display.Data) object {
	transient := object{}
	if d.ID != "" {
		transient["display_id"] = d.ID
	}
	return bundle(d).with(object{"transient": transient})
}

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}
