// Package mpi passes messages between the ranks of a %%spmd cell.
//
// A message is a Go value: a number, a string, or a slice, map or struct of such, of any size. The functions work on
// all ranks; a [Comm] has the same calls for some of them. A call that fails ends the cell on every rank.
package mpi

import (
	"fmt"

	"github.com/ripple-hpc/ripple/dsl"
)

// These stand for a rank or a tag. None is -1, so that rank-1 on rank 0 is an error and not a wildcard.
const (
	AnySource = -1001 // receives from whichever rank sends first
	AnyTag    = -1002 // receives whatever the tag
	ProcNull  = -1003 // is nobody: a send to it or a receive from it does nothing
)

func fail(format string, args ...any) { panic(&dsl.Error{Message: fmt.Sprintf(format, args...)}) }

// World returns the communicator of all ranks.
func World() *Comm {
	fail("package mpi works in cells that run on every rank; start this cell with a line that says %%%%spmd")
	return nil
}

// A session binds World, and the plain functions below, to its rank's communicator.

// Rank returns this rank's number, counted from 0.
func Rank() int { return World().Rank() }

// Size returns the number of ranks.
func Size() int { return World().Size() }

// Node returns the communicator of the ranks that share this one's machine.
func Node() *Comm { return World().Node() }

// Split divides the ranks by color, and orders each part by key. All must call it. A negative color gets nil.
func Split(color, key int) *Comm { return World().Split(color, key) }

// Send sends a value to a rank, with a tag of 0 or more. It returns once the value may be changed.
func Send(v any, to, tag int) { World().Send(v, to, tag) }

// Recv waits for a message. Into is a pointer to a variable of the type that was sent, or a slice that is long enough.
func Recv(into any, from, tag int) Status { return World().Recv(into, from, tag) }

// SendRecv is a Send and a Recv that cannot block each other. It takes the arguments of both.
func SendRecv(v any, to, sendTag int, into any, from, tag int) Status {
	return World().SendRecv(v, to, sendTag, into, from, tag)
}

// Isend begins a Send, of a copy of v.
func Isend(v any, to, tag int) *Request { return World().Isend(v, to, tag) }

// Irecv begins a Recv. The request's Wait or Test fills into.
func Irecv(into any, from, tag int) *Request { return World().Irecv(into, from, tag) }

// Barrier returns once all ranks have called it.
func Barrier() { World().Barrier() }

// Bcast returns root's v on every rank.
func Bcast[T any](v T, root int) T { return World().Bcast(v, root).(T) }

// Scatter returns root's parts[i] on rank i. The other ranks' parts only give the type.
func Scatter[T any](parts []T, root int) T { return World().Scatter(parts, root).(T) }

// Gather returns every rank's v on root, in rank order, and nil on the others.
func Gather[T any](v T, root int) []T { return typed[T](World().Gather(v, root)) }

// AllGather returns every rank's v on every rank, in rank order.
func AllGather[T any](v T) []T { return typed[T](World().AllGather(v)) }

// Reduce is AllReduce with the result on root alone. The others get zero.
func Reduce[T any](v T, op Op, root int) T { return World().Reduce(v, op, root).(T) }

// AllReduce combines every rank's number, or slice of numbers, and returns the very same result on all.
func AllReduce[T any](v T, op Op) T { return World().AllReduce(v, op).(T) }

func typed[T any](values []any) (list []T) {
	for _, v := range values {
		list = append(list, v.(T))
	}
	return list
}
