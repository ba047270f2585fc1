"""Times PETSc's solves of -Laplace(p) = 1 on the unit cube, or SciPy's reading of a file. Prints a name and seconds to a line."""
import sys
from time import perf_counter

import numpy as np


def read(path):
    from scipy.io import mmread

    times = []
    for _ in range(3):
        start = perf_counter()
        entries = mmread(path)
        middle = perf_counter()
        entries.tocsr()
        times.append((middle - start, perf_counter() - start))
    print("read %g\ncompress %g" % tuple(np.min(times, axis=0)))


def poisson(size):
    from petsc4py import PETSc

    n, world = int(size), PETSc.COMM_WORLD
    # Geometric multigrid needs the faces as nodes. Their rows hold p at 0, and no other row refers to them.
    mesh = PETSc.DMDA().create((n, n, n), proc_sizes=(1, 1, world.size), stencil_width=1)
    right = mesh.createGlobalVec()
    rows = np.arange(*right.owner_range)

    def inner(index):
        return np.all([(1 <= i) & (i < n - 1) for i in (index // n**2, index // n % n, index % n)], axis=0)

    steps = np.array([-n * n, -n, -1, 0, 1, n, n * n])
    columns = rows[:, None] + steps
    kept = inner(rows)[:, None] & inner(columns) | (steps == 0)
    values = np.broadcast_to(np.where(steps == 0, 6.0, -1.0) * (n - 1) ** 2, kept.shape)
    starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))]).astype(PETSc.IntType)
    A = PETSc.Mat().createAIJ((right.sizes, right.sizes), csr=(starts, columns[kept].astype(PETSc.IntType), values[kept]))
    right.array = inner(rows).astype(float)
    PETSc.Options().insertString(f"-grid_pc_mg_levels {(n - 1).bit_length() - 3} -grid_pc_mg_galerkin both")

    def seconds(kind):
        solver = PETSc.KSP().create()
        solver.setType("cg")
        solver.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
        solver.setTolerances(rtol=1e-8)
        solver.pc.setType(kind)
        solver.setOperators(A)
        if kind == "mg":
            solver.setDM(mesh)
            solver.setDMActive(PETSc.KSP.DMActive.ALL, False)
            solver.setOptionsPrefix("grid_")
            solver.setFromOptions()
        x = right.duplicate()
        world.barrier()
        start = perf_counter()
        solver.solve(right, x)
        spent = perf_counter() - start
        if not solver.is_converged:
            sys.exit(f"{kind} did not converge")
        solver.destroy()
        return spent

    for kind in ("none", "mg", "gamg", "hypre"):
        PETSc.Sys.Print(kind, min(seconds(kind) for _ in range(2)))


{"read": read, "poisson": poisson}[sys.argv[1]](sys.argv[2])
