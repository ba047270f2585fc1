"""Tests of the installed kernel through jupyter_client. TestJupyter runs them."""
import base64
import os
import signal
import struct
import unittest

import jupyter_kernel_test
from jupyter_client import KernelManager

PATIENCE = 60


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "ripple"
    language_name = "go"
    file_extension = ".rpl"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "careful")'
    completion_samples = [{"text": "math.Hyp", "matches": {"Hypot"}}, {"text": "NewOper", "matches": {"NewOperator"}}]
    complete_code_samples = ["1", "func f() {\n}", "%who"]
    incomplete_code_samples = ["func f() {", "s := `a", "1 +"]
    invalid_code_samples = ["x := := 1", "}"]
    code_page_something = "?math.Sqrt"
    code_generate_error = 'panic("no")'
    code_execute_result = [{"code": "6 * 7", "result": "42"}, {"code": "1 + 0.5", "result": "1.5"}]
    code_display_data = [
        {"code": 'display.Show(display.HTML("<b>bold</b>"))', "mime": "text/html"},
        {"code": "Plot([]float64{1, 4, 9})", "mime": "image/png"},
    ]
    code_history_pattern = "6 ? 7*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "NewGrid"
    code_clear_output = "display.Clear()"


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "ripple"
    support_iopub_welcome = True


class OverTCP(unittest.TestCase):
    transport = "tcp"

    def setUp(self):
        self.manager = KernelManager(kernel_name="ripple", transport=self.transport)
        self.manager.start_kernel()
        self.addCleanup(self.manager.shutdown_kernel)
        self.client = self.manager.client()
        self.client.start_channels()
        self.addCleanup(self.client.stop_channels)

    def execute(self, code, on_stream=lambda: None, **options):
        messages = []

        def keep(message):
            messages.append(message)
            if message["msg_type"] == "stream":
                on_stream()

        reply = self.client.execute_interactive(code, output_hook=keep, timeout=PATIENCE, **options)
        return reply["content"], lambda kind: [m["content"] for m in messages if m["msg_type"] == kind]

    def test_wave_is_pictured(self):
        reply, outputs = self.execute("""
            g := NewGrid(Shape(41, 41))
            u := g.TimeField("u", TimeOrder(2)).Set(Exp(-100 * (Pow(g.X()-0.5, 2) + Pow(g.Y()-0.5, 2))))
            NewOperator(Eq(Dtt(u), Laplace(u)).For(u.Next())).Run(20, 0.01, Live(u))
            u""")
        self.assertEqual(reply["status"], "ok", reply)
        (live,), (result,) = outputs("display_data"), outputs("execute_result")
        for update in outputs("update_display_data"):
            self.assertEqual(update["transient"]["display_id"], live["transient"]["display_id"])
        self.assertEqual(set(result["data"]), {"image/png", "text/plain"})
        png = base64.b64decode(result["data"]["image/png"])
        self.assertEqual(png[1:4], b"PNG")
        self.assertEqual(struct.unpack(">I", png[16:20])[0], 2 * result["metadata"]["image/png"]["width"])

    def test_signal_input_and_restart(self):
        self.execute("kept := 1")
        reply, _ = self.execute("fmt.Println(1); for {}", self.manager.interrupt_kernel)
        self.assertEqual(reply["ename"], "interrupted")
        code = "var n int; fmt.Scan(&n); kept + n"
        _, outputs = self.execute(code, allow_stdin=True, stdin_hook=lambda _: self.client.input("41"))
        self.assertEqual(outputs("execute_result")[0]["data"]["text/plain"], "42")
        for now in False, True:
            self.manager.restart_kernel(now=now)
            self.client.wait_for_ready(PATIENCE)
            reply, _ = self.execute("kept")
            self.assertEqual((reply["status"], reply["execution_count"]), ("error", 1))

    def test_children_die_with_a_killed_kernel(self):
        fifo = f"alive-{self.transport}"
        os.mkfifo(fifo)
        with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as alive:
            reply, _ = self.execute(f"""
                child := exec.Command("sleep", "3600")
                child.Stdout, _ = os.OpenFile("{fifo}", os.O_WRONLY, 0)
                child.Start()
                !exec >{fifo}; sleep 3600 &""")
            self.assertEqual(reply["status"], "ok", reply)
            os.kill(self.manager.provisioner.pid, signal.SIGKILL)
            os.set_blocking(alive.fileno(), True)
            self.assertEqual(alive.read(), b"")  # the pipe ends when its last holder does


class OverIPC(OverTCP):
    transport = "ipc"


signal.alarm(300)
unittest.main()
