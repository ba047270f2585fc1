package hardware

import (
	"math"
	"runtime"
	"testing"
	"testing/fstest"
)

func limitsOf(files map[string]string) Limits {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return Limits{root}
}

const (
	membership = "proc/self/cgroup"
	groups     = "sys/fs/cgroup/"
)

func TestThreads(t *testing.T) {
	all := runtime.NumCPU()
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no files":               {nil, all},
		"no quota":               {map[string]string{membership: "0::/", groups + "cpu.max": "max 100000"}, all},
		"half a core":            {map[string]string{membership: "0::/", groups + "cpu.max": "50000 100000"}, 1},
		"a part rounds up":       {map[string]string{membership: "0::/", groups + "cpu.max": "150000 100000"}, min(2, all)},
		"more than there are":    {map[string]string{membership: "0::/", groups + "cpu.max": "900000000 100"}, all},
		"an ancestor's quota":    {map[string]string{membership: "0::/job/step", groups + "job/cpu.max": "100 100"}, 1},
		"another group's":        {map[string]string{membership: "0::/job", groups + "other/cpu.max": "100 100"}, all},
		"a container's own root": {map[string]string{membership: "0::/host/path", groups + "cpu.max": "100 100"}, 1},
		"version 1": {map[string]string{
			membership: "5:cpuset:/\n4:cpu,cpuacct:/job", groups + "cpu,cpuacct/job/cpu.cfs_quota_us": "100",
			groups + "cpu,cpuacct/job/cpu.cfs_period_us": "100",
		}, 1},
		"version 1 with no quota": {map[string]string{
			membership: "4:cpu:/", groups + "cpu/cpu.cfs_quota_us": "-1", groups + "cpu/cpu.cfs_period_us": "100",
		}, all},
	} {
		if got := limitsOf(c.files).Threads(); got != c.want {
			t.Errorf("%s: %d threads, want %d", name, got, c.want)
		}
	}
}

func TestMemory(t *testing.T) {
	if _, got := limitsOf(nil).Memory(); got != math.MaxInt {
		t.Errorf("with no files the limit is %d", got)
	}
	const available, held = 1000 << 10, 2 << 10
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no limit": {map[string]string{membership: "0::/", groups + "memory.max": "max", groups + "memory.current": "5"}, available},
		"file cache can be had back": {map[string]string{
			membership: "0::/job/step", groups + "job/memory.max": "9000", groups + "job/memory.current": "5000",
			groups + "job/memory.stat": "active_file 7\ninactive_file 300",
		}, 4300},
		"ulimit -v": {map[string]string{"proc/self/limits": "Max address space 9000 unlimited bytes"}, 9000 - held},
		"version 1": {map[string]string{
			membership: "3:memory:/job", groups + "memory/job/memory.limit_in_bytes": "9000",
			groups + "memory/job/memory.usage_in_bytes": "5000", groups + "memory/job/memory.stat": "inactive_file 1\ntotal_inactive_file 20",
		}, 4020},
		"version 1 with no limit": {map[string]string{
			membership: "3:memory:/", groups + "memory/memory.limit_in_bytes": "9223372036854771712",
			groups + "memory/memory.usage_in_bytes": "5000", groups + "memory/memory.stat": "total_inactive_file 100000",
		}, available},
	} {
		c.files["proc/meminfo"], c.files["proc/self/status"] = "MemFree: 1 kB\nMemAvailable:   1000 kB", "RssAnon:\t2 kB"
		if has, free := limitsOf(c.files).Memory(); has != held || free != c.want {
			t.Errorf("%s: %d bytes held and %d free, want %d and %d", name, has, free, held, c.want)
		}
	}
}
