package generics

import "errors"

func ErrorsAsType[E error](err error) (found E, ok bool) {
	ok = errors.As(err, &found)
	return found, ok
}
