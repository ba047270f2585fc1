package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
)

// pick returns those of a set's problems that were asked for, at the size asked for.
func (b *bench) pick(set string, problems ...problem) (picked []problem) {
	for _, p := range problems {
		if b.picked.MatchString(set + " " + p.String()) {
			picked = append(picked, p.shrunk(b.shrink))
		}
	}
	return picked
}

// row prints a line of a table at once, since the next may take a minute.
func (b *bench) row(name string, cells ...string) {
	fmt.Fprintf(b.out, "%-54s", name)
	for _, cell := range cells {
		fmt.Fprintf(b.out, "%12s", cell)
	}
	fmt.Fprintln(b.out)
}

func (b *bench) heading(name string, cells ...string) {
	fmt.Fprintln(b.out)
	b.row(name, cells...)
}

// figure writes a number, or a dash for one that was not measured.
func figure(x float64) string {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return "-"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(x))))), 64)
}

func (b *bench) rates(set rateSet) error {
	problems := b.pick(set.name, set.problems...)
	if problems == nil {
		return nil
	}
	b.heading(fmt.Sprintf("%s: GPts/s on %d threads", set.name, b.threads), "Ripple", "Devito", "ratio", "peak/fields")
	logs := 0.0
	for _, p := range problems {
		ours, err := b.script(b.dir, p, p.Kind, "rate")
		if err != nil {
			return err
		}
		theirs, err := b.peer(b.dir, "rate", p)
		if err != nil {
			return err
		}
		ratio := ours["rate"] / theirs["rate"]
		logs += math.Log(ratio)
		b.row(p.String(), figure(ours["rate"]), figure(theirs["rate"]), figure(ratio), figure(ours["peak"]/p.fieldBytes()))
	}
	if len(problems) > 1 {
		b.row("geometric mean", "", "", figure(math.Exp(logs/float64(len(problems)))))
	}
	fmt.Fprintln(b.out, set.title+".")
	return nil
}

func (b *bench) surveys() error {
	for i, p := range b.pick("survey", problem{"acoustic", cube(384), 8, 24, 32}, problem{"acoustic", []int{4096, 4096}, 8, 60, 32}) {
		if i == 0 {
			b.heading("survey: a source, 1,000 receivers and a sponge, GPts/s", "without", "with", "cost, %")
		}
		got, err := b.script(b.dir, p, "survey")
		if err != nil {
			return err
		}
		b.row(p.String(), figure(got["without"]), figure(got["with"]), fmt.Sprintf("%.1f", 100*(got["without"]/got["with"]-1)))
	}
	return nil
}

// latency times new processes: first with an empty cache, and then with what that one left.
func (b *bench) latency() error {
	for _, p := range b.pick("latency", problem{"acoustic", cube(101), 8, 1, 32}) {
		var ours, theirs [2][]float64
		for range b.repeats {
			cache, err := os.MkdirTemp(b.dir, "cache")
			if err != nil {
				return err
			}
			for warm := range 2 {
				got, err := b.script(cache, p, p.Kind, "latency")
				if err != nil {
					return err
				}
				peer, err := b.peer(cache, "latency", p)
				if err != nil {
					return err
				}
				ours[warm], theirs[warm] = append(ours[warm], got["seconds"]), append(theirs[warm], peer["seconds"])
			}
		}
		b.heading("latency: a new operator's first step, median ms", "Ripple", "Devito", "ratio")
		for warm, name := range []string{"cold", "warm"} {
			a, d := median(ours[warm]), median(theirs[warm])
			b.row(fmt.Sprintf("%v, %s", p, name), figure(1e3*a), figure(1e3*d), figure(a/d))
		}
	}
	return nil
}

func (b *bench) machine() error {
	for _, p := range b.pick("machine", problem{"acoustic", []int{32, 32}, 8, 1, 32}) {
		got, err := b.script(b.dir, p, p.Kind, "machine")
		if err != nil {
			return err
		}
		b.heading("machine")
		b.row("a Run of one step on "+p.Sides("x")+", median µs", figure(1e6*got["step"]))
		b.row("streaming bandwidth, GB/s", figure(got["bandwidth"]))
		b.row("float32 arithmetic in cache, GFLOP/s", figure(got["flops"]))
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
