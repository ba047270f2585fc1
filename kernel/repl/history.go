package repl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// recalled is how many of the latest cells in the file can be recalled.
const recalled = 10000

// A history keeps past cells in a private file, one JSON string to a line. Each is appended in one
// write, so several REPLs can share the file.
type history struct {
	path  string // empty: in memory only
	cells []string
}

// openHistory returns a history that works, in memory at least, even with an error.
func openHistory(path string) (*history, error) {
	h := &history{path: path}
	if path == "" {
		return h, nil
	}
	content, err := os.ReadFile(path)
	for line := range bytes.Lines(content) {
		var cell string
		if json.Unmarshal(line, &cell) == nil { // a damaged line costs only itself
			h.cells = append(h.cells, cell)
		}
	}
	h.cells = h.cells[max(len(h.cells)-recalled, 0):]
	if errors.Is(err, os.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil && !bytes.HasSuffix(content, []byte("\n")) {
		err = h.append([]byte("\n")) // ends a line that was cut short, and shows that a new file can be written
	}
	if err != nil {
		h.path = ""
	}
	return h, err
}

func (h *history) append(line []byte) error {
	f, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(line)
	return errors.Join(err, f.Close())
}

// The methods below make a readline.History.

func (h *history) Write(cell string) (int, error) {
	cell = strings.TrimRight(cell, " \t\n")
	h.cells = append(h.cells, cell)
	line, err := json.Marshal(cell)
	if err == nil && h.path != "" {
		err = h.append(append(line, '\n'))
	}
	return len(h.cells), err
}

func (h *history) GetLine(i int) (string, error) {
	if i < 0 || i >= len(h.cells) {
		return "", fmt.Errorf("no cell %d in the history", i)
	}
	return h.cells[i], nil
}

func (h *history) Len() int  { return len(h.cells) }
func (h *history) Dump() any { return h.cells }
