package session

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
)

const (
	patience    = time.Second // before a run's progress is shown
	statusEvery = 200 * time.Millisecond
)

// A meter turns the progress of runs and solves into a status line.
type meter struct {
	show func(text string, final bool)

	mu   sync.Mutex
	jobs map[string]*job // by name, since a watcher or a goroutine may start another
}

// A job is a run or a solve that is under way.
type job struct {
	// first is the earliest word of it. Rates count from there, which leaves out compiling.
	first, latest dsl.Progress
	shown         time.Duration // its Elapsed when it was last shown, or zero
}

func newMeter(show func(text string, final bool)) *meter {
	return &meter{show: show, jobs: map[string]*job{}}
}

func (m *meter) update(p dsl.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	j := m.jobs[p.Name]
	if j == nil || p.Elapsed < j.latest.Elapsed || p.Step < j.latest.Step { // One that failed may never be Done.
		j = &job{first: p}
		m.jobs[p.Name] = j
	}
	switch j.latest = p; {
	case p.Done:
		if delete(m.jobs, p.Name); j.shown > 0 {
			m.show(j.text(), true)
		}
	case p.Elapsed-j.first.Elapsed >= patience-statusEvery && p.Elapsed >= max(patience, j.shown+statusEvery):
		j.shown = p.Elapsed
		m.show(j.text(), false)
	}
}

func (j *job) text() string {
	p, seconds := j.latest, (j.latest.Elapsed - j.first.Elapsed).Seconds()
	rate := float64(p.Step-j.first.Step) / seconds
	unit, state := "steps", fmt.Sprintf("step %d of %d", p.Step, p.Steps)
	done, left := float64(p.Step)/float64(p.Steps), float64(p.Steps-p.Step)/rate
	if p.Steps == 0 { // A solve does not know its length.
		unit, state = "iterations", fmt.Sprintf("iteration %d, residual %.1e", p.Step, p.Residual)
		done, left = j.converging()
	}
	speed := fmt.Sprintf("%.3g %s/s", rate, unit)
	if rate >= 100 {
		speed = fmt.Sprintf("%.0f %s/s", rate, unit)
	}
	switch {
	case p.Done:
		return fmt.Sprintf("%s, %s, took %s", state, speed, clockTime(p.Elapsed.Seconds()))
	case left >= 0 && left < 1e9:
		return fmt.Sprintf("%s %s, %s, %s left", bar(done), state, speed, clockTime(left))
	}
	return fmt.Sprintf("%s %s, %s", bar(done), state, speed)
}

// converging estimates a solve's share that is done and its seconds left, as if the residual went on falling
// by the same factor each second. One that has not fallen has no end in sight.
func (j *job) converging() (done, left float64) {
	p := j.latest
	fallen, toFall := math.Log(j.first.Residual/p.Residual), max(math.Log(p.Residual/p.Tol), 0)
	if left = toFall / fallen * (p.Elapsed - j.first.Elapsed).Seconds(); fallen > 0 && !math.IsNaN(left) {
		return fallen / (fallen + toFall), left
	}
	return 0, math.Inf(1)
}

func bar(done float64) string {
	const width = 10
	filled := min(max(int(done*width), 0), width)
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", width-filled) + "]"
}

func clockTime(seconds float64) string {
	if seconds < 9.95 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(math.Round(seconds)) * time.Second).String()
}
