package session

import (
	"context"
	"fmt"
	"time"

	"gonum.org/v1/gonum/stat"
)

func (s *Session) time(ctx context.Context, c call) error {
	in, err := s.space.interpreter()
	if err != nil {
		return err
	}
	start := time.Now()
	spots := in.HotSpots(func() { err = s.run(ctx, c.body) })
	if err != nil {
		return err
	}
	s.board.printf(Aside, "Wall time: %s\n", formatSeconds(time.Since(start).Seconds()))
	for _, spot := range spots {
		s.board.printf(Aside, "%s\n", spot)
	}
	return nil
}

// timeit loops inside the interpreter, for long enough that checking the cell is a small part of the time.
func (s *Session) timeit(ctx context.Context, c call) error {
	const (
		shortestRun = 0.05 // seconds
		budget      = 5.0  // seconds, after which two runs are enough
		mostRuns    = 5
	)
	if err := c.refuseMagics("%%timeit repeats only Go; use %%time"); err != nil {
		return err
	}
	measure := func(loops int) (float64, error) {
		// The loop opens on the magic's own line, so the body keeps its positions.
		text := fmt.Sprintf("for range %d {\n%s\n}", loops, c.body.Text)
		start := time.Now()
		err := s.runGo(ctx, Source{Name: c.body.Name, Line: c.body.Line - 1, Text: text}, false)
		return time.Since(start).Seconds(), err
	}
	if _, err := measure(1); err != nil { // the first run pays for compiling
		return err
	}
	var runs []float64
	loops := 1
	for spent := 0.0; len(runs) < 2 || len(runs) < mostRuns && spent < budget; {
		seconds, err := measure(loops)
		if err != nil {
			return err
		}
		if seconds < shortestRun && loops < 1e9 { // earlier runs of this length were long only by chance
			runs, loops = nil, 10*loops
			continue
		}
		runs, spent = append(runs, seconds/float64(loops)), spent+seconds
	}
	mean, deviation := stat.MeanStdDev(runs, nil)
	s.board.printf(Aside, "%s ± %s per loop (mean ± standard deviation of %d runs, %d loops each)\n",
		formatSeconds(mean), formatSeconds(deviation), len(runs), loops)
	return nil
}

func formatSeconds(t float64) string {
	if t >= 999.5 {
		return fmt.Sprintf("%.0f s", t)
	}
	for _, unit := range []string{"s", "ms", "µs"} {
		if t >= 0.9995 {
			return fmt.Sprintf("%.3g %s", t, unit)
		}
		t *= 1000
	}
	return fmt.Sprintf("%.3g ns", t)
}
