package machine

import (
	"regexp"
	"sync/atomic"
	"time"
)

// mayWake matches the compiled functions that can later send, close or call back from a goroutine of their own.
// Once a session has used one, a wait is never taken for a deadlock.
var mayWake = regexp.MustCompile(
	`^(net|context|os/signal|os/exec|database|runtime|testing|crypto/tls|gonum.*/optimize)[./]|^time.AfterFunc$`)

// waits counts the threads that wait for another thread, and not for the clock or for compiled code.
type waits struct {
	threads, waiting, ended atomic.Int64
	outsiders               atomic.Bool
}

func (w *waits) begin() (end func()) {
	w.waiting.Add(1)
	return func() {
		w.waiting.Add(-1)
		w.ended.Add(1)
	}
}

// Awake returns how many threads do not wait for another. Compiled code that may call back counts as one more.
func (m *Machine) Awake() int {
	awake := int(m.waits.threads.Load() - m.waits.waiting.Load())
	if m.waits.outsiders.Load() {
		awake++
	}
	return awake
}

// A deadlockWatch notices that all threads have been waiting, with none getting through, for some time.
type deadlockWatch struct {
	*waits
	limit time.Duration
	ended int64
	stuck time.Duration
}

// check counts ticks and not the time between them, during which the whole process may have been held up.
func (w *deadlockWatch) check(tick time.Duration) *Failure {
	ended := w.waits.ended.Load()
	if w.stuck += tick; w.outsiders.Load() || w.waiting.Load() < max(w.threads.Load(), 1) || ended != w.ended {
		w.stuck, w.ended = 0, ended
	}
	if w.limit == 0 || w.stuck < w.limit {
		return nil
	}
	return &Failure{Kind: Fatal, Message: "deadlock: all goroutines are asleep, and nothing can wake this one"}
}
