package engine

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// route is what one buffer trades with one rank, which around a periodic axis may be this one.
type route struct {
	peer          int
	sent, arrives []ir.Box
}

func (e *Engine) routes(d domain.Domain, reach ir.Box) (routes []route) {
	for peer := range e.comm.Size() {
		r := route{peer: peer}
		for _, part := range d.Borrowed(peer, e.comm.Rank(), reach) {
			r.sent = append(r.sent, part.Box)
		}
		for _, part := range d.Borrowed(e.comm.Rank(), peer, reach) {
			r.arrives = append(r.arrives, part.Place())
		}
		if r.sent != nil || r.arrives != nil {
			routes = append(routes, r)
		}
	}
	return routes
}

// parcel is some boxes of some buffers, one after another in a message.
type parcel struct {
	pieces []piece
	bytes  int
}

type piece struct {
	storage *storage
	box     ir.Box
}

func (p *parcel) add(s *storage, boxes []ir.Box) {
	for _, box := range boxes {
		p.pieces, p.bytes = append(p.pieces, piece{s, box}), p.bytes+box.Size()*s.layout.ElementBytes()
	}
}

// move copies the parcel's nodes to a message, or from one.
func (p *parcel) move(message []byte, outward bool) {
	for _, piece := range p.pieces {
		piece.storage.eachRow(piece.box, func(row []byte) {
			if outward {
				copy(message, row)
			} else {
				copy(row, message)
			}
			message = message[len(row):]
		})
	}
}

func (s *storage) eachRow(box ir.Box, visit func(row []byte)) {
	width := box.Len(ir.Last) * s.layout.ElementBytes()
	for i := box.Lo[0]; i < box.Hi[0]; i++ {
		for j := box.Lo[1]; j < box.Hi[1]; j++ {
			visit(unsafe.Slice((*byte)(s.address(ir.Vec{i, j, box.Lo[2]})), width))
		}
	}
}

// stale returns the parcels, by peer, for the halos that a round needs and that are not fresh. It marks them fresh.
func (b *batch) stale(r *round, from int) (out, in map[int]*parcel) {
	out, in = map[int]*parcel{}, map[int]*parcel{}
	for slot, reach := range r.Reach {
		ids := []ID{b.Slots[slot].Buffer}
		if frames := b.Slots[slot].Frames; frames != nil {
			ids = frames[from:][:r.Inner.Steps]
		}
		for _, id := range ids {
			buffer := b.buffers[id]
			if buffer == nil || buffer.fresh.Covers(reach) {
				continue
			}
			buffer.fresh = reach
			buffer.wroteOn(b.on)
			b.exchanges++
			for _, route := range r.routes[slot] {
				if out[route.peer] == nil {
					out[route.peer], in[route.peer] = &parcel{}, &parcel{}
				}
				out[route.peer].add(&buffer.storage, route.sent)
				in[route.peer].add(&buffer.storage, route.arrives)
			}
		}
	}
	return out, in
}

// startExchange sends what other ranks need for a round. Its result waits for what this one needs, and puts it in place.
func (b *batch) startExchange(r *round, from int) (finish func() error, err error) {
	if !r.exchanges {
		return func() error { return nil }, nil
	}
	out, in := b.stale(r, from)
	peers, total := slices.Sorted(maps.Keys(out)), 0
	for _, peer := range peers {
		total += out[peer].bytes + in[peer].bytes
	}
	post := b.post(total)
	room := post.room
	take := func(n int) (data []byte) {
		data, room = room[:n], room[n:]
		return data
	}
	var sends, receives []Message
	arrivals := map[int][]byte{}
	for _, peer := range peers {
		sent := take(out[peer].bytes)
		post.send(out[peer], sent, peer != b.comm.Rank())
		if arrivals[peer] = sent; peer == b.comm.Rank() {
			continue
		}
		if len(sent) > 0 {
			sends = append(sends, Message{peer, sent})
		}
		if arrivals[peer] = take(in[peer].bytes); in[peer].bytes > 0 {
			receives = append(receives, Message{peer, arrivals[peer]})
		}
	}
	post.flush()
	return func() error {
		if err := b.comm.Wait(); err != nil {
			return err
		}
		for _, peer := range peers {
			post.deliver(in[peer], arrivals[peer], peer != b.comm.Rank())
		}
		return nil
	}, b.comm.Start(sends, receives)
}
