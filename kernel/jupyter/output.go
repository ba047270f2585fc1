package jupyter

import (
	"maps"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/ripple-hpc/ripple/kernel/notebook"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

// gatherTime is how long text and updates wait for more of their kind. It keeps a tight loop well
// under the 1,000 messages a second at which Jupyter's server starts to discard output.
const gatherTime = 20 * time.Millisecond

// output publishes what cells print and show, in order, under the latest cell's request.
type output struct {
	publish func(parent *request, kind string, content object)

	mu      sync.Mutex
	parent  *request
	stream  string
	text    []byte
	updates map[string]display.Data // the newest for each ID
	timer   *time.Timer             // set while something is gathered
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
	if name := notebook.StreamName(stream); name != o.stream {
		o.publishText(true)
		o.stream = name
	}
	o.text = append(o.text, text...)
	o.schedule()
}

func (o *output) Show(d display.Data) { o.send("display_data", identified(d)) }

func (o *output) Update(d display.Data) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.updates == nil {
		o.updates = map[string]display.Data{}
	}
	o.updates[d.ID] = d
	o.schedule()
}

func (o *output) Wants(mime string) bool { return notebook.Wants(mime) }

// Clear waits for the next output, so that an animation does not flicker.
func (o *output) Clear() { o.send("clear_output", object{"wait": true}) }

func (o *output) send(kind string, content object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishGathered(true)
	o.publish(o.parent, kind, content)
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishGathered(true)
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

func (o *output) publishGathered(all bool) {
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	o.publishText(all)
	for _, d := range o.updates {
		o.publish(o.parent, "update_display_data", identified(d))
	}
	o.updates = nil
}

// publishText sends the gathered text. Unless all is set, it keeps back a character that is cut short.
func (o *output) publishText(all bool) {
	end := len(o.text)
	for start := max(end-utf8.UTFMax+1, 0); !all && start < end; start++ {
		if !utf8.FullRune(o.text[start:]) {
			end = start
		}
	}
	if end > 0 {
		o.publish(o.parent, "stream", object{"name": o.stream, "text": string(o.text[:end])})
		o.text = append([]byte(nil), o.text[end:]...)
	}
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
