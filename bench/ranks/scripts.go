package main

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed scripts/*.rpl
var scripts embed.FS

// script returns the figures that a script prints, as lines of a name and a number. Some cells fail on purpose,
// so what counts is that the last figure is there.
func (b *bench) script(name, last string, ranks, threads int) (map[string]float64, error) {
	text, err := scripts.ReadFile("scripts/" + name)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(b.dir, name)
	if err := os.WriteFile(path, fmt.Appendf(nil, "const side, repeats = %d, %d\n// %%%%\n%s", b.side, b.repeats, text), 0o600); err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.Command(b.ripple, "run", "--keep-going", "--backend", "openmp", "--mpi", b.mpi,
		"--ranks", strconv.Itoa(ranks), "--threads", strconv.Itoa(threads), path)
	cmd.Env, cmd.Stderr = append(os.Environ(), "RIPPLE_CACHE="+b.dir), &stderr
	out, err := cmd.Output()
	figures := map[string]float64{}
	for words := range slices.Chunk(strings.Fields(string(out)), 2) {
		figures[words[0]], _ = strconv.ParseFloat(words[len(words)-1], 64)
	}
	if _, printed := figures[last]; !printed {
		return nil, fmt.Errorf("%s gave no figures (%w): %s", name, err, &stderr)
	}
	return figures, nil
}

func (b *bench) start() error {
	var seconds []float64
	for range 1 + b.repeats {
		got, err := b.script("start.rpl", "start", 1, 1)
		if err != nil {
			return err
		}
		seconds = append(seconds, got["start"])
	}
	slices.Sort(seconds[1:])
	row("2 ranks ready (target 0.5 s)", "%.3f s, the median; %.3f s the first time, with the shim's build",
		seconds[1+b.repeats/2], seconds[0])
	return nil
}

func (b *bench) cells() error {
	got, err := b.script("cells.rpl", "killed", 2, 1)
	if err != nil {
		return err
	}
	row("mpi.SendRecv in a cell", "%.1f µs for 8 bytes, %.1f GB/s each way for 16 MiB", 1e6*got["short"], (1<<24)/got["long"]/1e9)
	row("a cell in which one rank fails", "%.0f ms", 1e3*got["error"])
	row("a cell in which one is killed (target 3 s)", "%.0f ms", 1e3*got["killed"])
	return nil
}

func (b *bench) scaling() error {
	fmt.Printf("  The damped acoustic wave, %d³, order 8, float32, best of %d runs of 24 steps:\n", b.side, b.repeats)
	var threaded float64
	for _, c := range []struct {
		name           string
		ranks, threads int
	}{{"1 rank of 2 threads", 1, 2}, {"2 ranks of 1 thread (target 85%)", 2, 1}, {"4 ranks of 1 thread (60% on 2 cores)", 4, 1}} {
		got, err := b.script("acoustic.rpl", "waited", c.ranks, c.threads)
		if err != nil {
			return err
		}
		if c.ranks == 1 {
			threaded, b.rate = got["rate"], 1e9*got["rate"]/2
		}
		row(c.name, "%.2f GPts/s, %3.0f%%; %.0f%% of the time on halos", got["rate"], 100*got["rate"]/threaded, 100*got["waited"])
	}
	return nil
}
