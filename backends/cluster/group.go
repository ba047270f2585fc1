package cluster

import (
	"context"
	"errors"
	"sync"

	"github.com/ripple-hpc/ripple/backends/engine"
)

// group is a link to several ranks, which answer as one.
type group struct {
	links   []Link
	request *engine.Request
	replies []*engine.Reply // so far
}

// Group joins the links to all ranks, in their order.
func Group(links []Link) Link {
	if len(links) == 1 {
		return links[0]
	}
	return &group{links: links}
}

func (g *group) Send(r *engine.Request) error {
	g.request, g.replies = r, make([]*engine.Reply, len(g.links))
	for rank, request := range engine.Split(r, len(g.links)) {
		if err := g.links[rank].Send(request); err != nil {
			return err
		}
	}
	return nil
}

// Receive listens to all ranks at once: one that has died may be what the others are waiting for.
func (g *group) Receive(ctx context.Context) (*engine.Reply, error) {
	listening, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var all sync.WaitGroup
	for rank, link := range g.links {
		if g.replies[rank] == nil {
			all.Go(func() {
				var err error
				if g.replies[rank], err = link.Receive(listening); err != nil && !errors.Is(err, listening.Err()) {
					stop(lostRank{err})
				}
			})
		}
	}
	all.Wait()
	if lost, ok := errors.AsType[lostRank](context.Cause(listening)); ok {
		return nil, lost.error
	}
	for _, reply := range g.replies {
		if reply == nil {
			return nil, ctx.Err()
		}
	}
	return engine.Merge(g.request, g.replies), nil
}

type lostRank struct{ error }

func (g *group) Cancel() {
	for _, link := range g.links {
		link.Cancel()
	}
}

func (g *group) Err() error {
	for _, link := range g.links {
		if err := link.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) Close() error {
	problems := make([]error, len(g.links))
	var all sync.WaitGroup
	for rank, link := range g.links {
		all.Go(func() { problems[rank] = link.Close() })
	}
	all.Wait()
	return errors.Join(problems...)
}
