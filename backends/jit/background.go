package jit

import (
	"context"
	"sync"
)

// mostWaiting bounds the sources that wait for a compiler in the background.
const mostWaiting = 64

// background runs one compiler at a time, so that the work which is going on keeps most of the machine.
type background struct {
	jobs chan func(context.Context)
	stop context.CancelFunc
	done sync.WaitGroup
}

// Prepare has some source compiled in the background, for a later Load to find. That reports any failure.
func (c *Cache) Prepare(t *Toolchain, name, source string) {
	if c.background == nil {
		ctx, stop := context.WithCancel(context.Background())
		b := &background{jobs: make(chan func(context.Context), mostWaiting), stop: stop}
		b.done.Go(func() {
			for job := range b.jobs {
				if ctx.Err() == nil {
					job(ctx)
				}
			}
		})
		c.background = b
	}
	// With a cache of its own, the job shares only files and their locks, as another process would.
	own := &Cache{root: c.root, cpu: c.cpu, limit: c.limit}
	select {
	case c.background.jobs <- func(ctx context.Context) { _, _ = own.Build(ctx, t, name, source) }:
	default:
	}
}

// Close stops what Prepare has started.
func (c *Cache) Close() {
	if b := c.background; b != nil {
		b.stop()
		close(b.jobs)
		b.done.Wait()
		c.background = nil
	}
}
