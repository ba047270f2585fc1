"""usage: execute.py LESSON...

Runs lessons in the kernel "ripple" with nbclient, and saves each with its output. A cell that fails ends the run.
"""
import os
import sys

import nbclient
import nbformat

for path in sys.argv[1:]:
    lesson = nbformat.read(path, as_version=4)
    nbclient.execute(lesson, timeout=300, record_timing=False, coalesce_streams=True)
    # What is saved should not name its author's home, as %info would.
    text = nbformat.writes(lesson).replace(os.path.expanduser("~") + "/", "~/")
    with open(path, "w", encoding="utf-8") as file:
        print(text, file=file)
