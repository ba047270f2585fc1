package jupyter

import (
	"regexp"
	"slices"
	"strings"
)

// historySession numbers the only session that a kernel remembers: its own.
const historySession = 1

type entry struct {
	number        int
	input, output string
}

type history []entry

type historyRequest struct {
	Access               string `json:"hist_access_type"`
	Output, Unique       bool
	Session, Start, Stop int
	N                    *int
	Pattern              string
}

func (h history) answer(c historyRequest) object {
	rows := [][]any{}
	for _, e := range h.find(c) {
		row := []any{historySession, e.number, e.input}
		if c.Output && e.output == "" {
			row[2] = []any{e.input, nil}
		} else if c.Output {
			row[2] = []any{e.input, e.output}
		}
		rows = append(rows, row)
	}
	return object{"status": "ok", "history": rows}
}

func (h history) find(c historyRequest) history {
	keep := func(entry) bool { return true }
	switch c.Access {
	case "range":
		c.N = nil
		keep = func(e entry) bool {
			ours := c.Session == 0 || c.Session == historySession
			return ours && e.number >= c.Start && (c.Stop == 0 || e.number < c.Stop)
		}
	case "search":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(c.Pattern))
		pattern, err := regexp.Compile("(?s)^" + glob + "$")
		seen := map[string]bool{}
		keep = func(e entry) bool {
			repeat := c.Unique && seen[e.input]
			seen[e.input] = true
			return !repeat && err == nil && (c.Pattern == "" || pattern.MatchString(e.input))
		}
	}
	var found history
	for _, e := range slices.Backward(h) {
		if c.N != nil && len(found) >= *c.N {
			break
		}
		if keep(e) {
			found = append(found, e)
		}
	}
	slices.Reverse(found)
	return found
}
