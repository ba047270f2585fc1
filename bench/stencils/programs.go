package main

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
	"time"
)

//go:embed scripts/*.tmpl
var scripts embed.FS

//go:embed devito_driver.py
var driver string

// figures is what a program printed, as lines of a name and a number. It also has "peak", the most bytes held.
type figures map[string]float64

// script runs the named parts, after the one that makes the grid, as one cell.
func (b *bench) script(cache string, p problem, parts ...string) (figures, error) {
	templates, err := template.ParseFS(scripts, "scripts/*.tmpl")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "const repeats = %d\n", b.repeats)
	for _, part := range append([]string{"grid"}, parts...) {
		if err := templates.ExecuteTemplate(&text, part+".tmpl", p); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(b.dir, "case.rpl")
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(b.ripple, "run", "--backend", "openmp", "--ranks", "1", "--threads", strconv.Itoa(b.threads), path)
	got, err := measure(cmd, "RIPPLE_CACHE="+cache)
	if err != nil {
		return nil, fmt.Errorf("%s failed on %v: %w", b.ripple, p, err)
	}
	return got, nil
}

// peer has Devito do a problem. If there is no Devito, there are no figures.
func (b *bench) peer(cache, task string, p problem) (figures, error) {
	if !b.hasDevito {
		return figures{}, nil
	}
	got, err := b.devito(cache, task, p.Kind, p.Sides("x"), strconv.Itoa(p.Order), strconv.Itoa(p.Steps),
		strconv.Itoa(p.Bits), strconv.Itoa(b.repeats))
	if err != nil {
		return nil, fmt.Errorf("the peer Devito failed on %v: %w", p, err)
	}
	return got, nil
}

// devito runs the driver. Devito keeps its compiled code among the temporary files.
func (b *bench) devito(cache string, args ...string) (figures, error) {
	cmd := exec.Command(b.python, append([]string{"-c", driver}, args...)...)
	return measure(cmd, "TMPDIR="+cache, "DEVITO_LANGUAGE=openmp", "DEVITO_LOGGING=ERROR", fmt.Sprint("OMP_NUM_THREADS=", b.threads))
}

func measure(cmd *exec.Cmd, variables ...string) (figures, error) {
	var stdout, stderr strings.Builder
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), variables...), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	got := figures{}
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-ticks:
			got["peak"] = max(got["peak"], peakBytes(strconv.Itoa(cmd.Process.Pid)))
		case err := <-done:
			if err != nil {
				lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
				return nil, fmt.Errorf("%w: %s", err, lines[len(lines)-1])
			}
			for line := range strings.Lines(stdout.String()) {
				name, value := "", 0.0
				if _, err := fmt.Sscan(line, &name, &value); err == nil {
					got[name] = value
				}
			}
			return got, nil
		}
	}
}

// peakBytes adds the high-water marks of a process and its living descendants. One that has just ended counts as 0.
func peakBytes(pid string) (total float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
		kilobytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		total = 1024 * kilobytes
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += peakBytes(child)
		}
	}
	return total
}
