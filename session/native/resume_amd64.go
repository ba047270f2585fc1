package native

//go:noescape
func resume(c *coroutine, pc uintptr)
