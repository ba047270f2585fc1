package jupyter

import (
	"context"
	"unicode/utf8"

	"github.com/ripple-hpc/ripple/kernel/notebook"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

func (k *Kernel) answerShell(ctx context.Context, r *request) (object, error) {
	switch r.kind {
	case "execute_request":
		return answer(r, func(c executeRequest) object { return k.execute(ctx, r, c) })
	case "complete_request":
		return answer(r, k.complete)
	case "inspect_request":
		return answer(r, k.inspect)
	case "is_complete_request":
		return answer(r, k.isComplete)
	case "history_request":
		return answer(r, k.history.answer)
	case "comm_info_request":
		return object{"status": "ok", "comms": object{}}, nil
	case "comm_open":
		// Ripple has no comm targets, and the protocol wants a comm without one closed at once.
		return answer(r, func(c struct {
			ID string `json:"comm_id"`
		}) object {
			k.publish(r, "comm_close", object{"comm_id": c.ID, "data": object{}})
			return nil
		})
	case "comm_msg", "comm_close":
		return nil, nil
	}
	return k.answerControl(r)
}

func (k *Kernel) info() object {
	return object{
		"status":                 "ok",
		"protocol_version":       protocolVersion,
		"implementation":         "ripple",
		"implementation_version": k.config.Version,
		"language_info":          notebook.Language(),
		"banner":                 session.Banner(k.config.Version),
		"debugger":               false,
		"supported_features":     []string{},
		"help_links":             []object{{"text": "Go", "url": "https://go.dev/ref/spec"}},
	}
}

// A cursorRequest points into code. The protocol counts code points, and the session bytes.
type cursorRequest struct {
	Code   string
	Cursor *int `json:"cursor_pos"`
}

func (c cursorRequest) offset() int {
	points := 0
	for offset := range c.Code {
		if c.Cursor != nil && points >= *c.Cursor {
			return offset
		}
		points++
	}
	return len(c.Code)
}

func (k *Kernel) complete(c cursorRequest) object {
	found := k.session.Complete(c.Code, c.offset())
	start, end := utf8.RuneCountInString(c.Code[:found.Start]), utf8.RuneCountInString(c.Code[:found.End])
	matches, types := []string{}, []object{}
	for _, m := range found.Matches {
		matches = append(matches, m.Text)
		types = append(types, object{"start": start, "end": end, "text": m.Text, "type": m.Kind, "signature": m.Detail})
	}
	return object{
		"status": "ok", "matches": matches, "cursor_start": start, "cursor_end": end,
		"metadata": object{"_jupyter_types_experimental": types},
	}
}

func (k *Kernel) inspect(c cursorRequest) object {
	text, found := k.session.Inspect(c.Code, c.offset())
	reply := object{"status": "ok", "found": found, "data": object{}, "metadata": object{}}
	if found {
		reply["data"] = object{display.MIMETypeText: text}
	}
	return reply
}

func (k *Kernel) isComplete(c struct{ Code string }) object {
	switch state, indent := k.session.IsComplete(c.Code); state {
	case session.Incomplete:
		return object{"status": "incomplete", "indent": indent}
	case session.Invalid:
		return object{"status": "invalid"}
	default:
		return object{"status": "complete"}
	}
}
