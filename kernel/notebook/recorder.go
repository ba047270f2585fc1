package notebook

import (
	"slices"

	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

type output struct {
	kind   string // nbformat's output_type
	stream string
	text   []byte
	data   display.Data
	err    error
}

// A recorder keeps a cell's output as a notebook's page would show it.
type recorder struct {
	session.Discard
	outputs  []*output
	clearing bool                 // the next output replaces all before it
	shown    map[string][]*output // by display ID, for the whole notebook
}

func (r *recorder) add(o *output) {
	if r.clearing {
		for _, gone := range r.outputs {
			if id := gone.data.ID; id != "" {
				r.shown[id] = slices.DeleteFunc(r.shown[id], func(o *output) bool { return o == gone })
			}
		}
		r.outputs, r.clearing = nil, false
	}
	r.outputs = append(r.outputs, o)
	if o.data.ID != "" {
		r.shown[o.data.ID] = append(r.shown[o.data.ID], o)
	}
}

func (r *recorder) Print(stream session.Stream, text []byte) {
	name := StreamName(stream)
	if len(r.outputs) == 0 || r.clearing || r.outputs[len(r.outputs)-1].stream != name {
		r.add(&output{kind: "stream", stream: name})
	}
	last := r.outputs[len(r.outputs)-1]
	last.text = append(last.text, text...)
}

func (r *recorder) Show(d display.Data)    { r.add(&output{kind: "display_data", data: d}) }
func (r *recorder) Result(d display.Data)  { r.add(&output{kind: "execute_result", data: d}) }
func (r *recorder) Help(text string)       { r.Print(session.Stdout, []byte(text)) }
func (r *recorder) Clear()                 { r.clearing = true }
func (r *recorder) Wants(mime string) bool { return Wants(mime) }

func (r *recorder) Update(d display.Data) {
	for _, o := range r.shown[d.ID] {
		o.data = d
	}
}

func (o *output) encode(count int) object {
	var encoded object
	switch o.kind {
	case "stream":
		encoded = object{"name": o.stream, "text": lines(string(o.text))}
	case "error":
		encoded = Failure(o.err)
	default:
		data, metadata := Bundle(o.data)
		encoded = object{"data": data, "metadata": metadata}
		if o.kind == "execute_result" {
			encoded["execution_count"] = count
		}
	}
	encoded["output_type"] = o.kind
	return encoded
}
