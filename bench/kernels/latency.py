"""Times kernels through jupyter_client, and prints the seconds as JSON.

usage: latency.py STARTS CELLS KERNEL...
"""
import json
import subprocess
import sys
import time

from jupyter_client import KernelManager


def start(name):
    began = time.perf_counter()
    manager = KernelManager(kernel_name=name)
    manager.start_kernel(stderr=subprocess.DEVNULL)
    client = manager.client()
    client.start_channels()
    client.kernel_info()
    client.get_shell_msg(timeout=60)
    return manager, client, time.perf_counter() - began


def run(client, code):
    """Returns the time until both the reply and the idle status have arrived."""
    began = time.perf_counter()
    request = client.execute(code)
    while (reply := client.get_shell_msg(timeout=60))["parent_header"]["msg_id"] != request:
        pass
    assert reply["content"]["status"] == "ok", reply["content"]
    while True:
        message = client.get_iopub_msg(timeout=60)
        if message["parent_header"].get("msg_id") == request and message["content"].get("execution_state") == "idle":
            return time.perf_counter() - began


starts, cells, names = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
times = {name: {"starts": [], "cells": []} for name in names}
for attempt in range(starts):  # kernels take turns, so that a change in load falls on all alike
    for name in names:
        manager, client, seconds = start(name)
        times[name]["starts"].append(seconds)
        client.wait_for_ready(timeout=60)
        if attempt == 0:
            assign = ":=" if name == "ripple" else "="
            # Each cell leaves a new variable behind, so the session grows as a real one does.
            times[name]["cells"] = [run(client, f"x{i} {assign} {i}\nx{i} + 1") for i in range(cells)]
        client.stop_channels()
        manager.shutdown_kernel()
json.dump(times, sys.stdout)
