"""usage: peer.py JOB FILE. Does a job once for each line of input, and prints its seconds."""
import io
import sys
import time

import numpy as np

job, path = sys.argv[1:]
a = np.load(path)


def draw():
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    start = time.perf_counter()
    figure, axes = pyplot.subplots(figsize=(5.4, 4.7), dpi=192)  # about as many pixels as Ripple's picture
    figure.colorbar(axes.imshow((a if a.ndim == 2 else a[:, :, a.shape[2] // 2]).T, origin="lower", cmap="RdBu_r"))
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)
    return time.perf_counter() - start


def timed(call, *arguments):
    start = time.perf_counter()
    kept = call(*arguments)  # Freeing it is not timed.
    return time.perf_counter() - start


print("ready", flush=True)
for line in sys.stdin:
    target = line.strip()
    if job == "draw":
        seconds = draw()
    elif job == "load":
        seconds = timed(np.load, path)
    else:
        seconds = timed(np.save, target, a)
    print(seconds, flush=True)
