package testtool

import "testing"

// EachMPI runs a test once under each MPI, whose name it passes as Ripple's settings spell it.
func EachMPI(t *testing.T, test func(t *testing.T, mpi string)) {
	t.Helper()
	for _, mpi := range []string{"openmpi", "mpich"} {
		t.Run(mpi, func(t *testing.T) {
			Need(t, "mpiexec."+mpi)
			Need(t, "mpicc."+mpi)
			test(t, mpi)
		})
	}
}
