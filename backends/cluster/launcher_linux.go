package cluster

import (
	"net"
	"syscall"
)

// launcherAttributes keep the terminal's Ctrl-C from a launcher, and end it with this process even if no rank has called yet.
func launcherAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// A witness knows which of some connections was the first to end. A launcher kills the other ranks within
// milliseconds of the first, and goroutines wake in any order, but epoll keeps its events as they came.
type witness struct{ epoll int }

// newWitness returns one that knows nothing if the system refuses.
func newWitness(conns []net.Conn) witness {
	epoll, _ := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	for i, conn := range conns {
		if raw, err := conn.(syscall.Conn).SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				_ = syscall.EpollCtl(epoll, syscall.EPOLL_CTL_ADD, int(fd), &syscall.EpollEvent{Events: syscall.EPOLLRDHUP, Fd: int32(i)})
			})
		}
	}
	return witness{epoll}
}

// first returns that connection's index, or else the guess.
func (w witness) first(guess int) int {
	var events [1]syscall.EpollEvent
	if n, _ := syscall.EpollWait(w.epoll, events[:], 0); n == 1 {
		return int(events[0].Fd)
	}
	return guess
}

func (w witness) Close() error { return syscall.Close(w.epoll) }
