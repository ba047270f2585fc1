package schedule

import "github.com/ripple-hpc/ripple/backends/ir"

// stage is a launch in one of a round's steps.
type stage struct {
	launch, step int
	// lag moves the stage back within every tile, so far that all it depends on
	// is in that tile or in one that is earlier along every axis.
	lag ir.Vec
}

// stages unrolls some steps and gives each launch the least lag that its dependences allow.
func (w *Work) stages(depth int) []stage {
	storage := [][]int{make([]int, len(w.Rotate))}
	for slot := range w.Rotate {
		storage[0][slot] = slot
	}
	var stages []stage
	for step := range depth {
		for n := range w.Launches {
			s := stage{launch: n, step: step}
			for _, earlier := range stages {
				same := func(x, y int) bool { return storage[earlier.step][x] == storage[step][y] }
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
			next[slot] = storage[step][from]
		}
		storage = append(storage, next)
	}
	return stages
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

// skew runs several steps on each tile while it is in cache. A thread takes a
// column of tiles, and trails the thread with the column before by one tile.
func (b *builder) skew(t Tiling) {
	stages := b.stages(t.Depth)
	tiles := b.cutTiles(t.Tile, longestLag(stages))
	bins := make([]map[ir.Vec][]span, len(stages))
	for i, s := range stages {
		bins[i] = bin(b.Launches[s.launch].Sites, func(node ir.Vec) (tile ir.Vec) {
			for a, index := range node.Plus(s.lag) {
				tile[a] = tiles[a].partOf(index)
			}
			return tile
		})
	}
	wave, shared, outer := b.Roles()
	threads := len(b.threads)
	done := make([]int, tiles[wave].parts()) // how many tasks it took the previous column's thread to finish each tile
	var tile ir.Vec
	for tile[outer] = range tiles[outer].parts() {
		for tile[shared] = range tiles[shared].parts() {
			thread := tile[shared] % threads
			for tile[wave] = range tiles[wave].parts() {
				if tile[shared] > 0 {
					b.wait(thread, (tile[shared]-1)%threads, done[tile[wave]])
				}
				for i, s := range stages {
					if b.Launches[s.launch].Sites != nil {
						b.sites(thread, s.launch, s.step, bins[i][tile])
						continue
					}
					var box ir.Box
					for a, part := range tile {
						box.Lo[a], box.Hi[a] = tiles[a][part]-s.lag[a], tiles[a][part+1]-s.lag[a]
					}
					b.box(thread, s.launch, s.step, box)
				}
				done[tile[wave]] = len(b.threads[thread])
			}
		}
	}
}

func (b *builder) cutTiles(size, lag ir.Vec) (tiles [ir.Axes]cuts) {
	wave, shared, _ := b.Roles()
	for a, n := range b.Layout.Shape {
		parts := ceilDiv(n, size[a])
		switch a {
		case wave:
			parts = ceilDiv(n+lag[a], size[a])
			tiles[a] = evenCuts(0, parts*size[a], parts, 1)
			continue
		case shared:
			parts = ir.RoundUp(parts, len(b.threads))
		}
		// Cuts around the mean lag give the first and last column the same work.
		tiles[a] = evenCuts(lag[a]/2, n, parts, b.unit(a))
	}
	return tiles
}
