package jupyter

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/kernel/jupyter/zmtp"
	"github.com/ripple-hpc/ripple/session"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

// A server is a kernel in this process, on ipc sockets of its own.
type server struct {
	Connection
	done chan struct{}
}

func startKernel(t *testing.T) server {
	t.Helper()
	dir, err := os.MkdirTemp("", "k") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	s, err := session.New(session.Config{Dir: dir, Runtime: dsl.Config{Backend: "go"}})
	if err != nil {
		t.Fatal(err)
	}
	key := "secret"
	k := server{Connection{"ipc", filepath.Join(dir, "k"), 1, 2, 3, 4, 5, "hmac-sha256", &key}, make(chan struct{})}
	kernel, err := Listen(Config{Connection: k.Connection, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		kernel.Serve(t.Context(), s)
		kernel.Close()
		close(k.done)
	}()
	t.Cleanup(func() {
		<-k.done
		if err := errors.Join(s.Close(), os.RemoveAll(dir)); err != nil {
			t.Error(err)
		}
	})
	return k
}

func (k server) dial(t *testing.T, port int) net.Conn {
	t.Helper()
	conn, err := net.Dial("unix", k.IP+"-"+strconv.Itoa(port))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return conn
}

func (k server) open(t *testing.T, port int, kind zmq4.SocketType, identity string) *zmq4.Conn {
	t.Helper()
	conn, err := zmq4.Open(k.dial(t, port), null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

type client struct {
	*testing.T
	codec                        *codec
	shell, control, stdin, iopub *zmq4.Conn
}

// connect returns a client that has not yet opened IOPub.
func (k server) connect(t *testing.T) *client {
	t.Helper()
	codec, _ := newCodec(k.Scheme, *k.Key)
	dealer := func(port int) *zmq4.Conn { return k.open(t, port, zmq4.Dealer, codec.session) }
	return &client{T: t, codec: codec, shell: dealer(k.Shell), control: dealer(k.Control), stdin: dealer(k.Stdin)}
}

func (c *client) subscribe(k server) *client {
	c.Helper()
	if c.iopub == nil {
		c.iopub = k.open(c.T, k.IOPub, zmq4.Sub, "")
	}
	c.sendFrames(c.iopub, zmtp.Message{{1}})
	if m := c.receive(c.iopub); m.kind != "iopub_welcome" {
		c.Fatalf("the first message is %s", m.kind)
	}
	return c
}

func newClient(t *testing.T) *client {
	t.Helper()
	k := startKernel(t)
	return k.connect(t).subscribe(k)
}

func (c *client) sendFrames(conn *zmq4.Conn, m zmtp.Message) {
	c.Helper()
	if err := conn.SendMsg(zmq4.NewMsgFrom(m...)); err != nil {
		c.Fatal(err)
	}
}

func (c *client) send(conn *zmq4.Conn, kind string, content object) (id string) {
	c.Helper()
	m, id := c.codec.encode(nil, nil, kind, content)
	c.sendFrames(conn, m)
	return id
}

type received struct {
	*request
	object
}

func (c *client) receive(conn *zmq4.Conn) received {
	c.Helper()
	m, err := conn.RecvMsg()
	if err != nil {
		c.Fatal(err)
	}
	var got received
	if got.request, err = c.codec.decode(m.Frames); err == nil {
		err = json.Unmarshal(got.content, &got.object)
	}
	if err != nil {
		c.Fatal(err)
	}
	return got
}

// reply returns the next reply, which must answer id.
func (c *client) reply(conn *zmq4.Conn, id string) object {
	c.Helper()
	m := c.receive(conn)
	if m.parent != id {
		c.Fatalf("got a %s for another request", m.kind)
	}
	return m.object
}

func (c *client) ask(kind string, content object) object {
	c.Helper()
	return c.reply(c.shell, c.send(c.shell, kind, content))
}

// await returns the next published message of a kind.
func (c *client) await(kind string) received {
	c.Helper()
	for {
		if m := c.receive(c.iopub); m.kind == kind {
			return m
		}
	}
}

// outputs returns what id published, one line a message, with neighbours on one stream joined.
func (c *client) outputs(id string) []string {
	c.Helper()
	var lines []string
	for {
		m := c.receive(c.iopub)
		if m.parent != id {
			continue
		}
		switch data, _ := m.object["data"].(map[string]any); m.kind {
		case "status":
			if m.object["execution_state"] == "idle" {
				return lines
			}
		case "stream":
			name := m.object["name"].(string) + " "
			if len(lines) == 0 || !strings.HasPrefix(lines[len(lines)-1], name) {
				lines = append(lines, name)
			}
			lines[len(lines)-1] += m.object["text"].(string)
		default:
			text, _ := data["text/plain"].(string)
			lines = append(lines, strings.TrimSpace(m.kind+" "+text))
		}
	}
}

// run executes code, and checks the reply's status and the outputs that follow execute_input.
func (c *client) run(code, status string, want ...string) object {
	c.Helper()
	id := c.send(c.shell, "execute_request", object{"code": code})
	reply := c.reply(c.shell, id)
	if got := c.outputs(id); reply["status"] != status || !slices.Equal(got, append([]string{"execute_input"}, want...)) {
		c.Fatalf("%s\ngave %v and %q, want %s and %q", code, reply, got, status, want)
	}
	return reply
}
