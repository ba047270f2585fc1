package jit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

const (
	answerSource = "#ifndef N\n#define N 42\n#endif\nlong answer(void) { return N; }\n"
	// childRoot makes the test binary load answerSource from the cache in that folder.
	childRoot = "RIPPLE_TEST_JIT_ROOT"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRoot makes a folder with a compiler that notes each of its runs.
func newRoot(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	script := "#!/bin/sh\necho run >>\"$0.log\"\nexec '" + testtool.Need(t, "gcc") + "' \"$@\"\n"
	must(t, os.WriteFile(filepath.Join(root, "cc"), []byte(script), 0o700))
	return root
}

func compiles(root string) int {
	log, _ := os.ReadFile(filepath.Join(root, "cc.log"))
	return strings.Count(string(log), "\n")
}

func toolchainIn(t *testing.T, root string, flags ...string) *Toolchain {
	t.Helper()
	toolchain, err := FindToolchain([]string{filepath.Join(root, "cc")}, flags)
	must(t, err)
	return toolchain
}

// answer loads some source through a new Cache, as a new session would, and calls it.
func answer(t *testing.T, root, cpu, source string, flags ...string) int {
	t.Helper()
	library, err := NewCache(root, cpu).Load(t.Context(), toolchainIn(t, root, flags...), "the test", source)
	must(t, err)
	function, err := library.Function("answer")
	must(t, err)
	result, _, _ := purego.SyscallN(function)
	return int(result)
}

func TestPreparedCodeIsCompiledOnce(t *testing.T) {
	root := newRoot(t)
	cache, toolchain := NewCache(root, "cpu"), toolchainIn(t, root)
	cache.Prepare(toolchain, "the test", "not C")
	cache.Prepare(toolchain, "the test", answerSource)
	for compiles(root) < 2 {
		time.Sleep(time.Millisecond)
	}
	if got := answer(t, root, "cpu", answerSource); got != 42 || compiles(root) != 2 {
		t.Errorf("it answers %d after %d compiles; want 42 after 2", got, compiles(root))
	}
	if _, err := cache.Load(t.Context(), toolchain, "the test", "not C"); err == nil {
		t.Error("a failure in the background was lost")
	}
	// Close must end a compiler that never would.
	must(t, os.WriteFile(filepath.Join(root, "cc"), []byte("#!/bin/sh\necho run >>\"$0.log\"\nexec sleep 3600\n"), 0o700))
	before := compiles(root)
	for cache.Prepare(toolchain, "the test", "int endless;"); compiles(root) == before; {
		time.Sleep(time.Millisecond)
	}
	cache.Close()
}

func TestWhatAnEntryIsKeyedOn(t *testing.T) {
	root := newRoot(t)
	for i, c := range []struct {
		cpu, source, flags string
		want, compiles     int
	}{
		{"a", answerSource, "", 42, 1},
		{"a", answerSource, "", 42, 1},
		{"b", answerSource, "", 42, 2},
		{"a", "#define N 1\n" + answerSource, "", 1, 3},
		{"a", answerSource, "-UN -DN=7", 7, 4},
		{"a", answerSource, "-DN=7 -UN", 42, 5},
		{"a", answerSource, "-DN=7 -UN -DN=7", 7, 6},
	} {
		if got := answer(t, root, c.cpu, c.source, strings.Fields(c.flags)...); got != c.want || compiles(root) != c.compiles {
			t.Errorf("case %d gives %d after %d compiles, want %+v", i, got, compiles(root), c)
		}
	}
	script, err := os.ReadFile(filepath.Join(root, "cc"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, "cc"), append(script, "# a new version\n"...), 0o700))
	if answer(t, root, "a", answerSource); compiles(root) != 7 {
		t.Error("a changed compiler finds the old one's code")
	}
}

func TestChildLoads(t *testing.T) {
	root := os.Getenv(childRoot)
	if root == "" {
		root = newRoot(t)
	}
	if got := answer(t, root, "cpu", answerSource); got != 42 {
		t.Errorf("the answer is %d", got)
	}
}

func loadInProcesses(t *testing.T, root string, count int) {
	t.Helper()
	results := make(chan error)
	for range count {
		go func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildLoads$")
			cmd.Env = append(os.Environ(), childRoot+"="+root)
			output, err := cmd.CombinedOutput()
			if err != nil {
				err = errors.Join(err, errors.New(string(output)))
			}
			results <- err
		}()
	}
	for range count {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
}

func TestManyProcessesCompileOnce(t *testing.T) {
	root := newRoot(t)
	if loadInProcesses(t, root, 12); compiles(root) != 1 {
		t.Errorf("there were %d compiles", compiles(root))
	}
}

func TestDamagedEntryIsRebuilt(t *testing.T) {
	root := newRoot(t)
	loadInProcesses(t, root, 1)
	objects, _ := filepath.Glob(filepath.Join(root, "*", "*.so"))
	for i, damage := range []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(b []byte) []byte { return b[:len(b)/2] },
		func(b []byte) []byte { b[len(b)/3]++; return b },
	} {
		object, err := os.ReadFile(objects[0])
		must(t, err)
		must(t, os.WriteFile(objects[0], damage(object), 0o600))
		must(t, os.WriteFile(strings.TrimSuffix(objects[0], ".so")+".c", []byte(strings.Repeat("junk ", 99)), 0o600))
		if loadInProcesses(t, root, 3); compiles(root) != i+2 {
			t.Errorf("after damage %d there were %d compiles", i, compiles(root))
		}
	}
}

func TestFolderIsPrivate(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	cache := NewCache(t.TempDir(), "cpu")
	dir, err := cache.Dir()
	must(t, err)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	must(t, os.Chmod(dir, 0o777))
	spare, err := cache.Dir()
	if must(t, err); spare == dir {
		t.Error("a folder that others can write to is used")
	}
	must(t, errors.Join(os.Remove(spare), os.Symlink(t.TempDir(), spare)))
	if _, err := cache.Dir(); err == nil || !strings.Contains(err.Error(), "set RIPPLE_CACHE") {
		t.Errorf("with only an open folder and a link, the error is %v", err)
	}
}

func TestFailureShowsTheCommand(t *testing.T) {
	root := newRoot(t)
	cache := NewCache(root, "cpu")
	for range 2 {
		_, err := cache.Load(t.Context(), toolchainIn(t, root, "-DA=1 2"), "the operator for u", "#error no good\n")
		want := regexp.MustCompile(`(?s)failed on the operator for u .*RIPPLE_CFLAGS.*\n\$ \S*/cc -O2 .*"-DA=1 2".*no good`)
		if err == nil || !want.MatchString(err.Error()) {
			t.Errorf("the error is %v", err)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(root, "*", "*")); len(left) != 1 || filepath.Ext(left[0]) != ".c" {
		t.Errorf("it left %v, want the source alone", left)
	}
	if _, err := FindToolchain([]string{filepath.Join(root, "absent")}, nil); err == nil || !strings.Contains(err.Error(), "unset CC") {
		t.Errorf("a missing compiler gives %v", err)
	}
}

func TestNotes(t *testing.T) {
	root := t.TempDir()
	NewCache(root, "cpu").Remember("key", []byte("note"))
	if cache := NewCache(root, "cpu"); string(cache.Recall("key")) != "note" || cache.Recall("other") != nil {
		t.Errorf("it recalls %q and %q", cache.Recall("key"), cache.Recall("other"))
	}
}
