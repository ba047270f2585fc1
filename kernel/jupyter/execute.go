package jupyter

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ripple-hpc/ripple/kernel/notebook"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

const (
	// abortWindow is how long a failed cell holds its reply. A cell can fail sooner than a client
	// can send the rest of a "Run All", and those cells must not run.
	abortWindow = 30 * time.Millisecond
	// stdinGrace is how long a client's stdin socket may lag behind its shell socket in connecting.
	stdinGrace = 2 * time.Second
)

type executeRequest struct {
	Code         string
	Silent       bool
	StoreHistory *bool             `json:"store_history"`
	StopOnError  *bool             `json:"stop_on_error"`
	AllowStdin   bool              `json:"allow_stdin"`
	Expressions  map[string]string `json:"user_expressions"`
}

func trueByDefault(flag *bool) bool { return flag == nil || *flag }

func (k *Kernel) execute(ctx context.Context, r *request, c executeRequest) object {
	if k.aborting {
		return object{"status": "aborted", "execution_count": k.count}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	k.mu.Lock()
	k.interrupt = cancel
	k.mu.Unlock()

	name := "In[ ]"
	stored := !c.Silent && trueByDefault(c.StoreHistory)
	if stored {
		k.count++
		name = fmt.Sprintf("In[%d]", k.count)
	}
	source := session.Source{Name: name, Line: 1, Text: c.Code}
	run := &cell{output: k.output, kernel: k, request: r, count: k.count, allowStdin: c.AllowStdin}
	var err error
	if c.Silent {
		_, err = k.session.Evaluate(ctx, source)
	} else {
		k.publish(r, "execute_input", object{"code": c.Code, "execution_count": k.count})
		err = run.execute(ctx, source)
	}
	if stored {
		k.history = append(k.history, entry{k.count, c.Code, run.result})
	}
	if err != nil {
		if !c.Silent {
			k.publish(r, "error", failure(err))
			if trueByDefault(c.StopOnError) {
				time.Sleep(abortWindow)
				k.toAbort = len(k.waiting)
			}
		}
		return failure(err).with(object{"status": "error", "execution_count": k.count})
	}
	return object{
		"status": "ok", "execution_count": k.count, "payload": append([]object{}, run.pages...),
		"user_expressions": k.evaluate(ctx, c.Expressions),
	}
}

func (k *Kernel) evaluate(ctx context.Context, expressions map[string]string) object {
	values := object{}
	for name, text := range expressions {
		if d, err := k.session.Evaluate(ctx, session.Source{Name: "expression", Line: 1, Text: text}); err != nil {
			values[name] = failure(err).with(object{"status": "error"})
		} else {
			values[name] = bundle(d).with(object{"status": "ok"})
		}
	}
	return values
}

func failure(err error) object { return notebook.Failure(err) }

// A cell is the session's sink for one execute request.
type cell struct {
	*output
	kernel     *Kernel
	request    *request
	count      int
	allowStdin bool

	result string
	pages  []object
	status string // the ID of the display that shows progress, once there is one

	reading sync.Mutex
	unread  []byte // of the last line of input
}

func (c *cell) execute(ctx context.Context, source session.Source) error {
	c.begin(c.request)
	defer c.flush()
	limited := session.Limit(c)
	defer limited.Finish()
	return c.kernel.session.Execute(ctx, source, limited)
}

func (c *cell) Result(d display.Data) {
	c.result = string(d.Forms[display.MIMETypeText])
	c.send("execute_result", identified(d).with(object{"execution_count": c.count}))
}

// Status keeps to one line in a cell, however many runs it has.
func (c *cell) Status(text string, _ bool) {
	show := c.Update
	if c.status == "" {
		c.status, show = "ripple-"+rand.Text(), c.Show
	}
	show(display.Text(text).WithID(c.status))
}

func (c *cell) Clear() {
	c.status = ""
	c.output.Clear()
}

func (c *cell) Help(text string) {
	c.pages = append(c.pages, object{"source": "page", "start": 0, "data": object{display.MIMETypeText: text}})
}

func (c *cell) Input(ctx context.Context, p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if len(c.unread) == 0 {
		line, err := c.ask(ctx)
		if err != nil {
			return 0, err
		}
		c.unread = []byte(line + "\n")
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// ask gets a line from the client that sent the cell.
func (c *cell) ask(ctx context.Context) (string, error) {
	if !c.allowStdin {
		return "", errors.New("this Jupyter client does not accept requests for input")
	}
	k, identity := c.kernel, c.request.peer.Identity()
	peer := k.stdin.Find(identity)
	for start := time.Now(); peer == nil; peer = k.stdin.Find(identity) {
		if ctx.Err() != nil || time.Since(start) > stdinGrace {
			return "", errors.New("this Jupyter client has not connected its stdin channel")
		}
		time.Sleep(5 * time.Millisecond)
	}
	for len(k.inputs) > 0 {
		<-k.inputs // answers to questions that were interrupted
	}
	c.flush()
	question, id := k.codec.encode(c.request.route, c.request, "input_request", object{"prompt": "", "password": false})
	peer.Send(question)
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case r := <-k.inputs:
			var reply struct{ Value string }
			// jupyter_client leaves the parent out.
			ours := r.kind == "input_reply" && (r.parent == id || r.parent == "" && r.peer.Identity() == identity)
			if !ours || json.Unmarshal(r.content, &reply) != nil {
				continue
			}
			if reply.Value == "\x04" { // Ctrl-D
				return "", io.EOF
			}
			return reply.Value, nil
		}
	}
}
