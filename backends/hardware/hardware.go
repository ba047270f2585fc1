// Package hardware says what this machine has, and how much of it this process may use.
package hardware

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// CPU describes the processor.
type CPU struct {
	Name     string
	Features string // all that -march=native can depend on
	// Private and Shared are the bytes in a core's second cache and in the last one.
	Private, Shared int
}

// ThisCPU returns the processor that runs this process.
func ThisCPU() CPU {
	c := cpuid.CPU
	cpu := CPU{
		Name:     strings.TrimSpace(c.BrandName),
		Features: fmt.Sprint(runtime.GOARCH, c.VendorString, c.Family, c.Model, c.FeatureSet()),
		Private:  c.Cache.L2, Shared: c.Cache.L3,
	}
	if cpu.Name == "" {
		cpu.Name = runtime.GOARCH
	}
	// Where the processor does not say, these are typical.
	if cpu.Private <= 0 {
		cpu.Private = 1 << 20
	}
	if cpu.Shared <= 0 {
		cpu.Shared = 16 << 20
	}
	return cpu
}

// Limits reads what the system allows. Root is the file system's root.
type Limits struct{ Root fs.FS }

// System returns the limits of this process.
func System() Limits { return Limits{os.DirFS("/")} }

// Threads returns how many threads can run at once, given affinity and any CPU quota.
func (l Limits) Threads() int {
	threads := runtime.NumCPU()
	for _, group := range l.groups("cpu") {
		quota := l.numbers(group + "/cpu.max")
		if quota == nil {
			quota = append(l.numbers(group+"/cpu.cfs_quota_us"), l.numbers(group+"/cpu.cfs_period_us")...)
		}
		if len(quota) == 2 && quota[0] > 0 && quota[1] > 0 {
			threads = min(threads, (quota[0]+quota[1]-1)/quota[1])
		}
	}
	return threads
}

// Memory returns the bytes that this process has now, and those that are still to be had.
func (l Limits) Memory() (held, free int) {
	free, known := l.entry("proc/meminfo", "MemAvailable:")
	if !known {
		return 0, math.MaxInt
	}
	free <<= 10
	for _, group := range l.groups("memory") {
		for _, v := range [][3]string{
			{"/memory.max", "/memory.current", "inactive_file"},
			{"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_inactive_file"},
		} {
			if limit, used := l.numbers(group+v[0]), l.numbers(group+v[1]); limit != nil && used != nil && limit[0]-used[0] < free {
				cached, _ := l.entry(group+"/memory.stat", v[2])
				free = min(free, limit[0]-used[0]+cached)
			}
		}
	}
	held, _ = l.entry("proc/self/status", "RssAnon:")
	// Under ulimit -v ("Max address space"), mappings that can never hold data use up the limit too.
	if limit, capped := l.entry("proc/self/limits", "space"); capped {
		mapped, _ := l.entry("proc/self/status", "VmSize:")
		data, _ := l.entry("proc/self/status", "VmData:")
		free = min(free, limit-(mapped-data+held)<<10)
	}
	return held << 10, free
}
