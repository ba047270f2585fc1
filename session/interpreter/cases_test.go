package interpreter

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// output is a buffer that goroutines of a session may still be writing to.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

// take returns what has been written since it was last called.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.text.Reset()
	return o.text.String()
}

// A notebook numbers its cells c1, c2 and so on.
type notebook struct {
	*Interpreter
	t              testing.TB
	stdout, stderr output
	count          int
}

func open(t testing.TB, c Config) *notebook {
	t.Helper()
	n := &notebook{t: t}
	c.Stdout, c.Stderr = &n.stdout, &n.stderr
	in, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	n.Interpreter = in
	return n
}

func (n *notebook) source(text string) Source {
	n.count++
	return Source{Name: "c" + strconv.Itoa(n.count), Line: 1, Text: text}
}

func (n *notebook) try(text string) (Result, error) { return n.Run(n.t.Context(), n.source(text)) }

// run runs cells that must succeed, and returns the text of the last one's value.
func (n *notebook) run(cells ...string) (text string) {
	n.t.Helper()
	for _, cell := range cells {
		result, err := n.try(cell)
		if err != nil {
			n.t.Fatalf("%s\n%v", cell, err)
		}
		text = result.Text
	}
	return text
}

func (n *notebook) want(cell, want string) {
	n.t.Helper()
	if got := n.run(cell); got != want {
		n.t.Errorf("%s\ngave %q, want %q", cell, got, want)
	}
}

func TestAcceptanceCases(t *testing.T) {
	text, err := os.ReadFile("testdata/go-cells.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Stdout string
		Cells        []string
		MayFail      bool `json:"has_failing_cell"`
	}
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			n := open(t, Config{})
			for _, cell := range c.Cells {
				if _, err := n.try(cell); err != nil && !c.MayFail {
					t.Errorf("%s\n%v", cell, err)
				}
			}
			if got := n.stdout.take(); got != c.Stdout {
				t.Errorf("printed %q, want %q", got, c.Stdout)
			}
		})
	}
}
