// Command pictures measures how long a large field takes to display, beside Matplotlib, and to load and save,
// beside NumPy. Ripple and its peer take turns, so both meet the same machine.
package main

import (
	"bufio"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz"
	"github.com/ripple-hpc/ripple/viz/display"
)

//go:embed peer.py
var peerScript string

const turns = 5 // after one to warm up

func main() {
	ripple := flag.String("ripple", "bin/ripple", "the program whose worker holds the fields")
	python := flag.String("python", "python3", "a Python with NumPy and Matplotlib")
	ranks := flag.Int("ranks", 1, "the number of ranks")
	flag.Parse()
	if err := run(dsl.Config{Worker: []string{*ripple, "worker"}, Ranks: *ranks}, *python); err != nil {
		fmt.Fprintln(os.Stderr, "pictures:", err)
		os.Exit(1)
	}
}

// A notebook is a screen that wants what Jupyter does, and drops it.
type notebook struct{}

func (notebook) Show(display.Data)      {}
func (notebook) Update(display.Data)    {}
func (notebook) Wants(mime string) bool { return mime == display.MIMETypePNG }

// A race is one row of the table.
type race struct {
	name, job, peer, target string
	// keep leaves the file of one turn for the next to replace.
	keep bool
	ours func(output string)
}

type bench struct {
	python, dir string
	missing     map[string]bool
	table       *tabwriter.Writer
}

func run(config dsl.Config, python string) error {
	dir, err := os.MkdirTemp("", "ripple-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	rt, err := dsl.NewRuntime(config)
	if err != nil {
		return err
	}
	defer rt.Close()
	b := bench{python, dir, map[string]bool{}, tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	for peer, module := range map[string]string{"NumPy": "numpy", "Matplotlib": "matplotlib"} {
		if b.missing[peer] = exec.Command(python, "-c", "import "+module).Run() != nil; b.missing[peer] {
			fmt.Printf("The peer %s was not found by %s.\n", peer, python)
		}
	}
	fmt.Fprintln(b.table, "Float32 fields, median ms\tRipple\tpeer\t\tratio\ttarget")
	studio, input := viz.NewStudio(notebook{}), filepath.Join(dir, "input.npy")
	var failure error
	measure := func(shape []int, races func(u *dsl.Field) []race) {
		g := rt.NewGrid(dsl.Shape(shape...), dsl.Float32)
		u := g.Field("u").Set(dsl.Sin(dsl.Mul(200, dsl.Mul(g.X(), g.Y()))))
		u.Save(input)
		for _, r := range races(u) {
			failure = errors.Join(failure, b.measure(r, input))
		}
	}
	err = dsl.Try(func() {
		const quick, near = "under 100 ms, at most 0.5", "at most 2"
		measure([]int{4096, 4096}, func(u *dsl.Field) []race {
			return []race{{"display 4096²", "draw", "Matplotlib", quick, false, func(string) { studio.Plot(u) }}}
		})
		measure([]int{512, 512, 512}, func(u *dsl.Field) []race {
			return []race{
				{"display a slice of 512³", "draw", "Matplotlib", quick, false, func(string) { studio.Plot(u, viz.Slice(2, 256)) }},
				{"load 512³ from .npy", "load", "NumPy", near, false, func(string) { u.Load(input) }},
				{"save 512³ to a new .npy", "save", "NumPy", near, false, u.Save},
				{"save 512³ over an old .npy", "save", "NumPy", near, true, u.Save},
			}
		})
	})
	return errors.Join(err, failure, b.table.Flush())
}

func (b *bench) measure(r race, input string) error {
	peer := func(string) (float64, error) { return 0, nil }
	if !b.missing[r.peer] {
		var stop func()
		var err error
		if peer, stop, err = b.startPeer(r.job, input); err != nil {
			return err
		}
		defer stop()
	}
	var ours, theirs []float64
	outputs := []string{filepath.Join(b.dir, "ours.npy"), filepath.Join(b.dir, "theirs.npy")}
	for range 1 + turns {
		start := time.Now()
		r.ours(outputs[0])
		ours = append(ours, time.Since(start).Seconds())
		seconds, err := peer(outputs[1])
		if theirs = append(theirs, seconds); err != nil {
			return fmt.Errorf("%s failed: %w", r.peer, err)
		}
		for _, path := range outputs {
			if !r.keep {
				_ = os.Remove(path) // Most races leave none.
			}
		}
	}
	median := func(times []float64) float64 { return 1000 * slices.Sorted(slices.Values(times[1:]))[turns/2] }
	if b.missing[r.peer] {
		fmt.Fprintf(b.table, "%s\t%.0f\tno %s\t\t\t%s\n", r.name, median(ours), r.peer, r.target)
	} else {
		fmt.Fprintf(b.table, "%s\t%.0f\t%s\t%.0f\t%.2f\t%s\n",
			r.name, median(ours), r.peer, median(theirs), median(ours)/median(theirs), r.target)
	}
	return nil
}

// startPeer returns a function that has the peer do its job once, and gives the seconds.
func (b *bench) startPeer(job, input string) (turn func(output string) (float64, error), stop func(), err error) {
	cmd := exec.Command(b.python, "-c", peerScript, job, input)
	cmd.Stderr = os.Stderr
	orders, inErr := cmd.StdinPipe()
	pipe, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, nil, err
	}
	answers := bufio.NewReader(pipe)
	_, _ = answers.ReadString('\n') // If it is not ready, its first turn fails.
	turn = func(output string) (seconds float64, err error) {
		fmt.Fprintln(orders, output)
		_, err = fmt.Fscanln(answers, &seconds)
		return seconds, err
	}
	return turn, func() { _, _ = orders.Close(), cmd.Wait() }, nil
}
