package device

import (
	"fmt"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// The directions of a copy, as the shims number them.
const (
	toDevice = iota
	toHost
	within
)

// wordBytes is the unit of the kernels that clear and pack.
const wordBytes = 4

// Bytes returns the memory of some values.
func Bytes[T any](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// Memory returns the device's free and total bytes, or zeros if its runtime does not say.
func (d *Device) Memory() (free, total int) {
	d.call("memory", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, total
}

// Allocate returns device memory, with any contents.
func (d *Device) Allocate(bytes int) (unsafe.Pointer, error) { return d.allocate("allocate", bytes) }

func (d *Device) allocate(function string, bytes int) (unsafe.Pointer, error) {
	if d.err != nil {
		return nil, d.err
	}
	var p unsafe.Pointer
	if err := Call(d.functions[function], uintptr(unsafe.Pointer(&p)), uintptr(max(bytes, 1))); err != nil {
		// The call may have reported the failure of earlier work. If it did not, the device is as good as before.
		if d.Wait(); d.err != nil {
			return nil, d.err
		}
		return nil, fmt.Errorf("the %s has no room for %.1f MB more (%w)", d.Name, float64(bytes)/1e6, err)
	}
	return p, nil
}

// uploadAll copies some lists to one allocation, which starts at the first of the addresses that it returns.
func (d *Device) uploadAll(lists ...[]byte) (addresses []unsafe.Pointer, err error) {
	const align = 16
	total := align
	for _, list := range lists {
		total += ir.RoundUp(len(list), align)
	}
	next, err := d.Allocate(total)
	if err != nil {
		return nil, err
	}
	for _, list := range lists {
		d.Upload(next, list)
		addresses, next = append(addresses, next), unsafe.Add(next, ir.RoundUp(len(list), align))
	}
	return addresses, nil
}

// Free gives back what Allocate returned.
func (d *Device) Free(p unsafe.Pointer) {
	if p != nil {
		d.call("free", uintptr(p))
	}
}

// Zero clears memory, in whole words.
func (d *Device) Zero(p unsafe.Pointer, bytes int) {
	d.call("zero", uintptr(bytes/wordBytes), uintptr(p))
}

func (d *Device) copy(to, from unsafe.Pointer, bytes, direction int) {
	if bytes > 0 {
		d.call("copy", uintptr(to), uintptr(from), uintptr(bytes), uintptr(direction))
	}
}

// Upload copies to the device. The host's bytes may be used again at once.
func (d *Device) Upload(to unsafe.Pointer, from []byte) {
	d.copy(to, unsafe.Pointer(unsafe.SliceData(from)), len(from), toDevice)
}

// Download copies from the device, after all earlier work.
func (d *Device) Download(to []byte, from unsafe.Pointer) {
	d.copy(unsafe.Pointer(unsafe.SliceData(to)), from, len(to), toHost)
}

// Pack copies a box of a buffer to consecutive device memory, or unless outward is set, back. First is the box's first node.
func (d *Device) Pack(layout ir.Layout, first unsafe.Pointer, box ir.Box, packed unsafe.Pointer, outward bool) {
	if words := layout.ElementBytes() / wordBytes; !box.Empty() {
		d.call("pack", uintptr(box.Size()*words), uintptr(first), uintptr(packed), uintptr(box.Len(1)), uintptr(box.Len(ir.Last)*words),
			uintptr(layout.Stride[0]*words), uintptr(layout.Stride[1]*words), uintptr(ir.Truth(outward)))
	}
}

// CopyRate measures a copy within the device, and returns the bytes that it reads and writes in a second.
func (d *Device) CopyRate(bytes int) (float64, error) {
	memory, err := d.Allocate(2 * bytes)
	if err != nil {
		return 0, err
	}
	d.Zero(memory, 2*bytes)
	best := 0.0
	for range 5 {
		d.mark(0)
		d.copy(unsafe.Add(memory, bytes), memory, bytes, within)
		d.mark(1)
		if d.Wait(); d.err == nil {
			best = max(best, 2*float64(bytes)/d.between(0, 1))
		}
	}
	d.Free(memory)
	return best, d.err
}

// Area is working memory that grows on demand, and is kept until the device is closed.
type Area struct {
	device *Device
	pinned bool
	start  unsafe.Pointer
	size   int
}

// NewArea returns an area on the device or, if pinned, in host memory that the device reaches at full speed.
func (d *Device) NewArea(pinned bool) *Area {
	d.areas = append(d.areas, &Area{device: d, pinned: pinned})
	return d.areas[len(d.areas)-1]
}

// Reserve returns the start of at least so many bytes. What they held may be gone.
func (a *Area) Reserve(bytes int) (_ unsafe.Pointer, err error) {
	if bytes > a.size {
		a.release()
		if a.start, err = a.device.allocate(map[bool]string{true: "pin", false: "allocate"}[a.pinned], bytes); err != nil {
			return nil, err
		}
		a.size = bytes
	}
	return a.start, nil
}

func (a *Area) release() {
	if a.start != nil {
		a.device.Wait() // queued work may still use it
		a.device.call(map[bool]string{true: "unpin", false: "free"}[a.pinned], uintptr(a.start))
	}
	a.start, a.size = nil, 0
}
