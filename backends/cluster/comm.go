package cluster

import (
	"github.com/ripple-hpc/ripple/backends/cluster/shim"
	"github.com/ripple-hpc/ripple/backends/engine"
)

// comm is an engine's Comm over MPI. Max and Reaches are the world's own.
type comm struct {
	*shim.World
	exchange shim.Transfer
}

func (c *comm) Rank() int               { return c.World.Rank }
func (c *comm) Size() int               { return c.World.Size }
func (c *comm) Local() (rank, size int) { return c.LocalRank, c.LocalSize }
func (c *comm) Wait() error             { return c.World.Wait(&c.exchange) }

func (c *comm) Start(sends, receives []engine.Message) error {
	for _, m := range receives {
		if err := c.Receive(&c.exchange, shim.Halos, m.Peer, 0, m.Data); err != nil {
			return err
		}
	}
	for _, m := range sends {
		if err := c.Send(&c.exchange, shim.Halos, m.Peer, 0, m.Data); err != nil {
			return err
		}
	}
	return nil
}
