package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/backends/engine"
	"github.com/ripple-hpc/ripple/backends/hardware"
	"github.com/ripple-hpc/ripple/backends/schedule"
	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/dsl/verify"
	"github.com/ripple-hpc/ripple/kernel/notebook"
)

func newDoctor() *cobra.Command {
	d := &doctor{}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what works on this machine, and how to mend what does not",
		Long: "Try the CPU, GPUs, compilers, MPI and Jupyter. The status is 0 whatever is missing; " +
			"with --verify it is 1 if a back end gives wrong results, or if no back end can use a GPU that is there.",
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if d.config, err = runtimeConfig(command); err != nil {
				return err
			}
			ctx := untilSignalled(os.Interrupt)
			if !command.Flags().Changed("backend") {
				d.examine(ctx)
			} else if !d.backend(ctx, d.config.Backend) {
				d.failed++
			}
			return outcome(ctx, d.failed, nil)
		},
	}
	command.Flags().BoolVar(&d.verify, "verify", false, "check each back end that works against go, and time those for GPUs")
	command.Flags().String("backend", "", "try only the back end `NAME`, and end with status 1 unless it works")
	return command
}

type doctor struct {
	config  dsl.Config
	verify  bool
	failed  int
	usesGPU bool
}

func (d *doctor) say(topic, verdict, format string, args ...any) {
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+strings.Repeat(" ", 18))
	fmt.Printf("%-11s%-7s%s\n", topic, verdict, text)
}

func (d *doctor) report(topic, found string, err error) {
	if err != nil {
		d.say(topic, "no", "%v", err)
	} else {
		d.say(topic, "ok", "%s", found)
	}
}

func (d *doctor) examine(ctx context.Context) {
	_, free := hardware.System().Memory()
	d.say("cpu", "ok", "%s, %d threads, %s free", hardware.ThisCPU().Name, hardware.System().Threads(), engine.FormatBytes(float64(free)))
	gpus, notes := hardware.ThisSurvey().GPUs(ctx)
	for _, gpu := range gpus {
		d.say("gpu", "found", "%s", gpu)
	}
	if len(gpus)+len(notes) == 0 {
		notes = []string{"neither nvidia-smi nor rocm-smi is installed; Ripple needs no GPU"}
	}
	for _, note := range notes {
		d.say("gpu", "no", "%s", note)
	}
	for _, backend := range engine.Backends()[1:] {
		if ctx.Err() == nil {
			d.backend(ctx, backend)
		}
	}
	if ctx.Err() != nil {
		return
	}
	if d.verify && len(gpus) > 0 && !d.usesGPU {
		d.fail("gpu", errors.New("there is a GPU, and no back end has run on it"))
	}
	info, err := d.try(ctx, engine.Auto, 1)
	d.report("auto", "picks "+info.Backend, err)
	_, err = d.try(ctx, engine.Go, 2)
	d.report("mpi", "2 ranks exchanged their halos", err)
	found, err := examineJupyter()
	d.report("jupyter", found, err)
}

func (d *doctor) fail(topic string, err error) {
	d.failed++
	d.say(topic, "FAILED", "%v", err)
}

// with calls f with a runtime of its own, so that one back end's crash does not touch the next.
func (d *doctor) with(ctx context.Context, change func(*dsl.Config), f func(*dsl.Runtime) error) error {
	config := d.config
	config.Ranks = 1
	change(&config)
	rt, err := dsl.NewRuntime(config)
	if err != nil {
		return err
	}
	defer rt.Close()
	rt.SetContext(ctx)
	return f(rt)
}

// try moves a value once around a ring.
func (d *doctor) try(ctx context.Context, backend string, ranks int) (info dsl.Info, err error) {
	err = d.with(ctx, func(c *dsl.Config) { c.Backend, c.Ranks = backend, ranks }, func(rt *dsl.Runtime) (err error) {
		const nodes = 8
		var arrived float64
		if err := dsl.Try(func() {
			u := rt.NewGrid(dsl.Shape(nodes), dsl.Periodic()).TimeField("u").SetAt(1, 0)
			dsl.NewOperator(dsl.Eq(u.Next(), dsl.Mul(2, dsl.Shift(u, -1)))).Run(nodes, 1)
			arrived = u.At(0)
		}); err != nil {
			return err
		}
		if arrived != 1<<nodes {
			return fmt.Errorf("a small operator gives %v, not %v; check the compiler's flags", arrived, 1<<nodes)
		}
		info, err = rt.Info()
		return err
	})
	return info, err
}

// backend reports whether a back end runs at all.
func (d *doctor) backend(ctx context.Context, name string) bool {
	info, err := d.try(ctx, name, 1)
	found, onGPU := "needs no compiler", false
	if info.Compiler != "" {
		found = "built by " + info.Compiler
	}
	for _, used := range info.Devices {
		found, onGPU = found+", on the "+strings.TrimSpace(used.Name+" "+used.Arch), !used.OnCPU
	}
	d.usesGPU = d.usesGPU || onGPU
	if d.report(name, found, err); err != nil || !d.verify || name == engine.Go {
		return err == nil
	}
	scale, side, steps := 3, 512, 100
	if !onGPU {
		scale, side, steps = 1, 32, 1
	}
	err = d.with(ctx, func(c *dsl.Config) {
		if c.Backend = name; !onGPU && info.Devices != nil {
			c.Tiling = &schedule.Tiling{} // so that small grids take the kernels of large ones
		}
	}, func(rt *dsl.Runtime) error {
		if err := d.compare(ctx, rt, scale); err != nil || info.Devices == nil {
			return err
		}
		return d.time(rt, side, steps)
	})
	if err != nil && ctx.Err() == nil {
		d.fail("", err)
	}
	return true
}

func (d *doctor) compare(ctx context.Context, rt *dsl.Runtime, scale int) error {
	return d.with(ctx, func(c *dsl.Config) { c.Backend = engine.Go }, func(judge *dsl.Runtime) error {
		for _, c := range verify.Cases() {
			difference, err := c.Check(rt, judge, scale)
			if err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
			d.say("", "ok", "%s: within %.1g of go", c.Name, difference)
		}
		return nil
	})
}

func (d *doctor) time(rt *dsl.Runtime, side, steps int) error {
	copyRate, err := rt.CopyRate(4 * side * side * side)
	if err != nil {
		return err
	}
	d.say("", "timed", "a copy within the device: %.4g GB/s", copyRate/1e9)
	rates, err := verify.Rates(rt, side, steps)
	for _, r := range rates {
		d.say("", "timed", "%s, %d³, float32: %.3g GPts/s, which at %v bytes a point is %.0f%% of the copy",
			r.Name, side, r.GPts, r.Bytes, 100*r.GPts*1e9*r.Bytes/copyRate)
	}
	return err
}

// examineJupyter looks for the kernelspec where Jupyter would, without waiting for Python to start.
func examineJupyter() (string, error) {
	program, err := exec.LookPath("jupyter")
	if err != nil {
		return "", errors.New("jupyter is not on PATH; install JupyterLab, then run ripple install. The REPL and ripple run do without it")
	}
	user, _ := jupyterDataDir("") // with no home, the other places remain
	folders := slices.Concat(filepath.SplitList(os.Getenv("JUPYTER_PATH")), []string{
		user, filepath.Join(filepath.Dir(program), "..", "share", "jupyter"), "/usr/local/share/jupyter", "/usr/share/jupyter",
	})
	for _, folder := range folders {
		path := filepath.Join(folder, "kernels", notebook.KernelName, "kernel.json")
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		var spec struct{ Argv []string }
		if json.Unmarshal(text, &spec) != nil || len(spec.Argv) == 0 {
			return "", fmt.Errorf("%s is damaged; run ripple install", path)
		}
		if _, err := exec.LookPath(spec.Argv[0]); err != nil {
			return "", fmt.Errorf("%s starts %s, which is gone; run ripple install", path, spec.Argv[0])
		}
		return fmt.Sprintf("%s has the kernel %s", program, path), nil
	}
	return "", fmt.Errorf("%s has no kernel for Ripple; run ripple install", program)
}
