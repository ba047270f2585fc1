package spmd

import (
	"context"
	"errors"
	"os"
	"reflect"
	"time"

	"github.com/ripple-hpc/ripple/backends/cluster"
	"github.com/ripple-hpc/ripple/backends/cluster/shim"
	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/mpi"
	"github.com/ripple-hpc/ripple/session/mpi/post"
	"github.com/ripple-hpc/ripple/session/symbols"
)

// ServeWorker is dsl.ServeWorker for a worker that can also run %%spmd cells.
func ServeWorker(args []string) error {
	var r *rank
	return cluster.Serve(args, func(e *engine.Engine, world *shim.World, request []byte) ([]byte, error) {
		var o order
		err := decode(request, &o)
		if err == nil && r == nil {
			r, err = newRank(e, world, o.Start)
		}
		if err != nil {
			return nil, err
		}
		s, err := r.obey(o)
		return encode(s), err
	})
}

// A rank is a worker's side of %%spmd cells.
type rank struct {
	in     *interpreter.Interpreter
	office *post.Office
	output spool
	fields *fields
	copies map[string]copied

	stop    context.CancelFunc
	ended   chan status // gets the outcome of the running cell
	outcome status
}

func newRank(e *engine.Engine, world *shim.World, first *cell) (r *rank, err error) {
	r = &rank{office: post.NewOffice(world), output: spool{limit: spoolBytes}, copies: map[string]copied{}}
	r.fields = &fields{engine: e, rank: r.office.Rank(), ranks: len(r.office.Nodes()), calls: make(chan func())}
	r.in, err = interpreter.New(interpreter.Config{
		Stdout: r.output.writer(false), Stderr: r.output.writer(true), Dir: first.Dir, Deadlock: first.Deadlock,
		Bind: bindings(mpi.NewWorld(r.office)), Native: first.Native,
	})
	return r, err
}

func bindings(world *mpi.Comm) symbols.Bindings {
	functions := map[string]reflect.Value{"World": reflect.ValueOf(func() *mpi.Comm { return world })}
	for _, name := range []string{"Rank", "Size", "Node", "Split", "Send", "Recv", "SendRecv", "Isend", "Irecv", "Barrier"} {
		functions[name] = reflect.ValueOf(world).MethodByName(name)
	}
	const elsewhere = "grids and pictures belong in ordinary cells, which use all ranks by themselves; " +
		"a %%spmd cell reaches a field f with f.Local() and f.SetLocal"
	return symbols.Bindings{
		symbols.MPI: functions,
		symbols.DSL: {"NewGrid": reflect.ValueOf(func(...dsl.GridOption) *dsl.Grid { panic(&dsl.Error{Message: elsewhere}) })},
		symbols.Viz: {"Plot": reflect.ValueOf(func(...any) { panic(&dsl.Error{Message: elsewhere}) })},
	}
}

func (r *rank) obey(o order) (s status, err error) {
	switch {
	case o.Settle != nil:
		return r.settle(o.Settle[r.office.Rank()], o.Linger)
	case o.Finish != nil:
		if !o.Finish.Keep {
			r.office.Discard()
		}
		return status{}, r.fields.finish(o.Finish.Written)
	case o.Start != nil:
		r.start(o.Start)
	case o.Stop:
		r.stop()
	}
	if r.outcome.Done {
		err = r.serve(o.Linger, false, func() bool { return false })
	} else {
		r.attend(o.Linger)
	}
	s = r.outcome
	s.Output, s.Traffic = r.output.take(), r.office.Traffic()
	s.Stuck = s.Done || s.Traffic.Waiting > 0 && s.Traffic.Waiting >= r.in.Awake()
	return s, err
}

func (r *rank) start(c *cell) {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan status, 1)
	r.stop, r.ended, r.outcome = stop, ended, status{}
	_ = os.Chdir(c.WorkDir) // a host that lacks the folder stays where the launcher put it
	r.office.Open(ctx)
	r.fields.begin(c)
	go func() {
		var result interpreter.Result
		err := r.adopt(ctx, c)
		if err == nil {
			result, err = r.in.Run(ctx, c.Source)
		}
		r.office.Close()
		ended <- status{Done: true, Result: result.Text, Failure: portable(err), Written: r.fields.end()}
	}()
}

// portable returns an error without the causes, which are of any type.
func portable(err error) *interpreter.Error {
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*interpreter.Error](err)
	if !ok {
		return &interpreter.Error{Kind: interpreter.Failed, Message: err.Error()}
	}
	plain := &interpreter.Error{Kind: e.Kind, Message: e.Message, Frames: e.Frames}
	for _, more := range e.More {
		plain.More = append(plain.More, portable(more))
	}
	return plain
}

// attend lends the engine's thread to the running cell, until that ends or the time is up.
func (r *rank) attend(linger time.Duration) {
	for timeUp := time.After(linger); ; {
		select {
		case call := <-r.fields.calls:
			call()
		case r.outcome = <-r.ended:
			return
		case <-timeUp:
			return
		}
	}
}

// serve keeps letters moving after this rank's cell is over.
func (r *rank) serve(linger time.Duration, takeAll bool, enough func() bool) error {
	for start := time.Now(); ; {
		busy, err := r.office.Serve(takeAll)
		if err != nil || enough() || time.Since(start) > linger {
			return err
		}
		if !busy {
			time.Sleep(linger / 16)
		}
	}
}

func (r *rank) settle(letters int, linger time.Duration) (s status, err error) {
	err = r.serve(linger, true, func() bool {
		received, moving := r.office.Progress()
		s.Settled = received == letters && !moving
		return s.Settled
	})
	s.Unclaimed, s.Collective = r.office.Unclaimed()
	return s, err
}
