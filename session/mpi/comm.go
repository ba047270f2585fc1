package mpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/session/mpi/pack"
	"github.com/ripple-hpc/ripple/session/mpi/post"
)

// A Comm is a group of ranks, whose messages never meet another group's. It has the package's functions as
// methods. Go has no generic methods, so its collectives return any: write c.AllReduce(x, mpi.Sum).(float64).
type Comm struct {
	*process
	context int         // of its messages; its collectives use the next
	members []int       // their ranks in the world
	ranks   map[int]int // the reverse
	node    *Comm
}

// process is what all of a rank's communicators share.
type process struct {
	office *post.Office
	unused atomic.Int64 // no context from here on is taken
}

// contexts is how many a communicator takes: two for itself, and two for its node.
const contexts = 4

// NewWorld is for the session, which makes the communicator that World returns.
func NewWorld(office *post.Office) *Comm {
	members := make([]int, len(office.Nodes()))
	for i := range members {
		members[i] = i
	}
	return (&process{office: office}).group(0, members)
}

func (p *process) group(context int, members []int) *Comm {
	build := func(context int, members []int) *Comm {
		c := &Comm{process: p, context: context, members: members, ranks: map[int]int{}}
		for rank, member := range members {
			c.ranks[member] = rank
		}
		return c
	}
	var neighbours []int
	for _, member := range members {
		if nodes := p.office.Nodes(); nodes[member] == nodes[p.office.Rank()] {
			neighbours = append(neighbours, member)
		}
	}
	p.unused.Store(int64(context + contexts))
	c, node := build(context, members), build(context+2, neighbours)
	c.node, node.node = node, node
	return c
}

func (c *Comm) check() *Comm {
	if c == nil || c.process == nil {
		fail("this rank is not in that communicator, which is nil; Split leaves out the ranks with a negative color")
	}
	return c
}

// Rank returns this rank's number in the group.
func (c *Comm) Rank() int { return c.check().ranks[c.office.Rank()] }

// Size returns the number of ranks in the group.
func (c *Comm) Size() int { return len(c.check().members) }

// Node returns those of the group that share this rank's machine.
func (c *Comm) Node() *Comm { return c.check().node }

func (c *Comm) String() string { return fmt.Sprintf("rank %d of %d", c.Rank(), c.Size()) }

// Status describes a message that was received.
type Status struct {
	Source, Tag int
	Count       int // a slice's length, and else 1
}

// A Request is a send or a receive that has begun.
type Request struct {
	comm   *Comm
	ticket *post.Ticket // nil once it is complete
	call   string
	peer   int
	tag    int
	into   reflect.Value // of a receive
	status Status
}

func (r *Request) String() string {
	peer, tag := fmt.Sprint("rank ", r.peer), fmt.Sprint("tag ", r.tag)
	if r.peer == AnySource {
		peer = "any rank"
	}
	if r.tag == AnyTag {
		tag = "any tag"
	}
	if r.into.IsValid() {
		return fmt.Sprintf("%s from %s with %s", r.call, peer, tag)
	}
	return fmt.Sprintf("%s to %s with %s", r.call, peer, tag)
}

// must ends the cell if a call could not go on. The session tells each rank's place from the words "waited in".
func must(err error, call func() string) {
	if errors.Is(err, context.Canceled) {
		panic(&dsl.Error{Message: "waited in " + call(), Cause: err})
	} else if err != nil {
		fail("%s failed: %v", call(), err)
	}
}

// member returns the world's rank for one of the group's.
func (c *Comm) member(call string, rank int) int {
	if rank < 0 || rank >= c.Size() {
		fail("%s names rank %d, and the ranks are 0 to %d; use more with %%ranks, or mpi.ProcNull for a neighbour that is not there",
			call, rank, c.Size()-1)
	}
	return c.members[rank]
}

func checkTag(call string, tag int) int {
	if tag < 0 {
		fail("%s has the tag %d; use 0 or more", call, tag)
	}
	return tag
}

func valueOf(call string, v any) reflect.Value {
	if v == nil {
		fail("%s was given nil, which has no type; pass a variable of the type that is sent", call)
	}
	return reflect.ValueOf(v)
}

func letterOf(call string, v reflect.Value) post.Letter {
	data, err := pack.Bytes(v)
	if err != nil {
		fail("%s cannot send this %v: %v", call, v.Type(), err)
	}
	return post.Letter{Type: v.Type().String(), Data: data}
}

func valueIn(l *post.Letter, t reflect.Type, call func() string) reflect.Value {
	if l.Type != t.String() {
		fail("%s expects %v, and %s was sent; use one type on both sides", call(), t, l.Type)
	}
	v, err := pack.Value(t, l.Data)
	must(err, call)
	return v
}

func (c *Comm) send(call string, v any, to, tag int) *Request {
	r := &Request{comm: c.check(), call: call, peer: to, tag: checkTag(call, tag)}
	if to == ProcNull {
		return r
	}
	l := letterOf(call, valueOf(call, v))
	if l.Address = (post.Address{Context: c.context, Peer: c.member(call, to), Tag: tag}); call == "Isend" {
		l.Data = bytes.Clone(l.Data)
	}
	var err error
	r.ticket, err = c.office.Send(l)
	must(err, r.String)
	return r
}

func (c *Comm) receive(call string, into any, from, tag int) *Request {
	r := &Request{comm: c.check(), call: call, peer: from, tag: tag, into: valueOf(call, into)}
	if kind := r.into.Kind(); kind != reflect.Slice && (kind != reflect.Pointer || r.into.IsNil()) {
		fail("%s cannot store a message in this %T; pass a pointer, as in &x, or a slice", call, into)
	}
	if from == ProcNull {
		r.status = Status{Source: ProcNull, Tag: AnyTag}
		return r
	}
	address := post.Address{Context: c.context, Peer: post.Any, Tag: post.Any}
	if from != AnySource {
		address.Peer = c.member(call, from)
	}
	if tag != AnyTag {
		address.Tag = checkTag(call, tag)
	}
	var err error
	r.ticket, err = c.office.Receive(address)
	must(err, r.String)
	return r
}

// Send is [Send] within the group.
func (c *Comm) Send(v any, to, tag int) { c.send("Send", v, to, tag).Wait() }

// Recv is [Recv] within the group.
func (c *Comm) Recv(into any, from, tag int) Status {
	return c.receive("Recv", into, from, tag).await()
}

// SendRecv is [SendRecv] within the group. Both sides may be the same variable.
func (c *Comm) SendRecv(v any, to, sendTag int, into any, from, tag int) Status {
	c.send("SendRecv", v, to, sendTag).Wait() // a rank that waits takes in what comes, so a ring of these cannot block
	return c.receive("SendRecv", into, from, tag).await()
}

// Isend is [Isend] within the group.
func (c *Comm) Isend(v any, to, tag int) *Request { return c.send("Isend", v, to, tag) }

// Irecv is [Irecv] within the group.
func (c *Comm) Irecv(into any, from, tag int) *Request { return c.receive("Irecv", into, from, tag) }

// await is Wait for a receive that nobody could come back to.
func (r *Request) await() Status {
	if r.ticket != nil {
		defer r.comm.office.Withdraw(r.ticket)
	}
	return r.Wait()
}

// Wait completes the request. A nil one is complete.
func (r *Request) Wait() Status {
	if r == nil {
		return Status{}
	}
	if r.ticket != nil {
		must(r.comm.office.Wait(r.ticket), r.String)
		r.finish()
	}
	return r.status
}

// Test completes the request if that needs no waiting, and reports whether it is complete.
func (r *Request) Test() bool {
	if r == nil || r.ticket == nil {
		return true
	}
	done, err := r.comm.office.Test(r.ticket)
	if must(err, r.String); done {
		r.finish()
	}
	return done
}

// WaitAll completes some requests.
func WaitAll(requests ...*Request) {
	for _, r := range requests {
		r.Wait()
	}
}

func (r *Request) finish() {
	l := r.ticket.Letter
	if r.ticket = nil; l == nil {
		return
	}
	target := r.into
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	v := valueIn(l, target.Type(), r.String)
	if r.status = (Status{r.comm.ranks[l.Peer], l.Tag, 1}); v.Kind() == reflect.Slice {
		r.status.Count = v.Len()
	}
	switch {
	case target.CanSet():
		target.Set(v)
	case v.Len() > target.Len():
		fail("%v got %d elements, and has room for %d; pass a pointer to the slice, as in &s, to take any number", r, v.Len(), target.Len())
	default:
		reflect.Copy(target, v)
	}
}
