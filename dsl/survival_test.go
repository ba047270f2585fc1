package dsl_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

// notedWorker returns a worker's command, and a function that gives the process of the latest one.
func notedWorker(t *testing.T) (command []string, pid func() int) {
	t.Helper()
	note := filepath.Join(t.TempDir(), "pid")
	return []string{"/bin/sh", "-c", `echo $$ >"$0"; exec "$@"`, note, os.Args[0], workerFlag}, func() int { return awaitPID(note) }
}

func awaitPID(path string) int {
	for {
		text, _ := os.ReadFile(path)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			return pid
		}
		time.Sleep(time.Millisecond)
	}
}

func TestInterruptedRunGoesOn(t *testing.T) {
	worker, _ := notedWorker(t)
	for _, config := range []Config{{Backend: "go"}, {Worker: worker}} {
		rt := newRuntime(t, config)
		g := rt.NewGrid(Shape(100, 100))
		u, v := g.TimeField("u"), g.TimeField("v")
		op := NewOperator(Eq(Dt(u), 1).For(u.Next()), Eq(v.Next(), u.Next()))
		ctx, cancel := context.WithCancel(t.Context())
		rt.SetContext(ctx)
		err := Try(func() { op.Run(1<<40, 1, Watch(func(Progress) { time.AfterFunc(5*time.Millisecond, cancel) })) })
		if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "interrupted") {
			t.Fatalf("the run ended with %v", err)
		}
		rt.SetContext(t.Context())
		steps := op.Time()
		op.Run(2, 1)
		holds(t, "the fields", []float64{u.Min(), u.Max(), v.Min(), v.Max()}, steps+2, steps+2, steps+2, steps+2)
	}
}

func TestInterruptedCompilerIsTriedAgain(t *testing.T) {
	gcc, note := testtool.Need(t, "gcc"), filepath.Join(t.TempDir(), "pid")
	worker, _ := notedWorker(t)
	slowAtFirst := []string{"/bin/sh", "-c", `[ -e "$0" ] || { echo $$ >"$0"; sleep 3600; }; exec "$@"`, note, gcc}
	rt := newRuntime(t, Config{Backend: "openmp", CC: slowAtFirst, Worker: worker})
	u := rt.NewGrid(Shape(1000, 1000)).TimeField("u").SetAt(1, 0, 0)
	op := NewOperator(Eq(Dt(u), 1).For(u.Next()))
	ctx, cancel := context.WithCancel(t.Context())
	rt.SetContext(ctx)
	go func() {
		awaitPID(note)
		cancel()
	}()
	if err := Try(func() { op.Run(1<<40, 1) }); !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
	rt.SetContext(t.Context())
	op.Run(2, 1)
	near(t, "u", u.At(0, 0), 1+op.Time(), 0)
}

func TestKilledWorker(t *testing.T) {
	worker, pid := notedWorker(t)
	rt := newRuntime(t, Config{Backend: "go", Worker: worker})
	g := rt.NewGrid(Shape(3))
	u, k := g.TimeField("u", TimeOrder(2)).Set(1), g.Field("k").Set(2)
	frames := Snapshots(u, 1<<30)
	op := NewOperator(Eq(u.Next(), Add(u, k)), frames)
	op.Run(1, 1)
	u.At(0)
	kill := Watch(func(Progress) { _ = syscall.Kill(pid(), syscall.SIGKILL) }) // the run shows whether it worked
	fails(t, `the worker ended \(signal: killed\)`, func() { op.Run(1<<34, 1, kill) })

	fresh := g.Field("fresh").Set(5)
	for _, read := range []func(){
		func() { u.At(0) }, func() { u.Prev().Data() }, func() { u.Sum() }, func() { fresh.Set(u) }, func() { u.Set(Mul(2, u)) },
		func() { u.Now().SetAt(1, 0) }, func() { op.Run(1, 1) }, func() { frames.Frame(0).At(0) },
		func() { Sample(u, Window{}) },
	} {
		fails(t, `the contents of the field "[uk]" were lost when the worker ended.*Set it again`, read)
	}
	fails(t, `"u" were lost`, func() { k.Set(u) })
	fails(t, `"k" were lost`, func() { k.At(0) })
	u.Set(fresh)
	k.SetData([]float64{1, 2, 3})
	op.Run(2, 1)
	holds(t, "the revived field", u.Data(), 7, 9, 11)
}

func TestUnreachableFieldsAreFreed(t *testing.T) {
	rt := onGo(t)
	g := rt.NewGrid(Shape(50, 50))
	kept := g.Field("kept").Set(1)
	before := info(t, rt)
	for range 20 {
		u := g.TimeField("u").Set(kept)
		NewOperator(Eq(Dt(u), Mul(Exp(kept), Laplace(u))).For(u.Next()), Snapshots(u, 1)).Run(3, 1e-6)
	}
	if after := info(t, rt); after.Buffers != before.Buffers {
		t.Errorf("%d buffers are left of %d", after.Buffers, before.Buffers)
	}
	onlyInFormula := Add(g.Field("hidden").Set(2), kept)
	info(t, rt)
	near(t, "a field that only a formula holds", onlyInFormula.Max(), 3, 0)
	runtime.KeepAlive(kept)
}

func TestFallBackIsToldOnce(t *testing.T) {
	t.Setenv("PATH", "")
	var notices []string
	rt := newRuntime(t, Config{Notify: func(text string) { notices = append(notices, text) }})
	u := rt.NewGrid(Shape(5)).TimeField("u").Set(1)
	for threads := 1; threads <= 3; threads++ {
		if err := rt.SetThreads(threads); err != nil {
			t.Fatal(err)
		}
		NewOperator(Eq(u.Next(), Mul(2, u))).Run(1, 1)
	}
	if len(notices) != 1 || !strings.Contains(notices[0], "no C compiler") || u.At(0) != 8 {
		t.Errorf("u is %v, with the notices %q", u.At(0), notices)
	}
	if err := rt.SetBackend("openmp"); err == nil || info(t, rt).Backend != "go" {
		t.Errorf("asking for openmp by name gave %v", err)
	}
}
