package dsl

import (
	"fmt"
	"strings"

	"github.com/ripple-hpc/ripple/backends/engine"
)

// CopyRate returns the bytes a second that the back end's device reads and writes in a copy of some size.
func (rt *Runtime) CopyRate(bytes int) (rate float64, err error) {
	err = Try(func() {
		defer rt.enter()()
		rate = rt.call(&engine.Request{CopyRate: max(bytes, 1)}).Values[0]
	})
	return rate, err
}

func (i Info) describeDevice(d engine.DeviceInfo) string {
	parts := []string{fmt.Sprintf("%s %d of %d: %s", d.Backend, d.Index, d.Count, d.Name)}
	if d.Arch != "" {
		parts = append(parts, d.Arch)
	}
	if d.Total > 0 {
		parts = append(parts, engine.FormatBytes(float64(d.Free))+" free of "+engine.FormatBytes(float64(d.Total)))
	}
	if len(i.Hosts) > 1 {
		route := map[bool]string{true: "GPU-aware MPI", false: "pinned buffers"}[d.Direct]
		parts = append(parts, fmt.Sprintf("for rank %d, with halos through %s", d.Rank, route))
	}
	return strings.Join(parts, ", ")
}

func (i Info) describeCopies() string {
	return fmt.Sprintf("%d to a device (%s), %d back (%s), %d to widen halos", i.Uploads.Count, engine.FormatBytes(float64(i.Uploads.Bytes)),
		i.Downloads.Count, engine.FormatBytes(float64(i.Downloads.Bytes)), i.Relayouts)
}
