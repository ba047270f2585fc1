//go:build !amd64

package native

func resume(*coroutine, uintptr) { panic("no program is compiled for this processor") }
