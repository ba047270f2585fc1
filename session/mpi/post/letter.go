package post

import (
	"encoding/binary"

	"github.com/ripple-hpc/ripple/backends/cluster/shim"
)

// Any in place of a peer or a tag matches all.
const Any = -1

// An Address is what messages are matched by. Peer is a rank of the world.
type Address struct{ Context, Peer, Tag int }

// A Letter is a message. On its way out Peer is the receiver, and on its way in the sender.
type Letter struct {
	Address
	Call string // the collective that it belongs to, if any
	Type string
	Data []byte

	serial int
	body   *parcel // nil if Data came with the envelope
}

// weight is about the memory that a letter takes.
func (l *Letter) weight() int { return 256 + len(l.Data) }

// A parcel is a transfer that the office looks after.
type parcel struct {
	shim.Transfer
	done bool
}

func (p *parcel) complete() bool { return p == nil || p.done }

// The tags of MPI. A long letter's data follows its envelope, straight into memory of its own.
const (
	envelopeTag = iota
	bodyTag
)

// inline is the most data that goes in the envelope. With it, that is still below both MPIs' limit for eager sends.
const inline = 3 << 10

func (l *Letter) envelope() []byte {
	out := make([]byte, 0, 64+len(l.Call)+len(l.Type)+min(len(l.Data), inline))
	for _, n := range []int{l.Context, l.Tag, len(l.Call), len(l.Type), len(l.Data)} {
		out = binary.AppendUvarint(out, uint64(n))
	}
	if out = append(append(out, l.Call...), l.Type...); len(l.Data) <= inline {
		out = append(out, l.Data...)
	}
	return out
}

// open reads an envelope. Data has its full length, but is filled only if it is short.
func open(peer int, envelope []byte) *Letter {
	var n [5]int
	for i := range n {
		value, used := binary.Uvarint(envelope)
		n[i], envelope = int(value), envelope[used:]
	}
	l := &Letter{Address: Address{n[0], peer, n[1]}, Call: string(envelope[:n[2]]), Type: string(envelope[n[2]:][:n[3]])}
	l.Data = make([]byte, n[4])
	copy(l.Data, envelope[n[2]+n[3]:])
	return l
}

// queues keep things in order of arrival for each address.
type queues[T any] map[Address][]T

func (q queues[T]) pop(a Address) (first T) {
	list := q[a]
	first, list[0] = list[0], first
	if q[a] = list[1:]; len(list) == 1 {
		delete(q, a)
	}
	return first
}

func (a Address) matches(sent Address) bool {
	return a.Context == sent.Context && (a.Peer == Any || a.Peer == sent.Peer) && (a.Tag == Any || a.Tag == sent.Tag)
}
