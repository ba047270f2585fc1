package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/engine"
)

// Info describes a runtime: its back end and machine, and counts of what it has done.
type Info engine.Info

// Info returns the runtime's present state. It first frees the fields that are unreachable.
func (rt *Runtime) Info() (info Info, err error) {
	err = Try(func() {
		defer rt.enter()()
		rt.sweep()
		info = Info(*rt.call(&engine.Request{Info: true}).Info)
	})
	return info, err
}

func (i Info) String() string {
	var b strings.Builder
	line := func(name, format string, args ...any) {
		fmt.Fprintf(&b, "%-10s%s\n", name, fmt.Sprintf(format, args...))
	}
	line("back end", "%s", i.Backend)
	line("cpu", "%s", i.CPU)
	for _, d := range i.Devices {
		line("device", "%s", i.describeDevice(d))
	}
	line("ranks", "%d, on %s", len(i.Hosts), strings.Join(slices.Compact(slices.Sorted(slices.Values(i.Hosts))), ", "))
	line("threads", "%d for each rank", i.Threads)
	for _, grid := range slices.Compact(slices.Clone(i.Grids)) {
		line("grid", "%s", grid)
	}
	if i.Compiler != "" {
		line("compiler", "%s", i.Compiler)
		line("cache", "%s", i.CacheDir)
	}
	line("memory", "%s in %d buffers, of %s", engine.FormatBytes(float64(i.Bytes)), i.Buffers, engine.FormatBytes(float64(i.Memory)))
	line("compiles", "%d, and %d found in the cache", i.Compiles, i.CacheHits)
	line("copies", "%s", i.describeCopies())
	line("exchanges", "%d", i.Exchanges)
	return strings.TrimSuffix(b.String(), "\n")
}
