//go:build !linux

package cluster

import "syscall"

func launcherAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
