// Package post carries the messages of %%spmd cells over the MPI shim.
//
// MPI can take back neither a send nor a collective, so nothing is ever left waiting inside it: an office accepts
// whatever comes, and does the matching itself. Any wait can therefore be given up, and after a cell the ranks can
// count their letters, take in the last ones, and throw away those of a cell that failed.
package post

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/backends/cluster/shim"
	"github.com/ripple-hpc/ripple/backends/hardware"
)

// hoard is how many bytes of letters a rank whose cell is over takes in, before it lets their senders wait.
const hoard = 256 << 20

// An Office is one rank's. It may be used from any goroutine.
type Office struct {
	world *shim.World // nil if there is one rank

	mu       sync.Mutex
	cell     context.Context // nil between cells
	letters  queues[*Letter] // that nobody has asked for yet
	held     int             // their bytes
	asked    queues[*Ticket] // receives that no letter has come for yet
	parcels  []*parcel
	serial   int
	epoch    int // counts the discards
	sent     map[int]int
	received int
	waiting  int
}

// A Ticket stands for a send or a receive that has begun.
type Ticket struct {
	Letter *Letter // of a receive that is complete

	from          Address
	receive       bool
	parcel        *parcel
	serial, epoch int
}

// NewOffice returns a rank's office. With no world it is the only rank, and needs no MPI.
func NewOffice(world *shim.World) *Office {
	return &Office{world: world, letters: queues[*Letter]{}, asked: queues[*Ticket]{}, sent: map[int]int{}}
}

// Rank returns this rank's number in the world.
func (o *Office) Rank() int {
	if o.world == nil {
		return 0
	}
	return o.world.Rank
}

// Nodes returns, for each rank, the lowest rank on its node.
func (o *Office) Nodes() []int {
	if o.world == nil {
		return []int{0}
	}
	return o.world.Nodes
}

var errClosed = errors.New("package mpi works only while its %%spmd cell runs; wait for the cell's goroutines before its end")

func (o *Office) ticket() (*Ticket, error) {
	if o.cell == nil {
		return nil, errClosed
	}
	o.serial++
	return &Ticket{serial: o.serial, epoch: o.epoch}, nil
}

// Send begins to send a letter, whose data must stay as it is until the ticket is complete.
func (o *Office) Send(l Letter) (*Ticket, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t, err := o.ticket()
	if err != nil {
		return nil, err
	}
	o.sent[l.Peer]++
	if l.Peer == o.Rank() {
		l.Data = bytes.Clone(l.Data)
		o.deliver(&l)
		return t, nil
	}
	t.parcel = o.newParcel()
	if err = o.world.Send(&t.parcel.Transfer, shim.Cells, l.Peer, envelopeTag, l.envelope()); err == nil && len(l.Data) > inline {
		err = o.world.Send(&t.parcel.Transfer, shim.Cells, l.Peer, bodyTag, l.Data)
	}
	return t, err
}

func (o *Office) newParcel() *parcel {
	o.parcels = append(o.parcels, &parcel{})
	return o.parcels[len(o.parcels)-1]
}

// Receive begins to receive the earliest letter that matches.
func (o *Office) Receive(from Address) (*Ticket, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t, err := o.ticket()
	if err != nil {
		return nil, err
	}
	t.from, t.receive = from, true
	found := o.letters[from]
	if from.Peer == Any || from.Tag == Any {
		for address, list := range o.letters {
			if from.matches(address) && (found == nil || list[0].serial < found[0].serial) {
				found = list
			}
		}
	}
	if found == nil {
		o.asked[from] = append(o.asked[from], t)
		return t, nil
	}
	t.Letter = o.letters.pop(found[0].Address)
	t.parcel, o.held = t.Letter.body, o.held-t.Letter.weight()
	return t, nil
}

// deliver gives a letter to the earliest receive that matches, or keeps it.
func (o *Office) deliver(l *Letter) {
	o.received++
	o.serial++
	l.serial = o.serial
	var found []*Ticket
	for _, a := range []Address{l.Address, {l.Context, Any, l.Tag}, {l.Context, l.Peer, Any}, {l.Context, Any, Any}} {
		if list := o.asked[a]; list != nil && (found == nil || list[0].serial < found[0].serial) {
			found = list
		}
	}
	if found == nil {
		o.letters[l.Address], o.held = append(o.letters[l.Address], l), o.held+l.weight()
		return
	}
	t := o.asked.pop(found[0].from)
	t.Letter, t.parcel = l, l.body
}

// accept takes in one letter, if one has come.
func (o *Office) accept() (bool, error) {
	if o.world == nil {
		return false, nil
	}
	peer, length, err := o.world.Probe(shim.Cells, envelopeTag)
	if peer < 0 || err != nil {
		return false, err
	}
	envelope, transfer := make([]byte, length), &shim.Transfer{}
	if err := o.world.Receive(transfer, shim.Cells, peer, envelopeTag, envelope); err != nil {
		return false, err
	}
	if err := o.world.Wait(transfer); err != nil {
		return false, err
	}
	l := open(peer, envelope)
	if len(l.Data) > inline {
		l.body = o.newParcel()
		err = o.world.Receive(&l.body.Transfer, shim.Cells, peer, bodyTag, l.Data)
	}
	o.deliver(l)
	return true, err
}

// test moves a parcel on. It lets go of the oldest ones that are complete, so that each is looked at only a few times.
func (o *Office) test(p *parcel) (err error) {
	if !p.complete() {
		p.done, err = o.world.Test(&p.Transfer)
	}
	for err == nil && len(o.parcels) > 0 {
		oldest := o.parcels[0]
		if !oldest.done && oldest != p {
			oldest.done, err = o.world.Test(&oldest.Transfer)
		}
		if !oldest.done {
			break
		}
		o.parcels[0], o.parcels = nil, o.parcels[1:]
	}
	return err
}

// Test moves things on, and reports whether a ticket is complete.
func (o *Office) Test(t *Ticket) (bool, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		err := o.test(t.parcel)
		switch {
		case err != nil:
			return false, err
		case t.epoch != o.epoch:
			return false, errors.New("this request was dropped when a cell failed; send or receive again")
		case t.parcel.complete() && t.receive == (t.Letter != nil):
			return true, nil
		case o.cell == nil:
			return false, errClosed
		case o.cell.Err() != nil:
			return false, o.cell.Err()
		}
		held := o.held
		if more, err := o.accept(); !more || err != nil {
			return false, err
		}
		if o.held/hoard > held/hoard {
			if err := o.checkMemory(); err != nil {
				return false, err
			}
		}
	}
}

// checkMemory ends a wait during which other letters pile up, before the system ends the rank and its fields with it.
func (o *Office) checkMemory() error {
	if _, free := hardware.System().Memory(); o.held*o.world.LocalSize/2 > free {
		return fmt.Errorf("meanwhile %d MB of other messages have come, and memory is running out; receive them first", o.held/1e6)
	}
	return nil
}

// Wait completes a ticket, unless the cell is stopped first.
func (o *Office) Wait(t *Ticket) error {
	done, err := o.Test(t)
	if done || err != nil {
		return err
	}
	o.count(1)
	defer o.count(-1)
	for start := time.Now(); !done && err == nil; done, err = o.Test(t) {
		if o.world == nil {
			time.Sleep(50 * time.Microsecond)
		} else {
			o.world.Idle(time.Since(start))
		}
	}
	return err
}

func (o *Office) count(waiting int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting += waiting
}

// Withdraw takes back a receive that no letter has come for.
func (o *Office) Withdraw(t *Ticket) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.Index(o.asked[t.from], t); i >= 0 {
		if o.asked[t.from] = slices.Delete(o.asked[t.from], i, i+1); len(o.asked[t.from]) == 0 {
			delete(o.asked, t.from)
		}
	}
}

// Open begins a cell, whose waits end when ctx does.
func (o *Office) Open(ctx context.Context) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cell, o.received = ctx, 0
	clear(o.sent)
}

// Close ends a cell. No more is sent, but letters can still come in.
func (o *Office) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cell = nil
}

// Traffic counts what an office has done in this cell.
type Traffic struct {
	Sent     map[int]int // by receiver
	Received int
	Moving   bool // some transfer is not complete
	Waiting  int  // goroutines
}

// Traffic returns the counts so far.
func (o *Office) Traffic() Traffic {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Traffic{maps.Clone(o.sent), o.received, len(o.parcels) > 0, o.waiting}
}

// Progress is the part of Traffic that changes after a cell is over.
func (o *Office) Progress() (received int, moving bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.received, len(o.parcels) > 0
}

// Serve does, for a rank whose own cell is over, what the other ranks may be waiting for.
// It reports whether there may be more to do at once.
func (o *Office) Serve(takeAll bool) (busy bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if takeAll || o.held < hoard {
		busy, err = o.accept()
	}
	return busy || len(o.parcels) > 0, errors.Join(err, o.test(nil))
}

// Unclaimed describes what has come and was not received: the number of plain letters, and one from a collective.
func (o *Office) Unclaimed() (plain int, collective string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, list := range o.letters {
		if l := list[0]; l.Call == "" {
			plain += len(list)
		} else {
			collective = max(collective, fmt.Sprintf("%s, which rank %d called", l.Call, l.Peer))
		}
	}
	return plain, collective
}

// Discard forgets all letters and receives. Call it once nothing is on its way.
func (o *Office) Discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	clear(o.letters)
	clear(o.asked)
	o.held = 0
	o.epoch++
}
