package spmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/dsl"
)

// fields are a rank's parts of the session's fields. What a cell sets is kept aside until it has succeeded everywhere.
type fields struct {
	engine      *engine.Engine
	calls       chan func() // for the engine's thread
	rank, ranks int

	mu     sync.Mutex
	cell   *cell
	over   chan struct{} // closed when the cell ends
	staged map[int][]float64
}

func (f *fields) begin(c *cell) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cell, f.over, f.staged = c, make(chan struct{}), map[int][]float64{}
}

// end returns the loans that the cell has set.
func (f *fields) end() []int {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.over)
	return slices.Collect(maps.Keys(f.staged))
}

// finish writes those loans. A rank that has set nothing writes no node, and so learns that its halo is stale.
func (f *fields) finish(written []int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, i := range written {
		loan := f.cell.Loans[i]
		write := &engine.Write{Grid: loan.Grid, Buffers: loan.Write, Values: f.staged[i]}
		if len(write.Values) > 0 {
			write.Count = loan.Grid.Box().Size()
		}
		if reply := f.engine.Handle(context.Background(), &engine.Request{Write: write}); reply.Err != "" {
			return errors.New(reply.Err)
		}
	}
	f.cell, f.staged = nil, nil
	return nil
}

// A borrowed field is known by its buffer, so it stays the same field when the session's variable moves on.
type borrowed struct {
	*fields
	variable string
	loan     engine.Loan
}

func refuse(format string, args ...any) { panic(&dsl.Error{Message: fmt.Sprintf(format, args...)}) }

// find returns the field's place among the running cell's loans. The caller holds the lock.
func (b borrowed) find() int {
	select {
	case <-b.over:
		refuse("fields can be reached only while a %%%%spmd cell runs; wait for the cell's goroutines before its end")
	default:
	}
	found := -1
	for i, loan := range b.cell.Loans {
		if loan.Read == b.loan.Read && (found < 0 || b.cell.LoanVariables[i] == b.variable) {
			found = i
		}
	}
	switch {
	case b.loan.Read == 0:
		refuse("%s", b.loan.Refusal)
	case found < 0:
		refuse("no variable of the session holds the field %q any more; keep it in one", b.loan.Name)
	}
	return found
}

func (b borrowed) Describe() (name string, shape, lo, hi []int) {
	grid, first := b.loan.Grid, ir.Axes-b.loan.Dims
	share := domain.New(grid, b.ranks).Share(b.rank)
	return b.loan.Name, grid.Shape[first:], share.Lo[first:], share.Hi[first:]
}

func (b borrowed) Read() []float64 {
	staged, over := b.lookUp()
	if staged != nil {
		return staged
	}
	whole := &engine.Range{Grid: b.loan.Grid, Buffer: b.loan.Read, Count: b.loan.Grid.Box().Size()}
	replies := make(chan *engine.Reply, 1)
	select {
	case b.calls <- func() { replies <- b.engine.Handle(context.Background(), &engine.Request{Read: whole}) }:
	case <-over:
		return b.Read() // which now says why not
	}
	reply := <-replies
	if reply.Err != "" {
		refuse("%s", reply.Err)
	}
	return reply.Values
}

func (b borrowed) lookUp() (staged []float64, over chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.staged[b.find()]), b.over
}

func (b borrowed) Write(data []float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := b.find()
	if loan := b.cell.Loans[i]; loan.Write == nil {
		refuse("SetLocal would erase the velocity of %q, which is in motion; name the level in an ordinary cell, "+
			"as in now := %s.Now(), and set that", loan.Name, b.variable)
	}
	b.staged[i] = slices.Clone(data)
}
