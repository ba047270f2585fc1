// Package testranks runs several ranks in one process, so that tests can cover
// many decompositions quickly and with no MPI.
package testranks

import (
	"context"
	"fmt"
	"slices"

	"github.com/ripple-hpc/ripple/backends/cluster"
	"github.com/ripple-hpc/ripple/backends/engine"
)

// Start returns links to engines that reach each other through channels. It suits dsl.Config.Start.
func Start(_ context.Context, ranks int) ([]cluster.Link, error) {
	var links []cluster.Link
	for _, c := range Comms(ranks) {
		links = append(links, cluster.Local(c))
	}
	return links, nil
}

// Comms returns the Comm of each rank.
func Comms(ranks int) []engine.Comm {
	w := &world{size: ranks}
	for range ranks * ranks {
		w.bytes, w.numbers = append(w.bytes, make(chan []byte, 64)), append(w.numbers, make(chan []int, 2))
	}
	comms := make([]engine.Comm, ranks)
	for rank := range comms {
		comms[rank] = &comm{world: w, rank: rank}
	}
	return comms
}

// world has a channel of each kind from every rank to every rank.
type world struct {
	size    int
	bytes   []chan []byte
	numbers []chan []int
}

type comm struct {
	*world
	rank     int
	receives []engine.Message
}

func (c *comm) Rank() int { return c.rank }

func (c *comm) Size() int { return c.size }

func (c *comm) Local() (rank, size int) { return c.rank, c.size }

func (c *comm) Start(sends, receives []engine.Message) error {
	for _, m := range sends {
		c.bytes[c.rank*c.size+m.Peer] <- slices.Clone(m.Data)
	}
	c.receives = receives
	return nil
}

func (c *comm) Wait() error {
	for _, m := range c.receives {
		data := <-c.bytes[m.Peer*c.size+c.rank]
		if copy(m.Data, data); len(data) != len(m.Data) {
			return fmt.Errorf("rank %d sent %d bytes, and rank %d expected %d", m.Peer, len(data), c.rank, len(m.Data))
		}
	}
	return nil
}

func (c *comm) Max(values []int) error {
	own := slices.Clone(values)
	for peer := range c.size {
		c.numbers[c.rank*c.size+peer] <- own
	}
	for peer := range c.size {
		for i, n := range <-c.numbers[peer*c.size+c.rank] {
			values[i] = max(values[i], n)
		}
	}
	return nil
}
