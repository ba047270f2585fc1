package interpreter

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

// interruptible returns a notebook in which calling runtime.Gosched interrupts the running cell a moment later.
func interruptible(t *testing.T) (n *notebook, interrupt func(cell string)) {
	cancels := make(chan context.CancelFunc, 1)
	n = open(t, Config{Bind: map[string]map[string]reflect.Value{
		"runtime": {"Gosched": reflect.ValueOf(func() { time.AfterFunc(time.Millisecond, <-cancels) })},
	}})
	return n, func(cell string) {
		t.Helper()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		cancels <- cancel
		_, err := n.Run(ctx, n.source("runtime.Gosched()\n"+cell))
		e, ok := errors.AsType[*Error](err)
		if !ok || e.Kind != Interrupted || !errors.Is(err, context.Canceled) {
			t.Fatalf("%s\ngave %v, want an interrupt", cell, err)
		}
	}
}

func TestInterrupts(t *testing.T) {
	n, interrupt := interruptible(t)
	n.run(`var mu, held sync.Mutex; var rw sync.RWMutex; var wg sync.WaitGroup
		held.Lock(); rw.Lock(); wg.Add(1)
		func counter() func() int { n := 0; return func() int { n++; return n } }
		func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }
		func ticks(yield func() bool) { for yield() {} }
		next, late := counter(), 0`)
	waits := []string{
		"for {}", "again: goto again", "for range 1 << 62 {}", "for range ticks {}", "fib(100)",
		"time.Sleep(time.Hour)", "<-make(chan int)", "make(chan int) <- 1", "select {}", "for range make(chan int) {}",
		"select { case <-time.After(time.Hour): case <-(chan int)(nil): }", "held.Lock()", "rw.RLock()", "wg.Wait()",
		"func() { mu.Lock(); defer func() { mu.Unlock() }(); for {} }()",
		"for { func() { mu.Lock(); defer mu.Unlock() }() }",
		"for { func() { defer func() { recover() }(); for {} }() }",
		"sort.Slice([]int{1, 2}, func(i, j int) bool { for {} })",
		"var all sync.WaitGroup; for range 3 { all.Go(func() { for {} }) }; all.Wait()",
		"pull, _ := iter.Pull(func(func(int) bool) { for {} }); pull()",
		"next(); for {}",
	}
	for i := range 100 {
		interrupt(waits[i%len(waits)] + "\nlate++")
	}
	interrupt("defer func() { for {} }(); for {}")
	n.want("fmt.Sprint(next() > 1, late, mu.TryLock())", "true 0 true")
	n.want("held.Unlock(); held.Lock(); wg.Done(); wg.Wait(); fib(10)", "55")

	// Compiled code that never looks up is left behind, and the rest of its cell never runs.
	n.run("r, w := io.Pipe()")
	interrupt("r.Read(make([]byte, 1))\nlate++")
	n.want("w.Close(); time.Sleep(20 * time.Millisecond); late", "0")
}

func TestInterruptSparesEarlierGoroutines(t *testing.T) {
	n, interrupt := interruptible(t)
	n.run("asks := make(chan int)\ngo func() { for k := range asks { asks <- 2 * k } }()")
	interrupt("for {}")
	n.want("asks <- 4; <-asks", "8")
}

func TestFatalErrorsEndOnlyTheCell(t *testing.T) {
	n := open(t, Config{})
	n.run("kept := 42")
	for _, c := range []struct {
		cell    string
		kind    Kind
		pattern string
	}{
		{"defer fmt.Print(`deferred`)\nos.Exit(3)", Exit, `:2:4: os.Exit\(3\) was called`},
		{"func() { defer func() { recover() }(); log.Fatalf(`x`) }()\nfmt.Print(`after`)", Exit, "log.Fatal"},
		{"log.New(io.Discard, ``, 0).Fatal()", Exit, "log.Fatal"},
		{"exit := syscall.Exit; go exit(1); select {}", Exit, "os.Exit"},
		{"go func() { panic(`lost`) }()\nselect {}", Panic, `:1:13: panic: lost`},
		{"var f func(); go f(); select {}", Panic, "nil pointer"},
		{"time.AfterFunc(0, func() { panic(`timer`) }); select {}", Panic, "timer"},
		{"var wg sync.WaitGroup; wg.Go(func() { panic(`group`) }); wg.Wait(); fmt.Print(`after`)", Panic, "group"},
		{"import `gonum.org/v1/gonum/optimize`\noptimize.Minimize(optimize.Problem{Func: func(x []float64) float64 { return x[5] }}, []float64{1}, nil, nil)", Panic, ":2:78: .*index out of range"},
		{"func f(n int) int { return f(n+1) + 1 }\nf(0)", Failed, `:1:28: stack overflow`},
		{"type S int\nfunc (s S) String() string { return fmt.Sprint(s) }\nS(1)", Failed, "stack overflow"},
		{"m := map[int]any{}; m[0] = m; fmt.Println(m)", Panic, "contains itself"},
		{"make([]float64, 1<<44)", Panic, "out of memory: this needs"},
		{"k := -1; make([]float64, k)", Panic, "len out of range"},
		{"make(chan [100]int, 1<<36)", Panic, "out of memory"},
		{"slices.Grow([]int{}, 1<<44)", Panic, "out of memory"},
		{"strings.Repeat(`ab`, 1<<46)", Panic, "out of memory"},
		{"var a [1 << 44]byte", Unsupported, "out of memory"},
		{"var mu sync.Mutex; mu.Unlock()", Panic, "unlock of unlocked mutex"},
		{"var rw sync.RWMutex; rw.RUnlock()", Panic, "unlock of unlocked mutex"},
		{"var rw sync.RWMutex; rw.Lock(); rw.RUnlock()", Panic, "unlock of unlocked mutex"},
		{"var l sync.Locker = new(sync.Mutex); l.Unlock()", Panic, "unlock of unlocked mutex"},
		{"flag.NewFlagSet(``, flag.ExitOnError).Parse([]string{`-x`})", Panic, "not defined"},
	} {
		n.fails(c.cell, c.kind, c.pattern)
		if printed := n.stdout.take(); printed != "" {
			t.Errorf("%s\nprinted %q", c.cell, printed)
		}
	}
	n.want("defer fmt.Print(`deferred`); runtime.Goexit()", "")
	n.want(`m := map[int]int{}; var all sync.WaitGroup
		for range 4 { all.Go(func() { for i := range 2000 { m[i] = i; for range m { break } } }) }
		all.Wait(); len(m) + kept`, "2042")
	n.want("func depth(n int) int { if n == 0 { return 0 }; return depth(n-1) + 1 }\ndepth(20000)", "20000")
}

func TestDeadlockEndsAnUnattendedCell(t *testing.T) {
	n := open(t, Config{Deadlock: 50 * time.Millisecond})
	n.want("<-time.After(150 * time.Millisecond); c := make(chan int); go func() { time.Sleep(150 * time.Millisecond); c <- 1 }(); <-c", "1")
	n.fails("var wg sync.WaitGroup\nwg.Go(func() { c <- 1 })\nwg.Wait()", Failed, "deadlock")
	n.want("time.AfterFunc(150*time.Millisecond, func() { c <- 2 }); <-c", "2")
}

func TestLateGoroutinePanicIsANotice(t *testing.T) {
	n := open(t, Config{})
	n.run("start, ended := make(chan bool), make(chan bool)\ngo func() { defer close(ended); <-start; panic(`late`) }()")
	n.want("close(start); <-ended; 1", "1")
	var notice string
	for deadline := time.Now().Add(20 * time.Second); notice == "" && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		notice = n.stderr.take()
	}
	if !strings.HasPrefix(notice, "a goroutine has ended: c1:2:42: panic: late") {
		t.Errorf("the notice is %q", notice)
	}
}

func TestCloseStopsGoroutines(t *testing.T) {
	n := open(t, Config{})
	result, err := n.try("started, ended := make(chan bool), make(chan bool)\ngo func(c chan bool) { defer close(c); close(started); for {} }(ended)\n<-started\nended")
	if err != nil {
		t.Fatal(err)
	}
	n.Close()
	<-result.Values[0].(chan bool)
}
