package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"
	"weak"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

// DeviceProduct is one rank's part in a sparse product on a device. The device keeps the matrices for as long as this is reachable.
type DeviceProduct struct {
	// Own multiplies this rank's values. Gather picks out the Outgoing ones, and Remote multiplies the Ghosts.
	Own, Gather, Remote *sparse.Packed
	Outgoing, Ghosts    []float64
}

// HasDevice reports whether the back end is one for devices, which is so on all ranks or none.
func (e *Engine) HasDevice() bool { return e.device != nil }

// MultiplyOnDevice sets y to a matrix times x, or adds that. Trade starts to send the outgoing values, and its
// result waits for the ghosts; only those pass through the host. All ranks succeed, or none.
func (e *Engine) MultiplyOnDevice(p *DeviceProduct, x, y ID, add bool, trade func() (wait func())) error {
	d, from, to := e.device, &e.buffers[x].storage, &e.buffers[y].storage
	matrices, unplaced := e.resident(p)
	traded, cramped := e.desks[d].packed.Reserve(8 * (1 + len(p.Outgoing) + len(p.Ghosts)))
	err := cmp.Or(unplaced, cramped, e.bring(from, d), e.bring(to, d))
	if err != nil {
		err = fmt.Errorf("the matrix does not fit: %w; let go of other fields, or use the openmp back end", err)
	}
	if err := e.agree(err); err != nil {
		return err
	}
	own, gather, remote := matrices[0], matrices[1], matrices[2]
	in := device.Vector{Start: from.addressOn(d, from.layout.Share.Lo), Single: from.layout.Single}
	out := device.Vector{Start: to.addressOn(d, to.layout.Share.Lo), Single: to.layout.Single}
	gather.Multiply(in, device.Vector{Start: traded}, false)
	d.Download(device.Bytes(p.Outgoing), traded)
	wait := trade()
	own.Multiply(in, out, add)
	wait()
	ghosts := unsafe.Add(traded, 8*len(p.Outgoing))
	d.Upload(ghosts, device.Bytes(p.Ghosts))
	remote.Multiply(device.Vector{Start: ghosts}, out, true)
	e.touch(to)
	to.wroteOn(d)
	return nil
}

// resident returns a product's matrices on the device, and copies them there the first time.
func (e *Engine) resident(p *DeviceProduct) ([]*device.Matrix, error) {
	desk, key := e.desks[e.device], weak.Make(p)
	if desk.matrices[key] == nil {
		desk.sweep(false)
	}
	for _, m := range []*sparse.Packed{p.Own, p.Gather, p.Remote}[len(desk.matrices[key]):] {
		made, err := e.device.NewMatrix(m)
		if err != nil {
			return nil, err
		}
		desk.matrices[key] = append(desk.matrices[key], made)
	}
	return desk.matrices[key], nil
}

// sweep frees the matrices that nothing can reach any more, or all of them.
func (d *desk) sweep(all bool) {
	if len(d.matrices) > 0 && !all {
		runtime.GC()
	}
	for key, matrices := range d.matrices {
		if all || key.Value() == nil {
			for _, m := range matrices {
				m.Free()
			}
			delete(d.matrices, key)
		}
	}
}
