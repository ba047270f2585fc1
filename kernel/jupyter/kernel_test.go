package jupyter

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/ripple-hpc/ripple/kernel/jupyter/zmtp"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

func TestOutputKeepsItsOrder(t *testing.T) {
	newClient(t).run(`fmt.Print("a"); fmt.Fprint(os.Stderr, "b"); fmt.Print("c")
display.Show(display.Text("old").WithID("it"))
display.Update(display.Text("new").WithID("it"))
display.Clear()
fmt.Print("d")
6 * 7`, "ok", "stdout a", "stderr b", "stdout c", "display_data old", "update_display_data new", "clear_output",
		"stdout d", "execute_result 42")
}

func TestAResultKeepsItsID(t *testing.T) {
	c := newClient(t)
	c.send(c.shell, "execute_request", object{"code": `display.Text("old").WithID("it")`})
	if transient, _ := c.await("execute_result").object["transient"].(map[string]any); transient["display_id"] != "it" {
		t.Errorf("the result has %v, so no update can find it", transient)
	}
}

func TestCharacterCutAcrossWritesStaysWhole(t *testing.T) {
	newClient(t).run(`fmt.Print("a€"[:3]); time.Sleep(60 * time.Millisecond); fmt.Print("€"[2:])`, "ok", "stdout a€")
}

func TestNothingIsLostBeforeASubscription(t *testing.T) {
	k := startKernel(t)
	for _, name := range []string{"first", "later"} {
		c := k.connect(t)
		if name == "later" { // connected, but its subscription is slow
			c.iopub = k.open(t, k.IOPub, zmq4.Sub, "")
		}
		id := c.send(c.shell, "execute_request", object{"code": `fmt.Print("hi")`})
		c.reply(c.shell, id)
		if got := c.subscribe(k).outputs(id); !slices.Contains(got, "stdout hi") {
			t.Errorf("the %s client got %q", name, got)
		}
	}
}

func TestStalledAndSilentClientsBlockNobody(t *testing.T) {
	k := startKernel(t)
	for port := 1; port <= 5; port++ {
		k.dial(t, port)
	}
	k.connect(t).subscribe(k) // and never reads again
	c := k.connect(t).subscribe(k)
	for range 8 { // far more than a socket holds
		c.run(`fmt.Print(strings.Repeat("x", 1<<20))`, "ok", "stdout "+strings.Repeat("x", 1<<20))
	}
	heart := k.open(t, k.Heartbeat, zmq4.Req, "")
	c.sendFrames(heart, zmtp.Message{{}, []byte("beat")})
	if echo, err := heart.RecvMsg(); err != nil || string(echo.Bytes()) != "beat" {
		t.Errorf("the heartbeat gave %v, %v", echo, err)
	}
}

func TestBadMessagesAreDropped(t *testing.T) {
	c := newClient(t)
	c.run("n := 0", "ok")
	increment := func(change func(zmtp.Message) zmtp.Message) (zmtp.Message, string) {
		m, id := c.codec.encode(nil, nil, "execute_request", object{"code": "n++"})
		m = change(m)
		c.sendFrames(c.shell, m)
		return m, id
	}
	set := func(frame int, text string, sign bool) func(zmtp.Message) zmtp.Message {
		return func(m zmtp.Message) zmtp.Message {
			if m[frame] = []byte(text); sign {
				m[1] = c.codec.sign(m[2:])
			}
			return m
		}
	}
	good, id := increment(slices.Clone)
	c.reply(c.shell, id)
	c.sendFrames(c.shell, good)
	c.sendFrames(c.control, good)
	increment(set(1, "", false))
	increment(set(5, `{"code":"n += 10"}`, false))
	increment(set(0, "<IDS>", false))
	increment(set(2, `{}`, true))
	increment(set(2, ``, true))
	increment(set(5, `["n++"]`, true))
	increment(set(5, `{"code":5}`, true))
	increment(func(m zmtp.Message) zmtp.Message { return m[:5] })
	c.send(c.shell, "request", object{})
	if err := c.shell.SendCmd(zmq4.CmdPing, []byte{0, 0}); err != nil {
		t.Fatal(err)
	}
	if pong, err := c.shell.RecvCmd(); err != nil || pong.Name != zmq4.CmdPong {
		t.Fatalf("a ping gave %v, %v", pong, err)
	}
	c.run("n", "ok", "execute_result 1")
}

func TestGarbledConnectionIsClosed(t *testing.T) {
	k := startKernel(t)
	greeting := fmt.Sprintf("\xff%s\x7f\x03\x00NULL%s", make([]byte, 8), make([]byte, 48))
	for _, text := range []string{
		strings.Repeat("GET / HTTP/1.1\r\n", 4),
		greeting + "\x06\x00\x00\x01\x00\x00\x00\x00\x00", // a frame of a terabyte
		greeting + "\x04\x08\x05READY\x01a",               // a property cut short
	} {
		conn := k.dial(t, k.Shell)
		io.WriteString(conn, text)
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("after %q: %v", text, err)
		}
	}
	k.connect(t).subscribe(k).run("1", "ok", "execute_result 1")
}

func TestControlAnswersAndInterruptsWhileACellRuns(t *testing.T) {
	c := newClient(t)
	c.run("kept := 7", "ok")
	for _, wait := range []string{"for {}", "time.Sleep(time.Hour)", "!sleep 3600", "var s string; fmt.Scan(&s)"} {
		id := c.send(c.shell, "execute_request", object{"code": "fmt.Println(1)\n" + wait, "allow_stdin": true})
		c.await("stream")
		if info := c.reply(c.control, c.send(c.control, "kernel_info_request", object{})); info["status"] != "ok" {
			t.Fatal(info)
		}
		c.reply(c.control, c.send(c.control, "interrupt_request", object{}))
		if reply := c.reply(c.shell, id); reply["ename"] != "interrupted" {
			t.Errorf("%s gave %v", wait, reply)
		}
	}
	c.reply(c.control, c.send(c.control, "interrupt_request", object{})) // nothing is running
	c.run("kept", "ok", "execute_result 7")
}

func TestStopOnError(t *testing.T) {
	c := newClient(t)
	for stop, want := range map[bool]string{true: "aborted", false: "ok"} {
		// Waiting for input holds the failure back until the others are on their way.
		code := "var s string; fmt.Scan(&s); panic(s)"
		failing := c.send(c.shell, "execute_request", object{"code": code, "allow_stdin": true, "stop_on_error": stop})
		info := c.send(c.shell, "kernel_info_request", object{})
		queued := c.send(c.shell, "execute_request", object{"code": "1"})
		c.receive(c.stdin)
		c.send(c.stdin, "input_reply", object{"value": "no"})
		got := fmt.Sprintln(c.reply(c.shell, failing)["status"], c.reply(c.shell, info)["status"],
			c.reply(c.shell, queued)["status"])
		if got != "error ok "+want+"\n" {
			t.Errorf("with stop_on_error %v: %s", stop, got)
		}
		c.run("2", "ok", "execute_result 2")
	}
}

func TestSilentCellsAndExpressions(t *testing.T) {
	c := newClient(t)
	c.run("x := 1", "ok")
	id := c.send(c.shell, "execute_request", object{
		"code": "x = 5; fmt.Println(x); x", "silent": true, "user_expressions": object{"good": "x * 2", "bad": "y"},
	})
	reply := c.reply(c.shell, id)
	if got := c.outputs(id); len(got) > 0 || reply["execution_count"] != 1.0 {
		t.Errorf("a silent cell published %q, and replied %v", got, reply)
	}
	values := reply["user_expressions"].(map[string]any)
	if good := fmt.Sprint(values["good"]); good != "map[data:map[text/plain:10] metadata:map[] status:ok]" {
		t.Errorf("x * 2 is %s", good)
	}
	if bad := values["bad"].(map[string]any); bad["status"] != "error" {
		t.Errorf("y is %v", bad)
	}
	if failed := c.run("x := 2\nx + nothing", "error", "error"); !strings.HasPrefix(failed["evalue"].(string), "In[2]:2:5: ") {
		t.Errorf("the error is %v", failed)
	}
}

func TestInput(t *testing.T) {
	c := newClient(t)
	code := `fmt.Print("numbers? "); sum := 0
for lines := bufio.NewScanner(os.Stdin); lines.Scan(); { n, _ := strconv.Atoi(lines.Text()); sum += n }
sum`
	id := c.send(c.shell, "execute_request", object{"code": code, "allow_stdin": true})
	for _, value := range []string{"40", "2", "\x04"} {
		if question := c.receive(c.stdin); question.kind != "input_request" || question.parent != id {
			t.Fatalf("got %s", question.kind)
		}
		c.send(c.stdin, "input_reply", object{"value": value})
	}
	c.reply(c.shell, id)
	if got := c.outputs(id); !slices.Equal(got[1:], []string{"stdout numbers? ", "execute_result 42"}) {
		t.Errorf("got %q", got)
	}
	c.run("_, err := fmt.Scan(&sum); err", "ok", "execute_result this Jupyter client does not accept requests for input")
}

func TestGoroutineOutputOutlivesItsCell(t *testing.T) {
	c := newClient(t)
	c.run(`later := make(chan bool)
go func() { <-later; for { fmt.Print("."); time.Sleep(time.Millisecond) } }()`, "ok")
	id := c.send(c.shell, "execute_request", object{"code": "close(later)"})
	c.reply(c.shell, id)
	c.outputs(id)
	c.ask("execute_request", object{"code": "", "silent": true}) // as front ends do, unseen
	for range 3 {
		if m := c.await("stream"); m.parent != id {
			t.Fatalf("late output went to %s", m.parent)
		}
	}
}

func TestFloodEndsInANotice(t *testing.T) {
	c := newClient(t)
	code := `row := strings.Repeat("x", 9999); for range 5000 { fmt.Println(row) }; fmt.Println("the end")`
	got := strings.Join(c.outputs(c.send(c.shell, "execute_request", object{"code": code})), "")
	if len(got) > 3<<20 || !strings.Contains(got, "bytes left out") || !strings.HasSuffix(got, "the end\n") {
		t.Errorf("got %d bytes, ending %q", len(got), got[max(len(got)-200, 0):])
	}
}

func TestFramesThatNobodyCouldSeeAreLeftOut(t *testing.T) {
	var got []string
	o := &output{updates: map[string]*item{}, publish: func(_ *request, kind string, content object) {
		got = append(got, fmt.Sprint(kind, " ", content["text"], content["data"]))
	}}
	o.timer = time.NewTimer(time.Hour) // so that only flush publishes
	o.Print(session.Stdout, []byte("before"))
	for i := range 3 {
		o.Clear()
		o.Print(session.Stdout, fmt.Append(nil, i))
		o.Update(display.Text(fmt.Sprint(i)).WithID("elsewhere"))
	}
	o.Clear()
	o.Print(session.Stdout, []byte("last"))
	o.flush()
	want := "stream before<nil>; clear_output <nil> <nil>; update_display_data <nil> map[text/plain:2]; stream last<nil>"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestCursorsCountCodePoints(t *testing.T) {
	c := newClient(t)
	code := `_ = "𝛼é"; math.Sqr + 1`
	reply := c.ask("complete_request", object{"code": code, "cursor_pos": 18})
	got := fmt.Sprint(reply["matches"], reply["cursor_start"], reply["cursor_end"])
	if !strings.HasPrefix(got, "[Sqrt Sqrt2 ") || !strings.HasSuffix(got, "] 15 18") {
		t.Errorf("got %s", got)
	}
	reply = c.ask("inspect_request", object{"code": `_ = "𝛼𝛼𝛼𝛼"; math.Abs`, "cursor_pos": 18})
	if !strings.Contains(fmt.Sprint(reply["data"]), "absolute value") {
		t.Errorf("got %v", reply)
	}
	for _, cursor := range []int{-1, 999} {
		if reply := c.ask("complete_request", object{"code": "é", "cursor_pos": cursor}); reply["status"] != "ok" {
			t.Errorf("got %v", reply)
		}
	}
}

func TestCommsAreClosed(t *testing.T) {
	c := newClient(t)
	c.send(c.shell, "comm_open", object{"comm_id": "c1", "target_name": "jupyter.widget"})
	if m := c.await("comm_close"); m.object["comm_id"] != "c1" {
		t.Errorf("got %v", m.object)
	}
	if reply := c.ask("comm_info_request", object{}); fmt.Sprint(reply) != "map[comms:map[] status:ok]" {
		t.Errorf("got %v", reply)
	}
}

func TestShutdownStopsARunningCell(t *testing.T) {
	k := startKernel(t)
	c := k.connect(t).subscribe(k)
	c.send(c.shell, "execute_request", object{"code": "fmt.Println(1); for {}"})
	c.await("stream")
	if reply := c.reply(c.control, c.send(c.control, "shutdown_request", object{"restart": true})); reply["restart"] != true {
		t.Errorf("got %v", reply)
	}
	<-k.done
}
