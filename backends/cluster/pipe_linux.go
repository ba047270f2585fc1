package cluster

import (
	"os"

	"golang.org/x/sys/unix"
)

// enlarge lets a field cross a pipe in fewer turns. If the system refuses, it only takes more.
func enlarge(pipes ...*os.File) {
	for _, pipe := range pipes {
		if raw, err := pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
		}
	}
}
