package mpi

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/ripple-hpc/ripple/session/mpi/post"
)

// A meeting is one call of a collective. They are made of plain messages, since MPI's own cannot be interrupted.
// Each message names its call, so ranks that disagree get an error and never a wrong value.
type meeting struct {
	*Comm
	call string
}

func (c *Comm) meet(call string) meeting { return meeting{c.check(), call} }

func (c *Comm) meetAt(call string, root int) meeting {
	c.member(call, root)
	return c.meet(fmt.Sprintf("%s with root %d", call, root))
}

func (m meeting) address(rank int) post.Address {
	return post.Address{Context: m.context + 1, Peer: m.members[rank]}
}

func (m meeting) with(rank int) func() string {
	return func() string { return fmt.Sprintf("%s, for rank %d", m.call, rank) }
}

func (m meeting) put(l post.Letter, to int) {
	l.Address, l.Call = m.address(to), m.call
	t, err := m.office.Send(l)
	if err == nil {
		err = m.office.Wait(t)
	}
	must(err, m.with(to))
}

func (m meeting) get(from int) *post.Letter {
	t, err := m.office.Receive(m.address(from))
	must(err, m.with(from))
	defer m.office.Withdraw(t)
	must(m.office.Wait(t), m.with(from))
	if t.Letter.Call != m.call {
		fail("this rank called %s, and rank %d called %s; all ranks must make the same collective calls in the same order",
			m.call, from, t.Letter.Call)
	}
	return t.Letter
}

func (m meeting) putValue(v reflect.Value, to int) { m.put(letterOf(m.call, v), to) }

func (m meeting) getValue(t reflect.Type, from int) reflect.Value {
	return valueIn(m.get(from), t, func() string { return m.call })
}

// tree returns this rank's place in a binomial tree. The root is its own parent, and the nearest child comes first.
func (m meeting) tree(root int) (parent int, children []int) {
	size := m.Size()
	own := (m.Rank() - root + size) % size
	for step := 1; own&step == 0 && own+step < size; step *= 2 {
		children = append(children, (own+step+root)%size)
	}
	return (own&(own-1) + root) % size, children
}

func (m meeting) spread(v reflect.Value, root int) reflect.Value {
	parent, children := m.tree(root)
	if m.Rank() != root {
		v = m.getValue(v.Type(), parent)
	}
	l := letterOf(m.call, v)
	for _, child := range slices.Backward(children) {
		m.put(l, child)
	}
	return v
}

// collect returns a slice of all values on root, and a nil one on the others.
func (m meeting) collect(v reflect.Value, root int) reflect.Value {
	all := reflect.Zero(reflect.SliceOf(v.Type()))
	if m.Rank() != root {
		m.putValue(v, root)
		return all
	}
	for rank := range m.Size() {
		if rank == root {
			m.putValue(v, root) // which copies it, like the others
		}
		all = reflect.Append(all, m.getValue(v.Type(), rank))
	}
	return all
}

func (m meeting) reduce(v reflect.Value, op Op, root int) reflect.Value {
	total := op.start(m.call, v)
	parent, children := m.tree(root)
	for _, child := range children {
		op.fold(m.call, total, m.getValue(v.Type(), child))
	}
	if m.Rank() == root {
		return total
	}
	m.putValue(total, parent)
	return reflect.Zero(v.Type())
}

// Barrier is [Barrier] within the group.
func (c *Comm) Barrier() {
	m, rank, size := c.meet("Barrier"), c.Rank(), c.Size()
	for step := 1; step < size; step *= 2 {
		m.put(post.Letter{}, (rank+step)%size)
		m.get((rank - step + size) % size)
	}
}

// Bcast is [Bcast] within the group.
func (c *Comm) Bcast(v any, root int) any {
	return c.meetAt("Bcast", root).spread(valueOf("Bcast", v), root).Interface()
}

// Scatter is [Scatter] within the group.
func (c *Comm) Scatter(parts any, root int) any {
	m, list := c.meetAt("Scatter", root), valueOf("Scatter", parts)
	if list.Kind() != reflect.Slice {
		fail("Scatter was given a %T; give a slice with one element for each rank", parts)
	}
	if c.Rank() == root {
		if list.Len() != c.Size() {
			fail("Scatter has %d parts for %d ranks; give one for each, such as a [][]float64 for blocks", list.Len(), c.Size())
		}
		for rank := range c.Size() {
			m.putValue(list.Index(rank), rank)
		}
	}
	return m.getValue(list.Type().Elem(), root).Interface()
}

func untyped(list reflect.Value) (values []any) {
	for _, v := range list.Seq2() {
		values = append(values, v.Interface())
	}
	return values
}

// Gather is [Gather] within the group.
func (c *Comm) Gather(v any, root int) []any {
	return untyped(c.meetAt("Gather", root).collect(valueOf("Gather", v), root))
}

// AllGather is [AllGather] within the group.
func (c *Comm) AllGather(v any) []any {
	m := c.meet("AllGather")
	return untyped(m.spread(m.collect(valueOf(m.call, v), 0), 0))
}

// Reduce is [Reduce] within the group.
func (c *Comm) Reduce(v any, op Op, root int) any {
	return c.meetAt("Reduce by "+op.String(), root).reduce(valueOf("Reduce", v), op, root).Interface()
}

// AllReduce is [AllReduce] within the group.
func (c *Comm) AllReduce(v any, op Op) any {
	m := c.meet("AllReduce by " + op.String())
	return m.spread(m.reduce(valueOf("AllReduce", v), op, 0), 0).Interface()
}

// Split is [Split] within the group.
func (c *Comm) Split(color, key int) *Comm {
	type wish struct{ color, key, member, context int }
	m := c.meet("Split")
	own := wish{color, key, c.office.Rank(), int(c.unused.Load())}
	wishes := m.spread(m.collect(reflect.ValueOf(own), 0), 0).Interface().([]wish)
	if color < 0 {
		return nil
	}
	slices.SortStableFunc(wishes, func(a, b wish) int { return cmp.Compare(a.key, b.key) })
	var members []int
	for _, w := range wishes {
		if own.context = max(own.context, w.context); w.color == color {
			members = append(members, w.member)
		}
	}
	return c.group(own.context, members)
}
