package spmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/native"
)

const (
	// longestPoll bounds how late output, a failure or an interrupt is noticed.
	longestPoll = 32 * time.Millisecond
	// catchUp is how long after one rank fails the others may go on, so that those that only lag print what they would have.
	catchUp = 100 * time.Millisecond
)

// A Session is what a %%spmd cell needs of the session that it is in.
type Session struct {
	Runtime        *dsl.Runtime
	Interpreter    *interpreter.Interpreter // whose fields, constants and plain variables the cell can use
	Stdout, Stderr io.Writer
	Dir            string
	// Deadlock is how long all ranks may wait for each other before the cell fails. Zero is until an interrupt.
	Deadlock time.Duration
	Native   native.Config
}

// Run runs a cell on every rank, and returns the text of their trailing values. Rank 0's output appears as it is
// printed, and each other rank's once those before it are done. Cancelling ctx interrupts it.
func (s Session) Run(ctx context.Context, source interpreter.Source) (result string, err error) {
	c := &cell{Source: source, Dir: s.Dir, Deadlock: s.Deadlock, Native: s.Native}
	c.WorkDir, _ = os.Getwd() // with none, the ranks stay where they are
	lent, err := c.share(s.Interpreter)
	if err != nil {
		return "", err
	}
	r := &run{Session: s}
	var failure error
	err = s.Runtime.Visit(lent, func(loans []engine.Loan, ask func([]byte) [][]byte) []int {
		defer func() { r.flush(len(r.spools)) }() // what was printed before a rank died is worth most
		c.Loans, r.ask = loans, ask
		failure = r.poll(ctx, c)
		if unjoined := r.settle(failure == nil); failure == nil {
			failure = unjoined
		}
		v := &verdict{Keep: failure == nil}
		for _, status := range r.ranks {
			if v.Keep {
				v.Written = append(v.Written, status.Written...)
			}
		}
		slices.Sort(v.Written)
		v.Written = slices.Compact(v.Written)
		r.send(order{Finish: v})
		return v.Written
	})
	if err != nil {
		return "", err
	}
	if failure != nil {
		return "", failure
	}
	return r.result(), nil
}

// A run is the session's side of one cell.
type run struct {
	Session
	ask    func([]byte) [][]byte
	ranks  []status // the latest of the cell itself
	spools []spool
	turn   int // the rank whose output is being shown
}

func (r *run) send(o order) []status {
	answers := r.ask(encode(o))
	all := make([]status, len(answers))
	for i, answer := range answers {
		if err := decode(answer, &all[i]); err != nil {
			panic(&dsl.Error{Message: err.Error(), Cause: err})
		}
	}
	if len(all) == 0 {
		panic(&dsl.Error{Message: "%%spmd needs workers that can run cells; start them with spmd.ServeWorker"})
	}
	return all
}

// flush shows the output of the ranks before end.
func (r *run) flush(end int) {
	for i := range r.spools[:min(end, len(r.spools))] {
		for _, c := range r.spools[i].take() {
			w := r.Stdout
			if c.Stderr {
				w = r.Stderr
			}
			_, _ = w.Write(c.Text) // output has nowhere to report its own failure
		}
	}
}

// step sends one order of the running cell, and shows the output whose turn it is.
func (r *run) step(o order) {
	if r.ranks = r.send(o); r.spools == nil {
		r.spools = make([]spool, len(r.ranks))
	}
	for i, s := range r.ranks {
		r.spools[i].limit = min(spoolBytes, 16*spoolBytes/len(r.ranks))
		for _, c := range s.Output {
			r.spools[i].add(c)
		}
	}
	for r.turn < len(r.ranks) && r.ranks[r.turn].Done {
		r.turn++
	}
	r.flush(r.turn + 1)
}

// poll returns when the cell is over on all ranks.
func (r *run) poll(ctx context.Context, c *cell) error {
	var watch stuckWatch
	var failedAt time.Time
	why := running
	for o := (order{Start: c, Linger: time.Millisecond}); ; o = (order{Stop: why != running, Linger: min(2*o.Linger, longestPoll)}) {
		if r.step(o); r.turn == len(r.ranks) {
			return r.explain(ctx, why)
		}
		if failedAt.IsZero() && slices.ContainsFunc(r.ranks, func(s status) bool { return s.Failure != nil }) {
			failedAt = time.Now()
		}
		stuck := watch.check(r.ranks, o.Linger)
		switch {
		case why != running:
		case !failedAt.IsZero() && (stuck > 0 || time.Since(failedAt) > catchUp):
			why = failed
		case ctx.Err() != nil:
			why = interrupted
		case r.Deadlock > 0 && stuck >= r.Deadlock:
			why = deadlocked
		}
	}
}

// A stuckWatch notices that every rank waits, with no letter on its way.
type stuckWatch struct {
	letters int
	stuck   time.Duration
}

func (w *stuckWatch) check(ranks []status, tick time.Duration) time.Duration {
	sent, received, idle := 0, 0, true
	for _, s := range ranks {
		for _, n := range s.Traffic.Sent {
			sent += n
		}
		received, idle = received+s.Traffic.Received, idle && s.Stuck && !s.Traffic.Moving
	}
	if w.stuck += tick; !idle || sent != received || sent != w.letters {
		w.stuck, w.letters = 0, sent
	}
	return w.stuck
}

// settle has the ranks take in all letters, so that none can turn up in a later cell by surprise.
func (r *run) settle(succeeded bool) error {
	o := order{Settle: make([]int, len(r.ranks)), Linger: time.Millisecond}
	for _, s := range r.ranks {
		for to, n := range s.Traffic.Sent {
			o.Settle[to] += n
		}
	}
	all := r.send(o)
	for slices.ContainsFunc(all, func(s status) bool { return !s.Settled }) {
		o.Linger = min(2*o.Linger, longestPoll)
		all = r.send(o)
	}
	var holders []int
	unclaimed := 0
	for rank, s := range all {
		if s.Collective != "" {
			return fmt.Errorf("rank %d did not join %s; all ranks must make the same collective calls in the same order", rank, s.Collective)
		}
		if s.Unclaimed > 0 {
			holders, unclaimed = append(holders, rank), unclaimed+s.Unclaimed
		}
	}
	if succeeded && unclaimed > 0 {
		fmt.Fprintf(r.Stderr, "messages that are not yet received, and wait for a later cell: %d, for %s\n", unclaimed, nameRanks(holders))
	}
	return nil
}

func (r *run) result() string {
	if len(r.ranks) == 1 {
		return r.ranks[0].Result
	}
	var lines []string
	for rank, s := range r.ranks {
		if s.Result != "" {
			lines = append(lines, fmt.Sprintf("rank %d: %s", rank, s.Result))
		}
	}
	return strings.Join(lines, "\n")
}
