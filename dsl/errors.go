package dsl

import (
	"math"

	"github.com/ripple-hpc/ripple/dsl/sym"
)

// Error is what a failing call panics with. Its message gives the cause and a remedy.
type Error = sym.Error

// Try calls f, and returns the failure of any call of this package within it.
// Other panics pass through.
func Try(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

func fail(format string, args ...any) { sym.Fail(format, args...) }

func check(err error) {
	if err != nil {
		panic(&Error{Message: err.Error(), Cause: err})
	}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
