"""Devito's side of the stencil benchmarks: the equations of scripts/, on the same grids.

usage: version | (rate | latency) KIND SHAPE ORDER STEPS BITS REPEATS
"""
import contextlib
import math
import sys
import time

with contextlib.suppress(ImportError):
    import devito_compat  # noqa: F401  (adapts Devito to a newer codepy, where someone has provided it)
import devito
import numpy

if sys.argv[1] == "version":
    sys.exit(0)
task, kind = sys.argv[1:3]
shape = tuple(int(side) for side in sys.argv[3].split("x"))
order, steps, bits, repeats = (int(word) for word in sys.argv[4:])
grid = devito.Grid(shape, extent=tuple(10.0 * (side - 1) for side in shape), dtype=numpy.dtype(f"float{bits}").type)
uniform = numpy.random.default_rng(1).random(shape, dtype=numpy.float32)


def filled(function, low=0.0, high=1.0):
    function.data[:] = low + (high - low) * uniform
    return function


def varied(name, low, high, halo=1):
    return filled(devito.Function(name=name, grid=grid, space_order=halo), low, high)


def unknown(time_order):
    return filled(devito.TimeFunction(name="u", grid=grid, space_order=order, time_order=time_order))


def advance(u, residual):
    return [devito.Eq(u.forward, devito.solve(residual, u.forward))]


# Each kind makes its fields, and returns a function that writes its equations.
def acoustic():
    u, m, damping = unknown(2), varied("m", 0.3, 0.4), varied("damping", 0, 1e-4)
    return lambda: advance(u, m * u.dt2 + damping * u.dt - u.laplace)


def heat():
    u = unknown(1)
    return lambda: advance(u, u.dt - 0.5 * u.laplace)


def variable():
    u, k = unknown(1), varied("k", 0.5, 1)
    return lambda: advance(u, u.dt - k * u.laplace - 0.01 * u * (1 - u))


def elastic():
    velocity = devito.VectorTimeFunction(name="v", grid=grid, space_order=order)
    stress = devito.TensorTimeFunction(name="s", grid=grid, space_order=order)
    for part in [*velocity, *stress.values()]:
        filled(part)
    lame, shear, buoyancy = (varied(name, 0.9, 1, order) for name in ("lame", "shear", "buoyancy"))
    dt, gradient = grid.time_dim.spacing, devito.grad(velocity.forward)
    change = lame * devito.diag(devito.div(velocity.forward)) + shear * (gradient + gradient.transpose(inner=False))
    return lambda: [
        devito.Eq(velocity.forward, velocity + dt * buoyancy * devito.div(stress)),
        devito.Eq(stress.forward, stress + dt * change),
    ]


def seconds(count, **blocks):
    began = time.perf_counter()
    operator.apply(time_m=0, time_M=count - 1, dt=1.0, **blocks)
    return time.perf_counter() - began


equations = {"acoustic": acoustic, "heat": heat, "variable": variable, "elastic": elastic}[kind]()
start = time.perf_counter()
operator = devito.Operator(equations(), subs=grid.spacing_map)
seconds(1)
print("seconds", time.perf_counter() - start)

if task == "rate":
    sizes = [p.name for p in operator.parameters if p.name.endswith("_blk0_size")]
    choices = [{}]
    if sizes:
        pairs = [(16, 16), (32, 32), (64, 16), (16, 32), (32, 8)]
        choices += [{name: min(pair[name[0] != "x"], min(shape)) for name in sizes} for pair in pairs]
    # The best block size then gets as many timed runs as Ripple does.
    least, best = min((seconds(steps, **blocks), i) for i, blocks in enumerate(choices))
    least = min([least] + [seconds(steps, **choices[best]) for _ in range(repeats - 1)])
    print("rate", math.prod(shape) * steps / least / 1e9)
