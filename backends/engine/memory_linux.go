package engine

import "golang.org/x/sys/unix"

// preferHugePages is only advice, so a refusal is no error.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
