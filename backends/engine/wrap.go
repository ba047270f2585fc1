package engine

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// localise turns exchanges into launches. Along a periodic axis that is not cut
// they copy from the far side. What comes from other ranks arrives before each round.
func localise(p *ir.Program, d domain.Domain) *ir.Program {
	local := *p
	local.Kernels = slices.Clone(p.Kernels)
	expand := func(steps []ir.Step) (launches []ir.Step) {
		for _, step := range steps {
			if step.Kind == ir.Exchange {
				launches = append(launches, wrap(&local, step, d)...)
			} else {
				launches = append(launches, step)
			}
		}
		return launches
	}
	local.Setup, local.Body = expand(p.Setup), expand(p.Body)
	return &local
}

func wrap(p *ir.Program, exchange ir.Step, d domain.Domain) (launches []ir.Step) {
	across := p.Grid.Box()
	for a, periodic := range p.Grid.Periodic {
		if exchange.Corners && !periodic {
			across = across.With(a, exchange.Box.Lo[a], exchange.Box.Hi[a])
		}
	}
	for a, size := range p.Grid.Shape {
		if !p.Grid.Periodic[a] || d.Wraps(a) {
			continue
		}
		wanted := across.With(a, exchange.Box.Lo[a], exchange.Box.Hi[a])
		for _, turn := range []int{-size, size} {
			// A halo wider than the axis is filled one period at a time.
			for from := turn; wanted.Meets(across.With(a, from, from+size)); from += turn {
				if from == turn {
					p.Kernels = append(p.Kernels, ir.Kernel{
						Name:   "periodic wrap",
						Code:   []ir.Instr{{Op: ir.Load, Ref: exchange.Slot, Offset: ir.Along(a, -turn)}},
						Stores: []ir.Store{{Slot: exchange.Slot}},
					})
				}
				launches = append(launches, ir.Step{Kernel: len(p.Kernels) - 1, Box: wanted.Intersect(across.With(a, from, from+size))})
			}
		}
		if exchange.Corners {
			across = wanted
		}
	}
	return launches
}
