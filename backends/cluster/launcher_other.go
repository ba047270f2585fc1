//go:build !linux

package cluster

import (
	"net"
	"syscall"
)

func launcherAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

type witness struct{}

func newWitness([]net.Conn) witness { return witness{} }
func (witness) first(guess int) int { return guess }
func (witness) Close() error        { return nil }
