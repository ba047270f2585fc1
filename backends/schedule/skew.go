package schedule

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// lags returns how far back each stage moves within every tile: just so far that
// all it depends on is in that tile, or in one that is earlier along every axis.
// A stage's lag along the rows is rounded up to its unit.
func lags(stages []ir.Stage, unit func(stage int) int) (each []ir.Vec, longest ir.Vec) {
	each = make([]ir.Vec, len(stages))
	for i := range stages {
		for earlier := range i {
			if d := ir.Distances(&stages[earlier], &stages[i]); !d.Empty() {
				each[i] = each[i].Max(each[earlier].Plus(d.Hi).Plus(ir.Vec{-1, -1, -1}))
			}
		}
		each[i][ir.Last] = ir.RoundUp(each[i][ir.Last], unit(i))
		longest = longest.Max(each[i])
	}
	return each, longest
}

// Slope returns how far the work leans back in each step. Where an axis wraps round on this rank, that is the whole axis.
func (w *Work) Slope() ir.Vec {
	one := func(int) int { return 1 }
	_, two := lags(w.Program.Unroll(false, 2).Stages, one)
	_, three := lags(w.Program.Unroll(false, 3).Stages, one)
	return three.Plus(two.Negated())
}

// Roles returns the axis along which tiles follow each other as a wavefront,
// the one along which threads take them in turn, and the third.
func (w *Work) Roles() (wave, shared, outer int) {
	if w.Layout.Shape[0] == 1 {
		return 1, 2, 0
	}
	return 0, 1, 2
}

// sweep is a skewed plan in the making.
type sweep struct {
	*builder
	lags    []ir.Vec
	tiles   [ir.Axes]cuts
	bins    []map[ir.Vec][]span // each stage's sites, by tile
	inflows []inflow
}

// skew runs all stages on each tile while it is in cache. A thread takes a
// column of tiles, and trails the thread with the column before by one tile.
func (b *builder) skew(size ir.Vec) {
	s := &sweep{builder: b}
	s.cut(size)
	s.findInflows()
	wave, shared, outer := b.Roles()
	threads := len(b.threads)
	done := make([]int, s.tiles[wave].parts()) // how many tasks it took the previous column's thread to finish each tile
	var tile ir.Vec
	for tile[outer] = range s.tiles[outer].parts() {
		for tile[shared] = range s.tiles[shared].parts() {
			thread := tile[shared] % threads
			for tile[wave] = range s.tiles[wave].parts() {
				if tile[shared] > 0 {
					b.wait(thread, (tile[shared]-1)%threads, done[tile[wave]])
				}
				s.tile(thread, tile)
				done[tile[wave]] = len(b.threads[thread])
			}
			// The other columns are much like a thread's first, and lists that grow would take most of the time.
			if tile[outer] == 0 && tile[shared] < threads {
				columns := s.tiles[outer].parts() * s.tiles[shared].parts() / threads
				b.threads[thread] = slices.Grow(b.threads[thread], (columns-1)*(len(b.threads[thread])+len(done)))
			}
		}
	}
}

func (s *sweep) cut(size ir.Vec) {
	wave, shared, _ := s.Roles()
	var lag ir.Vec
	s.lags, lag = lags(s.stages, func(stage int) int {
		if l := s.launch(stage); l.Core >= 0 {
			return l.Unit[ir.Last]
		}
		return 1
	})
	var all ir.Box
	for _, stage := range s.stages {
		all = all.Hull(stage.Box)
	}
	for a, n := range s.extent() {
		parts := max(1, ceilDiv(n, size[a]))
		switch a {
		case wave:
			parts = max(1, ceilDiv(all.Len(a)+lag[a], size[a]))
			s.tiles[a] = evenCuts(all.Lo[a], parts*size[a], parts, 1)
			continue
		case shared:
			parts = ir.RoundUp(parts, len(s.threads))
		}
		// Cuts around the mean lag give the first and last column the same work.
		s.tiles[a] = evenCuts(s.Layout.Share.Lo[a]+lag[a]/2, n, parts, s.unit(a))
	}
	for stage, lag := range s.lags {
		s.bins = append(s.bins, bin(s.builder, stage, func(node ir.Vec) (tile ir.Vec) {
			for a, index := range node.Plus(lag) {
				tile[a] = s.tiles[a].partOf(index)
			}
			return tile
		}))
	}
}

// within returns the nodes that a tile has in one stage.
func (s *sweep) within(stage int, tile ir.Vec) (box ir.Box) {
	for a, part := range tile {
		box.Lo[a], box.Hi[a] = s.tiles[a][part], s.tiles[a][part+1]
	}
	return box.Moved(s.lags[stage].Negated())
}

// tile gives a thread all stages of one tile.
func (s *sweep) tile(thread int, tile ir.Vec) {
	first := len(s.threads[thread])
	for stage, bins := range s.bins {
		if bins != nil {
			s.sites(thread, stage, bins[tile])
		} else {
			s.box(thread, stage, s.within(stage, tile))
		}
	}
	if wave, _, _ := s.Roles(); tile[wave]+1 < s.tiles[wave].parts() {
		s.prefetch(s.threads[thread][first:], tile.Plus(ir.Along(wave, 1)))
	}
}
