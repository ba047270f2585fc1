#include "textflag.h"

// func resume(c *coroutine, pc uintptr)
//
// The code at pc switches stacks, and returns to the caller at its next request.
TEXT ·resume(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ c+0(FP), DI
	MOVQ pc+8(FP), AX
	JMP  AX
