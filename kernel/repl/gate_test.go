package repl

import (
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/kernel/console"
	"github.com/ripple-hpc/ripple/session"
)

func TestNothingIsWrittenWhileACellIsEdited(t *testing.T) {
	var screen strings.Builder
	g := &gate{Console: console.New(console.Config{Stdout: &screen, Stderr: &screen, Screen: &screen})}
	g.shut(func() {})
	g.Print(session.Stdout, []byte("held\n"))
	g.Status("step 1 of 2", false)
	if screen.Len() > 0 {
		t.Errorf("%q was written over the prompt", screen.String())
	}
	g.open()
	g.Status("done", true)
	if got := screen.String(); got != "held\ndone\n" {
		t.Errorf("the screen has %q", got)
	}
}
