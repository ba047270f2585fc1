package schedule

import "github.com/ripple-hpc/ripple/backends/ir"

// stage is a launch in one of a round's steps.
type stage struct {
	launch, step int
	// lag moves the stage back within every tile, so far that all it depends on
	// is in that tile or in one that is earlier along every axis.
	lag ir.Vec
	// storage says, for each slot, which slot had its memory when the round began.
	storage []int
}

// stages unrolls some steps and gives each launch the least lag that its dependences allow.
func (w *Work) stages(depth int) []stage {
	storage := make([]int, len(w.Rotate))
	for slot := range storage {
		storage[slot] = slot
	}
	var stages []stage
	for step := range depth {
		for n := range w.Launches {
			s := stage{launch: n, step: step, storage: storage}
			for _, earlier := range stages {
				same := func(x, y int) bool { return earlier.storage[x] == storage[y] }
				if d := distances(&w.Launches[earlier.launch], &w.Launches[n], same); !d.Empty() {
					s.lag = s.lag.Max(earlier.lag.Plus(d.Hi).Plus(ir.Vec{-1, -1, -1}))
				}
			}
			if unit := w.Launches[n].Unit[ir.Last]; w.Launches[n].Core >= 0 {
				s.lag[ir.Last] = ir.RoundUp(s.lag[ir.Last], unit)
			}
			stages = append(stages, s)
		}
		next := make([]int, len(w.Rotate))
		for slot, from := range w.Rotate {
			next[slot] = storage[from]
		}
		storage = next
	}
	return stages
}

// within returns the stage's share of a tile.
func (s stage) within(tiles [ir.Axes]cuts, tile ir.Vec) (box ir.Box) {
	for a, part := range tile {
		box.Lo[a], box.Hi[a] = tiles[a][part]-s.lag[a], tiles[a][part+1]-s.lag[a]
	}
	return box
}

func longestLag(stages []stage) (lag ir.Vec) {
	for _, s := range stages {
		lag = lag.Max(s.lag)
	}
	return lag
}

// Slope returns how far the work leans back in each step. Along a periodic axis that is the whole axis.
func (w *Work) Slope() (slope ir.Vec) {
	stages := w.stages(3)
	two, three := longestLag(stages[:2*len(w.Launches)]), longestLag(stages)
	for a := range slope {
		slope[a] = three[a] - two[a]
	}
	return slope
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
	stages  []stage
	tiles   [ir.Axes]cuts
	bins    []map[ir.Vec][]span // each stage's sites, by tile
	inflows []inflow
}

// skew runs several steps on each tile while it is in cache. A thread takes a
// column of tiles, and trails the thread with the column before by one tile.
func (b *builder) skew(t Tiling) {
	s := &sweep{builder: b, stages: b.stages(t.Depth)}
	s.cut(t)
	s.inflows = b.inflows(s.stages)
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
		}
	}
}

func (s *sweep) cut(t Tiling) {
	wave, shared, _ := s.Roles()
	lag := longestLag(s.stages)
	for a, n := range s.Layout.Shape {
		parts := ceilDiv(n, t.Tile[a])
		switch a {
		case wave:
			parts = ceilDiv(n+lag[a], t.Tile[a])
			s.tiles[a] = evenCuts(0, parts*t.Tile[a], parts, 1)
			continue
		case shared:
			parts = ir.RoundUp(parts, len(s.threads))
		}
		// Cuts around the mean lag give the first and last column the same work.
		s.tiles[a] = evenCuts(lag[a]/2, n, parts, s.unit(a))
	}
	for _, st := range s.stages {
		s.bins = append(s.bins, bin(s.Launches[st.launch].Sites, func(node ir.Vec) (tile ir.Vec) {
			for a, index := range node.Plus(st.lag) {
				tile[a] = s.tiles[a].partOf(index)
			}
			return tile
		}))
	}
}

// tile gives a thread all stages of one tile.
func (s *sweep) tile(thread int, tile ir.Vec) {
	first := len(s.threads[thread])
	for i, st := range s.stages {
		if s.Launches[st.launch].Sites != nil {
			s.sites(thread, st.launch, st.step, s.bins[i][tile])
		} else {
			s.box(thread, st.launch, st.step, st.within(s.tiles, tile))
		}
	}
	if wave, _, _ := s.Roles(); tile[wave]+1 < s.tiles[wave].parts() {
		s.prefetch(s.threads[thread][first:], tile.Plus(ir.Along(wave, 1)))
	}
}
