package dsl_test

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"testing"

	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

// workerFlag makes the test binary a worker.
const workerFlag = "-serve-as-worker"

func TestMain(m *testing.M) {
	if len(os.Args) >= 2 && os.Args[1] == workerFlag {
		if err := ServeWorker(os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	// The default cache is under this, so tests share compiled code and leave the user's cache alone.
	cache, err := os.MkdirTemp("", "ripple-test")
	if err == nil {
		err = os.Setenv("XDG_CACHE_HOME", cache)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

func newRuntime(t *testing.T, config Config) *Runtime {
	t.Helper()
	rt, err := NewRuntime(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func onGo(t *testing.T) *Runtime {
	t.Helper()
	return newRuntime(t, Config{Backend: "go"})
}

func onEachBackend(t *testing.T, test func(t *testing.T, rt *Runtime)) {
	t.Helper()
	t.Run("go", func(t *testing.T) { test(t, onGo(t)) })
	t.Run("openmp", func(t *testing.T) {
		test(t, newRuntime(t, Config{Backend: "openmp", CC: []string{testtool.Need(t, "gcc")}}))
	})
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if ok := math.Abs(got-want) <= tolerance; !ok {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func fails(t *testing.T, pattern string, f func()) {
	t.Helper()
	if err := Try(f); err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got the error %v, want one that matches %q", err, pattern)
	}
}
