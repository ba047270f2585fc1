package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// asRipple makes the test binary act as the command, so that these tests need no build of their own.
const asRipple = "RIPPLE_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asRipple) != "" {
		main()
		return
	}
	m.Run()
}

// A home is a user's folder, in which commands run with none of the real user's settings.
type home struct {
	*testing.T
	dir string
	env []string
}

func newHome(t *testing.T) *home {
	t.Helper()
	dir := t.TempDir()
	env := []string{asRipple + "=1", "HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color"}
	return &home{t, dir, env}
}

func (h *home) with(variables ...string) *home {
	return &home{h.T, h.dir, slices.Concat(h.env, variables)}
}

func (h *home) write(name, content string) {
	h.Helper()
	path := filepath.Join(h.dir, name)
	h.check(os.MkdirAll(filepath.Dir(path), 0o700))
	h.check(os.WriteFile(path, []byte(content), 0o700))
}

func (h *home) read(name string) string {
	h.Helper()
	content, err := os.ReadFile(filepath.Join(h.dir, name))
	h.check(err)
	return string(content)
}

func (h *home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.Context(), program, args...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}

func (h *home) rippleCommand(args ...string) *exec.Cmd {
	self, err := os.Executable()
	h.check(err)
	return h.command(self, args...)
}

type result struct {
	*testing.T
	status         int
	stdout, stderr string
}

func (h *home) run(cmd *exec.Cmd) result {
	h.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		h.Fatal(err)
	}
	return result{h.T, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (h *home) ripple(args ...string) result { return h.run(h.rippleCommand(args...)) }

func (h *home) pipe(input string, args ...string) result {
	cmd := h.rippleCommand(args...)
	cmd.Stdin = strings.NewReader(input)
	return h.run(cmd)
}

// want checks the status, and matches the two streams against patterns.
func (r result) want(status int, stdout, stderr string) {
	r.Helper()
	matches := func(pattern, text string) bool { return regexp.MustCompile("(?s)" + pattern).MatchString(text) }
	if r.status != status || !matches(stdout, r.stdout) || !matches(stderr, r.stderr) {
		r.Errorf("got status %d, want %d\nstdout, want %q:\n%.3000s\nstderr, want %q:\n%.3000s",
			r.status, status, stdout, r.stdout, stderr, r.stderr)
	}
}

// eventually waits for a condition. Its limit only keeps a broken test from hanging.
func eventually(condition func() bool) bool {
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	h := newHome(t)
	h.ripple("--version").want(0, `^ripple version \S+\n$`, `^$`)
	h.ripple("instal").want(2, `^$`, `did you mean "install"`)
	h.ripple("wave.rpl").want(2, `^$`, `ripple run wave.rpl`)
	h.ripple("run").want(2, `^$`, `takes one file`)
	h.ripple("run", "missing.rpl").want(1, `^$`, `missing.rpl: no such file`)
	h.ripple("--threads", "0").want(2, `^$`, `--threads must be a whole number`)
	h.ripple("--backend", "abacus").want(2, `^$`, `--backend must be one of auto, go, `)
	h.with("RIPPLE_RANKS=two").ripple().want(2, `^$`, `RIPPLE_RANKS must be a whole number`)
	h.with("RIPPLE_CFLAGS=-D'A").ripple().want(2, `^$`, `RIPPLE_CFLAGS`)
	h.ripple("kernel").want(2, `^$`, `-f FILE`)
	h.write("keyless.json", `{"ip": "127.0.0.1"}`)
	h.ripple("kernel", "-f", "keyless.json").want(1, `^$`, `must give ip, key`)
}

func TestInstall(t *testing.T) {
	h := newHome(t)
	h.with("JUPYTER_DATA_DIR=data").ripple("install").want(0, `Installed`, `^$`)
	h.ripple("install", "--prefix", "env").want(0, `Installed`, `^$`)
	for _, dir := range []string{"data", "env/share/jupyter"} {
		if spec := h.read(dir + "/kernels/ripple/kernel.json"); !strings.Contains(spec, h.rippleCommand().Path) {
			t.Errorf("the kernelspec is %s", spec)
		}
	}
}

func TestPipedInput(t *testing.T) {
	h := newHome(t)
	h.pipe("\uFEFFx := 6\r\n\r\nif x > 1 {\r\n\tx *= 7\r\n}\r\nx\r\nfmt.Scan(&x);\n5\nx + 1").want(0, `^42\n.*6\n$`, `^$`)
	h.pipe("1\n\nmissing\n2\nf(").want(1, `^1\n2\n$`, `^stdin:3:1: [^\x1b]*stdin:5:`)
	h.pipe("func f(s string) display.Data { return display.Text(s).WithID(`a`) }\n"+
		"display.Show(f(`1`)); display.Update(f(`2`)); fmt.Println(3); display.Update(f(`4`)); display.Update(f(`5`))").
		want(0, `^2\n3\n5\n$`, `^$`)
	h.pipe("%%time\n1\n\n2\nexit()\n3").want(0, `^1\nWall time: [^\n]*\n2\n$`, `^$`)
}

func TestTheDeviceOutlastsAReset(t *testing.T) {
	newHome(t).pipe("%device\n%device CPU\n%device tpu\n%reset\n%device").want(1, `^gpu\ncpu\n$`, `no kind of device "tpu"`)
}

func TestAValueBeforeAMagicIsNotFormatted(t *testing.T) {
	h := newHome(t)
	h.write("v.rpl", "type T int\nfunc (v T) String() string { fmt.Print(int(v)); return `` }\nT(1)\n!true\nT(2)")
	h.ripple("run", "v.rpl").want(0, `^2$`, ``)
}
