"""A student's visit to a running image, through Jupyter's API. image-test runs it inside the container.

The "first" visit runs a lesson on 2 ranks and saves work in it. Coming "again" must find that work.
"""
import glob
import json
import os
import signal
import sys
import time
import urllib.error
import urllib.request
import uuid

import websocket

signal.alarm(300)
SERVER, LESSON, WORK = "127.0.0.1:8888", "lessons/10-ranks.ipynb", "// my own work"


def wait_for(attempt):
    while True:
        try:
            return attempt()
        except (OSError, IndexError, ValueError):
            time.sleep(0.5)


def call(method, path, body=None, signed=True):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://{SERVER}/{path}", data, headers if signed else {}, method=method)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def execute(channels, code):
    """Runs a cell that must succeed, and returns what it printed."""
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "session": "visit", "version": "5.4"}
    channels.send(json.dumps(
        {"channel": "shell", "header": header, "parent_header": {}, "metadata": {}, "content": {"code": code}}))
    printed = ""
    while True:
        message = json.loads(channels.recv())
        content = message["content"]
        if message["parent_header"].get("msg_id") != header["msg_id"]:
            continue
        assert message["header"]["msg_type"] != "error", (code, content)
        printed += content.get("text", "")
        if content.get("execution_state") == "idle":
            return printed


assert os.getuid() != 0, "the image runs as root"
token = wait_for(lambda: json.load(open(glob.glob("/tmp/*/jpserver-*.json")[0]))["token"])
headers = {"Authorization": f"token {token}"}
notebook = wait_for(lambda: call("GET", f"api/contents/{LESSON}"))["content"]
try:
    call("GET", "api/kernels", signed=False)
    sys.exit("the server answers without its token")
except urllib.error.HTTPError as refusal:
    assert refusal.code == 403, refusal

cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
if sys.argv[1] == "again":
    assert cells[0]["source"] == WORK, "a restart lost the student's work"
    sys.exit()

session = call("POST", "api/sessions", {"path": LESSON, "type": "notebook", "kernel": {"name": "ripple"}})
channels = websocket.create_connection(f"ws://{SERVER}/api/kernels/{session['kernel']['id']}/channels", header=headers)
printed = "".join(execute(channels, cell["source"]) for cell in cells)
assert "rank 1 of 2" in printed, printed
cells[0]["source"] = WORK
call("PUT", f"api/contents/{LESSON}", {"type": "notebook", "content": notebook})
print(f"uid {os.getuid()} ran {len(cells)} cells of {LESSON}")
