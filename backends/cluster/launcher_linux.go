package cluster

import "syscall"

// launcherAttributes keep the terminal's Ctrl-C from a launcher, and end it with this process even if no rank has called yet.
func launcherAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
