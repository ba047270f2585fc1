package mpi

import (
	"fmt"
	"slices"
)

// A Field is a field of the session as a %%spmd cell sees it, under the name of the variable that holds it.
type Field struct {
	lender Lender
}

// A Lender is for the session, which keeps the field.
type Lender interface {
	// Describe returns the field's label and shape, and the half-open box of the nodes that this rank owns.
	Describe() (name string, shape, lo, hi []int)
	Read() []float64
	Write(data []float64)
}

// NewField is for the session, which makes its fields known to the ranks.
func NewField(lender Lender) *Field { return &Field{lender} }

// A Block is a copy of the nodes that one rank owns. It is empty if the rank owns none.
type Block struct {
	Lo, Hi []int     // the half-open box, in the grid's indices
	Data   []float64 // with the last axis fastest
}

func (f *Field) String() string {
	name, shape, lo, hi := f.lender.Describe()
	return fmt.Sprintf("the field %q of shape %v, of which this rank owns %v up to %v", name, shape, lo, hi)
}

// Shape returns the number of nodes along each axis of the whole grid.
func (f *Field) Shape() []int {
	_, shape, _, _ := f.lender.Describe()
	return shape
}

// Local returns a copy of this rank's part.
func (f *Field) Local() *Block {
	_, _, lo, hi := f.lender.Describe()
	return &Block{lo, hi, f.lender.Read()}
}

// SetLocal replaces this rank's part, as SetData would. The field changes only if the cell succeeds on all ranks.
func (f *Field) SetLocal(b *Block) {
	name, _, lo, hi := f.lender.Describe()
	nodes := 1
	for axis := range lo {
		nodes *= hi[axis] - lo[axis]
	}
	if b == nil || !slices.Equal(b.Lo, lo) || !slices.Equal(b.Hi, hi) || len(b.Data) != nodes {
		fail("this rank's part of the field %q is the %d nodes from %v up to %v, and the block is another; start from what Local returns",
			name, nodes, lo, hi)
	}
	f.lender.Write(b.Data)
}

func (b *Block) offset(index []int) (n int) {
	for axis := range max(len(index), len(b.Lo)) {
		if len(index) != len(b.Lo) || index[axis] < b.Lo[axis] || index[axis] >= b.Hi[axis] {
			fail("the index %v is outside this rank's block, which runs from %v up to %v; use the grid's indices", index, b.Lo, b.Hi)
		}
		n = n*(b.Hi[axis]-b.Lo[axis]) + index[axis] - b.Lo[axis]
	}
	return n
}

// At returns the value at a node, by its indices in the whole grid.
func (b *Block) At(index ...int) float64 { return b.Data[b.offset(index)] }

// SetAt sets the value at a node, by its indices in the whole grid.
func (b *Block) SetAt(v float64, index ...int) { b.Data[b.offset(index)] = v }
