// Command kernels measures how soon Ripple's kernel answers, beside ipykernel in the same run.
package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"text/tabwriter"
)

//go:embed latency.py
var driver string

const (
	starts = 15
	cells  = 1025
	window = 50 // cells in each median
)

// timings holds one kernel's times, in seconds.
type timings struct{ Starts, Cells []float64 }

func main() {
	ripple := flag.String("ripple", "bin/ripple", "the program to measure")
	python := flag.String("python", "python3", "a Python with jupyter_client and ipykernel")
	flag.Parse()
	if err := run(*ripple, *python); err != nil {
		fmt.Fprintln(os.Stderr, "kernels:", err)
		os.Exit(1)
	}
}

func run(ripple, python string) error {
	has := func(module string) bool { return exec.Command(python, "-c", "import "+module).Run() == nil }
	if !has("jupyter_client") {
		fmt.Println("Kernel latency is not measured: jupyter_client and ipykernel were not found.")
		return nil
	}
	kernels := []string{"ripple", "python3"}
	if !has("ipykernel") {
		fmt.Println("The peer ipykernel was not found.")
		kernels = kernels[:1]
	}
	times, err := measure(ripple, python, kernels)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "Kernel latency, median ms\tRipple\tipykernel\tratio\ttarget")
	row := func(name, target string, pick func(timings) []float64) {
		ours := median(pick(times["ripple"]))
		fmt.Fprintf(table, "%s\t%.2f", name, 1000*ours)
		if peer, ok := times["python3"]; ok {
			theirs := median(pick(peer))
			fmt.Fprintf(table, "\t%.2f\t%.2f\t%s", 1000*theirs, ours/theirs, target)
		}
		fmt.Fprintln(table)
	}
	row("first reply", "at most 0.5", func(t timings) []float64 { return t.Starts })
	row("the slowest start", "", func(t timings) []float64 { return []float64{slices.Max(t.Starts)} })
	row("trivial cell", "at most 1", func(t timings) []float64 { return t.Cells[:window] })
	row("the 1,000th cell", "at most 1", func(t timings) []float64 { return t.Cells[cells-window:] })
	return table.Flush()
}

func measure(ripple, python string, kernels []string) (times map[string]timings, err error) {
	home, err := os.MkdirTemp("", "ripple-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	if out, err := exec.Command(ripple, "install", "--prefix", home).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s install: %w %s", ripple, err, out)
	}
	cmd := exec.Command(python, append([]string{"-c", driver, strconv.Itoa(starts), strconv.Itoa(cells)}, kernels...)...)
	cmd.Env = append(os.Environ(), "JUPYTER_PATH="+home+"/share/jupyter", "IPYTHONDIR="+home)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("the driver failed: %w", err)
	}
	err = json.Unmarshal(out, &times)
	return times, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
