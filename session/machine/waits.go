package machine

import (
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/session/forge"
)

// await waits for ready, unless the caller is told to stop first.
func await[T any](m *Machine, ready <-chan T) {
	th := m.thread()
	if th == nil {
		<-ready
		return
	}
	if _, timer := any(ready).(<-chan time.Time); !timer {
		defer m.waits.begin()()
	}
	select {
	case <-ready:
	case <-th.job.done:
		th.unwind()
	}
}

func (m *Machine) sleep(d time.Duration) { await(m, time.After(d)) }

// asGoroutine prepares f to be the whole work of a goroutine that belongs to the calling cell.
func (m *Machine) asGoroutine(f func()) func() {
	j := m.jobOfCaller()
	return func() { j.newThread(m).serve(f) }
}

// acquire calls lock, which may wait. If the caller stops waiting, the lock is given back when it comes.
func (m *Machine) acquire(lock, unlock func()) {
	held, gone := make(chan struct{}), make(chan struct{})
	defer close(gone)
	go func() {
		lock()
		select {
		case held <- struct{}{}:
		case <-gone:
			unlock()
		}
	}()
	await(m, held)
}

func (m *Machine) lock(try func() bool, lock, unlock func()) {
	if !try() {
		m.acquire(lock, unlock)
	}
}

// mustBeLocked makes a panic of unlocking what is not locked, which Go treats as fatal.
func mustBeLocked(locked bool) {
	if !locked {
		panic(runtimeError("sync: unlock of unlocked mutex"))
	}
}

// checkLocked looks at the two kinds of lock that package sync has.
func checkLocked(l sync.Locker) {
	switch l := l.(type) {
	case *sync.Mutex:
		if l.TryLock() {
			l.Unlock()
			mustBeLocked(false)
		}
	case *sync.RWMutex:
		_, writer := forge.Holders(l)
		mustBeLocked(writer)
	}
}

func unlock(l sync.Locker) {
	checkLocked(l)
	l.Unlock()
}

func (m *Machine) syncOverrides() map[string]any {
	lock := func(l sync.Locker) {
		switch l := l.(type) {
		case *sync.Mutex:
			m.lock(l.TryLock, l.Lock, l.Unlock)
		case *sync.RWMutex:
			m.lock(l.TryLock, l.Lock, l.Unlock)
		default:
			l.Lock()
		}
	}
	return map[string]any{
		"Locker.Lock":    lock,
		"Mutex.Lock":     func(l *sync.Mutex) { lock(l) },
		"RWMutex.Lock":   func(l *sync.RWMutex) { lock(l) },
		"RWMutex.RLock":  func(l *sync.RWMutex) { m.lock(l.TryRLock, l.RLock, l.RUnlock) },
		"Locker.Unlock":  unlock,
		"Mutex.Unlock":   func(l *sync.Mutex) { unlock(l) },
		"RWMutex.Unlock": func(l *sync.RWMutex) { unlock(l) },
		"RWMutex.RUnlock": func(l *sync.RWMutex) {
			readers, _ := forge.Holders(l)
			mustBeLocked(readers > 0)
			l.RUnlock()
		},
		"Cond.Wait":    func(c *sync.Cond) { checkLocked(c.L); c.Wait() },
		"WaitGroup.Go": func(wg *sync.WaitGroup, f func()) { wg.Go(m.asGoroutine(f)) },
		"WaitGroup.Wait": func(wg *sync.WaitGroup) {
			// Wait panics if the group is reused too early. The panic belongs to the caller, if it is still there.
			outcome, done := any(nil), make(chan struct{})
			go func() {
				defer close(done)
				defer func() { outcome = recover() }()
				wg.Wait()
			}()
			if await(m, done); outcome != nil {
				panic(outcome)
			}
		},
	}
}
