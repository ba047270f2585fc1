"""Writes files with NumPy and segyio, and reads Ripple's with those and VTK, in the current folder."""
import sys
import numpy as np


def ramp(*shape):
    """Has 100i + 10j + k at the index (i, j, k)."""
    return sum(index * 10**power for power, index in enumerate(np.indices(shape)[::-1]))


def same(got, want):
    assert np.shape(got) == np.shape(want) and np.allclose(got, want, rtol=1e-12, atol=0), (got, want)


def numpy_peer():
    for name, shape, kind in [("line", (7,), "<f8"), ("plane", (5, 3), "<f4"), ("cube", (2, 3, 4), "<f8")]:
        a = np.load(name + ".npy")
        assert a.dtype == kind
        same(a, ramp(*shape))
        same(np.fromfile(name + ".bin", kind), a.ravel())
    same(np.load("shot.npy"), ramp(4, 3))
    for kind in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split():
        for order in "CF":
            for end, mark in [("little", "<"), ("big", ">")]:
                a = ramp(2, 3, 4) * {"f": -0.25, "i": -1, "u": 2}[kind[0]]
                with open(f"theirs-{kind}-{order}-{end}.npy", "wb") as file:
                    version = 1 + int(kind[1]) % 3
                    np.lib.format.write_array(file, a.astype(mark + kind, order=order), (version, 0))
    np.save("halves.npy", np.arange(65536).astype("u2").view("f2"))
    np.save("doubles.npy", np.load("halves.npy").astype("f8"))
    np.save("mask.npy", np.asfortranarray(ramp(2, 3) > 10))
    np.save("complex.npy", np.zeros(3, complex))
    np.save("records.npy", np.zeros(3, "f8,i4"))
    np.save("four.npy", np.zeros((1, 2, 3, 4)))
    np.save("empty.npy", np.zeros((0, 2)))


def segyio_peer():
    import segyio

    with segyio.open("cube.sgy") as f:
        same(segyio.tools.cube(f), ramp(2, 3, 4))
    with segyio.open("plane.sgy") as f:
        same(f.trace.raw[:], ramp(5, 3))
        same(f.samples, [0, 2, 4])
        assert f.header[4][segyio.su.cdpx] / -f.header[4][segyio.su.scalco] == 1 + 4 * 2
    with segyio.open("shot.sgy", ignore_geometry=True) as f:
        same(f.trace.raw[:], ramp(4, 3).T)
        same(segyio.tools.dt(f), 2000)
        assert f.header[2][segyio.su.gx] / -f.header[2][segyio.su.scalco] == 2
    for code, kind in [(1, "f4"), (2, "i4"), (3, "i2"), (5, "f4"), (8, "i1")]:
        # segyio 1.8 swaps four bytes at a time, whatever the size of a sample.
        for end in ["big", "little"] if kind[1] == "4" else ["big"]:
            spec = segyio.spec()
            spec.format, spec.samples, spec.tracecount, spec.endian = code, range(4), 6, end
            spec.ext_headers = code % 3
            with segyio.create(f"theirs-{kind}-{code}-{end}.sgy", spec) as f:
                f.trace = (ramp(2, 3, 4) * (-0.25 if kind == "f4" else -1)).reshape(6, 4).astype(kind)


def vtk_peer():
    from vtkmodules.vtkIOXML import vtkXMLImageDataReader

    for name, shape in [("line", (7,)), ("plane", (5, 3)), ("cube", (2, 3, 4))]:
        reader = vtkXMLImageDataReader()
        reader.SetFileName(name + ".vti")
        reader.Update()
        image, dims = reader.GetOutput(), len(shape)
        assert image.GetPointData().GetScalars().GetName() == name + ' <"ρ" & p>'
        same(image.GetDimensions()[:dims], shape)
        same(image.GetOrigin()[:dims], [1, 0, 0][:dims])
        same(image.GetSpacing()[:dims], [2] * dims)
        for index, want in np.ndenumerate(ramp(*shape)):
            same(image.GetScalarComponentAsDouble(*(index + (0, 0))[:3], 0), want)


globals()[sys.argv[1] + "_peer"]()
