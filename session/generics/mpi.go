package generics

import "github.com/ripple-hpc/ripple/session/mpi"

func MpiBcast[T any](v T, root int) T { return mpi.World().Bcast(v, root).(T) }

func MpiScatter[T any](parts []T, root int) T { return mpi.World().Scatter(parts, root).(T) }

func MpiGather[T any](v T, root int) []T { return mpiTyped[T](mpi.World().Gather(v, root)) }

func MpiAllGather[T any](v T) []T { return mpiTyped[T](mpi.World().AllGather(v)) }

func MpiReduce[T any](v T, op mpi.Op, root int) T { return mpi.World().Reduce(v, op, root).(T) }

func MpiAllReduce[T any](v T, op mpi.Op) T { return mpi.World().AllReduce(v, op).(T) }

func mpiTyped[T any](values []any) (list []T) {
	for _, v := range values {
		list = append(list, v.(T))
	}
	return list
}
