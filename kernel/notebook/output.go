package notebook

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"runtime"
	"strings"

	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// The kernel's names in Jupyter.
const (
	KernelName  = "ripple"
	KernelTitle = "Ripple (Go)"
)

// Language returns the kernel's language_info.
func Language() map[string]any {
	return map[string]any{
		"name": "go", "version": strings.TrimPrefix(runtime.Version(), "go"), "mimetype": "text/x-go",
		"file_extension": ".rpl", "pygments_lexer": "go", "codemirror_mode": "go",
	}
}

// StreamName returns Jupyter's name for a stream.
func StreamName(stream session.Stream) string {
	if stream == session.Stderr {
		return "stderr"
	}
	return "stdout"
}

// Wants reports whether a form of output belongs in a notebook.
func Wants(mime string) bool { return mime != figure.MIMEType }

// Bundle returns d as Jupyter encodes it: JSON as it is, text as a string, and all else in base64.
func Bundle(d display.Data) (data, metadata map[string]any) {
	data, metadata = map[string]any{}, map[string]any{}
	for mime, form := range d.Forms {
		switch {
		case !Wants(mime):
		case display.IsJSON(mime) && json.Valid(form):
			data[mime] = json.RawMessage(bytes.ToValidUTF8(form, []byte("\uFFFD")))
		case display.IsText(mime):
			data[mime] = string(form)
		default:
			data[mime] = base64.StdEncoding.EncodeToString(form)
		}
		if d.Width > 0 && d.Height > 0 && strings.HasPrefix(mime, "image/") {
			metadata[mime] = map[string]int{"width": d.Width, "height": d.Height}
		}
	}
	return data, metadata
}

// Failure returns a cell's error as Jupyter encodes it.
func Failure(err error) map[string]any {
	f := session.Explain(err)
	traceback := append([]string{"\x1b[31m" + f.Summary + "\x1b[0m"}, f.Details...)
	return map[string]any{"ename": f.Kind, "evalue": f.Summary, "traceback": traceback}
}
