package console

import (
	"io"
	"os"
	"testing"

	"github.com/ripple-hpc/ripple/viz/display"
)

func TestAValueThatCannotBeWrittenIsAnError(t *testing.T) {
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	c := New(Config{Stdout: readOnly, Screen: readOnly, Stderr: io.Discard})
	if c.Result(display.Text("42")); c.Err() == nil {
		t.Error("the value was lost with no error")
	}
}
