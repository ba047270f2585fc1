package ir

import (
	"fmt"
	"iter"
)

// Axes is the number of axes that the IR always has. A grid with fewer takes
// the last ones, so that its last axis is always the fastest in memory.
const Axes = 3

// Last is the axis that is contiguous in memory.
const Last = Axes - 1

// Far stands for a bound that no index reaches.
const Far = 1 << 50

// Vec is an index or an offset.
type Vec [Axes]int

// Along returns the offset n along one axis.
func Along(axis, n int) Vec {
	var v Vec
	v[axis] = n
	return v
}

// Plus returns v + w.
func (v Vec) Plus(w Vec) Vec { return Vec{v[0] + w[0], v[1] + w[1], v[2] + w[2]} }

// Negated returns -v.
func (v Vec) Negated() Vec { return Vec{-v[0], -v[1], -v[2]} }

// Max returns the larger of v and w on each axis.
func (v Vec) Max(w Vec) Vec { return Vec{max(v[0], w[0]), max(v[1], w[1]), max(v[2], w[2])} }

// Min returns the smaller of v and w on each axis.
func (v Vec) Min(w Vec) Vec { return Vec{min(v[0], w[0]), min(v[1], w[1]), min(v[2], w[2])} }

// Box is the indices from Lo up to, and not including, Hi.
type Box struct{ Lo, Hi Vec }

// Cell returns the box that holds v alone.
func Cell(v Vec) Box { return Box{v, v.Plus(Vec{1, 1, 1})} }

// Everywhere returns a box that holds every index.
func Everywhere() Box { return Box{Vec{-Far, -Far, -Far}, Vec{Far, Far, Far}} }

// Len returns the number of indices along an axis.
func (b Box) Len(axis int) int { return max(0, b.Hi[axis]-b.Lo[axis]) }

// Size returns the number of indices in b.
func (b Box) Size() int { return b.Len(0) * b.Len(1) * b.Len(2) }

// Empty reports whether b holds no index.
func (b Box) Empty() bool { return b.Len(0) == 0 || b.Len(1) == 0 || b.Len(2) == 0 }

// Has reports whether b holds v.
func (b Box) Has(v Vec) bool {
	return v[0] >= b.Lo[0] && v[0] < b.Hi[0] && v[1] >= b.Lo[1] && v[1] < b.Hi[1] && v[2] >= b.Lo[2] && v[2] < b.Hi[2]
}

// Covers reports whether b holds all of c.
func (b Box) Covers(c Box) bool { return c.Empty() || b.Intersect(c) == c }

// Meets reports whether b and c share an index.
func (b Box) Meets(c Box) bool { return !b.Intersect(c).Empty() }

// Intersect returns the indices that are in both b and c.
func (b Box) Intersect(c Box) Box { return Box{b.Lo.Max(c.Lo), b.Hi.Min(c.Hi)} }

// Hull returns the smallest box that holds b and c.
func (b Box) Hull(c Box) Box {
	switch {
	case b.Empty():
		return c
	case c.Empty():
		return b
	}
	return Box{b.Lo.Min(c.Lo), b.Hi.Max(c.Hi)}
}

// Reach returns the indices that the offsets lead to from b.
func (b Box) Reach(offsets Box) Box {
	if b.Empty() {
		return Box{}
	}
	return Box{b.Lo.Plus(offsets.Lo), b.Hi.Plus(offsets.Hi).Plus(Vec{-1, -1, -1})}
}

// Moved returns b at an offset.
func (b Box) Moved(v Vec) Box { return Box{b.Lo.Plus(v), b.Hi.Plus(v)} }

// Less returns every index of b less every index of c.
func (b Box) Less(c Box) Box {
	return Box{b.Lo.Plus(c.Hi.Negated()).Plus(Vec{1, 1, 1}), b.Hi.Plus(c.Lo.Negated())}
}

// Inset returns the indices from which all the offsets lead into b.
func (b Box) Inset(offsets Box) Box {
	if b.Empty() {
		return Box{}
	}
	return Box{b.Lo.Plus(offsets.Lo.Negated()), b.Hi.Plus(offsets.Hi.Negated()).Plus(Vec{1, 1, 1})}
}

// Beyond returns how far b sticks out of c along each axis, on the side where that is further.
func (b Box) Beyond(c Box) Vec {
	return c.Lo.Plus(b.Lo.Negated()).Max(b.Hi.Plus(c.Hi.Negated())).Max(Vec{})
}

// With returns b with another range along one axis.
func (b Box) With(axis, lo, hi int) Box {
	b.Lo[axis], b.Hi[axis] = lo, hi
	return b
}

// Minus returns disjoint boxes that hold what is in b and not in c.
func (b Box) Minus(c Box) []Box {
	if b.Empty() {
		return nil
	}
	if c = b.Intersect(c); c.Empty() {
		return []Box{b}
	}
	if c == b {
		return nil
	}
	var rest []Box
	for a := range Axes {
		for _, slab := range []Box{b.With(a, b.Lo[a], c.Lo[a]), b.With(a, c.Hi[a], b.Hi[a])} {
			if !slab.Empty() {
				rest = append(rest, slab)
			}
		}
		b = b.With(a, c.Lo[a], c.Hi[a])
	}
	return rest
}

// Without returns what is in the boxes and not in c.
func Without(boxes []Box, c Box) (rest []Box) {
	for _, b := range boxes {
		rest = append(rest, b.Minus(c)...)
	}
	return rest
}

// Node returns the index that is n-th in b, with the last axis fastest.
func (b Box) Node(n int) Vec {
	row := n / b.Len(Last)
	return b.Lo.Plus(Vec{row / b.Len(1), row % b.Len(1), n % b.Len(Last)})
}

// Place is the inverse of Node.
func (b Box) Place(v Vec) int {
	return ((v[0]-b.Lo[0])*b.Len(1)+v[1]-b.Lo[1])*b.Len(Last) + v[Last] - b.Lo[Last]
}

// Rows yields the first index of each row of b, in order.
func (b Box) Rows() iter.Seq[Vec] {
	return func(yield func(Vec) bool) {
		for i := b.Lo[0]; i < b.Hi[0] && b.Lo[Last] < b.Hi[Last]; i++ {
			for j := b.Lo[1]; j < b.Hi[1]; j++ {
				if !yield(Vec{i, j, b.Lo[Last]}) {
					return
				}
			}
		}
	}
}

// Run returns the few boxes that hold count of b's indices, from the first-th on.
func (b Box) Run(first, count int) (boxes []Box) {
	for count > 0 {
		node := b.Node(first)
		box, size := Cell(node), 1
		for a := Last; a >= 0; a-- {
			box.Hi[a] = min(b.Hi[a], node[a]+count/size)
			if size *= box.Len(a); box.Len(a) < b.Len(a) {
				break
			}
		}
		boxes, first, count = append(boxes, box), first+size, count-size
	}
	return boxes
}

// LongAxis returns the axis for the inner loop over b: the last, unless its rows are too short to repay starting one.
func (b Box) LongAxis() int {
	const enough = 16
	axis := Last
	for a := Last - 1; a >= 0 && b.Len(axis) < enough; a-- {
		if b.Len(a) > 2*b.Len(axis) {
			axis = a
		}
	}
	return axis
}

func (b Box) String() string {
	return fmt.Sprintf("[%d:%d, %d:%d, %d:%d]", b.Lo[0], b.Hi[0], b.Lo[1], b.Hi[1], b.Lo[2], b.Hi[2])
}
