package spmd_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/backends/cluster"
	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/session/spmd"
	"github.com/ripple-hpc/ripple/viz/display"
)

// workerFlag makes the test binary a worker.
const workerFlag = "-serve-as-worker"

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != workerFlag {
		m.Run()
	} else if err := spmd.ServeWorker(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A transcript is a Sink that keeps text, and interrupts a cell that asks for it.
type transcript struct {
	session.Discard
	strings.Builder
	interrupt func()
}

func (r *transcript) Result(d display.Data) { fmt.Fprintln(r, d) }

func (r *transcript) Print(_ session.Stream, text []byte) {
	if r.Write(text); strings.Contains(r.String(), "interrupt me") {
		r.interrupt()
	}
}

type notebook struct {
	*testing.T
	session *session.Session
}

func open(t *testing.T, mpi string, ranks int) notebook {
	t.Helper()
	s, err := session.New(session.Config{Dir: t.TempDir(), Deadlock: 300 * time.Millisecond, Runtime: dsl.Config{
		Backend: "go", Ranks: ranks, CacheDir: t.TempDir(), Worker: []string{os.Args[0], workerFlag}, Site: cluster.Site{MPI: mpi},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return notebook{t, s}
}

func onThreeRanks(t *testing.T, dialogue ...string) {
	t.Helper()
	testtool.EachMPI(t, func(t *testing.T, mpi string) { open(t, mpi, 3).converse(dialogue...) })
}

// converse runs cells, each followed by a pattern for its output and error. A cell that starts with > runs on all ranks.
func (n notebook) converse(dialogue ...string) {
	n.Helper()
	for pair := range slices.Chunk(dialogue, 2) {
		text := pair[0]
		if body, ok := strings.CutPrefix(text, ">"); ok {
			text = "%%spmd\n" + body
		}
		ctx, cancel := context.WithCancel(n.Context())
		out := &transcript{interrupt: cancel}
		if err := n.session.Execute(ctx, session.Source{Name: "f", Text: text}, out); err != nil {
			f := session.Explain(err)
			out.WriteString(strings.Join(append([]string{f.Summary}, f.Details...), "\n"))
		}
		if cancel(); !regexp.MustCompile("(?s)" + pair[1]).MatchString(out.String()) {
			n.Errorf("%s\ngave %q, want a match for %q", text, out.String(), pair[1])
		}
	}
}
