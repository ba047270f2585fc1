package dsl

import "github.com/ripple-hpc/ripple/backends/domain"

// Shares returns the nodes that each rank owns, from index Lo up to Hi. On a tiny grid, some ranks own none.
func (g *Grid) Shares() []Window {
	defer g.rt.enter()()
	shares := make([]Window, g.rt.config.Ranks)
	d := domain.New(g.space.Grid, len(shares))
	for rank := range shares {
		box := d.Share(rank)
		shares[rank] = Window{Lo: g.userIndex(box.Lo), Hi: g.userIndex(box.Hi)}
	}
	return shares
}
