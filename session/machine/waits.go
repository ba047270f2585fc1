package machine

import (
	"sync"
	"time"
)

// await waits for ready, unless the caller is told to stop first.
func await[T any](m *Machine, ready <-chan T) {
	th := m.thread()
	if th == nil {
		<-ready
		return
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

// unlock makes a panic of unlocking what is not locked, which Go treats as fatal.
func unlock(try func() bool, undo, unlock func()) {
	if try() {
		undo()
		panic(runtimeError("sync: unlock of unlocked mutex"))
	}
	unlock()
}

func (m *Machine) syncOverrides() map[string]any {
	return map[string]any{
		"Mutex.Lock":      func(l *sync.Mutex) { m.lock(l.TryLock, l.Lock, l.Unlock) },
		"RWMutex.Lock":    func(l *sync.RWMutex) { m.lock(l.TryLock, l.Lock, l.Unlock) },
		"RWMutex.RLock":   func(l *sync.RWMutex) { m.lock(l.TryRLock, l.RLock, l.RUnlock) },
		"Mutex.Unlock":    func(l *sync.Mutex) { unlock(l.TryLock, l.Unlock, l.Unlock) },
		"RWMutex.Unlock":  func(l *sync.RWMutex) { unlock(l.TryRLock, l.RUnlock, l.Unlock) },
		"RWMutex.RUnlock": func(l *sync.RWMutex) { unlock(l.TryLock, l.Unlock, l.RUnlock) },
		"WaitGroup.Go":    func(wg *sync.WaitGroup, f func()) { wg.Go(m.asGoroutine(f)) },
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
