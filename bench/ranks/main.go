// Command ranks measures what ranks cost: their start, their faults, a stencil on them, their exchanges, and the
// session's own work for each. From the last two it works out a model of 1,000 ranks.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/cluster"
)

// bench is one run of the benchmarks.
type bench struct {
	ripple        string
	side, repeats int
	network       cost // assumed, between nodes

	dir  string // for scripts and the cache
	mpi  string
	rate float64 // nodes a second on one thread, once measured
}

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == workerCommand {
		err = cluster.Serve(os.Args[2:], timeExchange)
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ranks:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{}
	flag.StringVar(&b.ripple, "ripple", "bin/ripple", "the program to measure")
	flag.IntVar(&b.side, "side", 512, "nodes along each axis of the acoustic case")
	flag.IntVar(&b.repeats, "repeats", 5, "timed runs of each case")
	flag.Float64Var(&b.rate, "rate", 1.3e9, "nodes a second for each rank in the model, unless the part scaling measures it")
	flag.Float64Var(&b.network.fixed, "latency", 5e-6, "seconds that the model's network adds to a message")
	bandwidth := flag.Float64("bandwidth", 1.6e9, "bytes of its halos that the model's network carries for each rank in a second")
	mpis := flag.String("mpi", "openmpi,mpich", "the MPIs to measure")
	parts := flag.String("parts", "start,cells,scaling,model", "what to measure")
	flag.Parse()
	if b.network.each = 1 / *bandwidth; b.side < 1 || b.repeats < 1 {
		return errors.New("-side and -repeats must be at least 1")
	}
	if b.dir, err = os.MkdirTemp("", "ripple-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	for b.mpi = range strings.SplitSeq(*mpis, ",") {
		fmt.Printf("\nRanks under %s\n", b.mpi)
		if _, err := b.job(2).Plan(context.Background()); err != nil {
			fmt.Println("  not measured:", err)
			continue
		}
		for _, part := range []struct {
			name    string
			measure func() error
		}{{"start", b.start}, {"cells", b.cells}, {"scaling", b.scaling}, {"model", b.model}} {
			if slices.Contains(strings.Split(*parts, ","), part.name) {
				if err := part.measure(); err != nil {
					return fmt.Errorf("%s: %w", part.name, err)
				}
			}
		}
	}
	return nil
}

func row(what, format string, args ...any) {
	fmt.Printf("  %-44s %s\n", what, fmt.Sprintf(format, args...))
}
