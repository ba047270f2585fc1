package session

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
)

// statuses returns what is shown of a job that reports at each of some tenths of a second, after compiling.
func statuses(compiling time.Duration, tenths int, at func(tenth int) dsl.Progress) (shown []string) {
	m := newMeter(func(text string, final bool) { shown = append(shown, fmt.Sprint(text, " ", final)) })
	for tenth := 1; tenth <= tenths; tenth++ {
		p := at(tenth)
		p.Elapsed, p.Done = compiling+time.Duration(tenth)*time.Second/10, tenth == tenths
		m.update(p)
	}
	return shown
}

func TestProgress(t *testing.T) {
	run := func(tenth int) dsl.Progress { return dsl.Progress{Step: 100 * tenth, Steps: 1300} }
	solve := func(fall float64) func(int) dsl.Progress {
		return func(tenth int) dsl.Progress {
			return dsl.Progress{Step: tenth, Residual: math.Pow(10, -fall*float64(tenth)), Tol: 1e-8}
		}
	}
	for name, c := range map[string]struct{ got, want []string }{
		"short":           {statuses(0, 9, run), nil},
		"mostly compiled": {statuses(5*time.Second, 5, run), nil},
		"run": {statuses(0, 13, run), []string{
			"[#######...] step 1000 of 1300, 1000 steps/s, 0.3s left false",
			"[#########.] step 1200 of 1300, 1000 steps/s, 0.1s left false",
			"step 1300 of 1300, 1000 steps/s, took 1.3s true",
		}},
		"solve": {statuses(0, 11, solve(0.5)), []string{
			"[######....] iteration 10, residual 1.0e-05, 10 iterations/s, 0.6s left false",
			"iteration 11, residual 3.2e-06, 10 iterations/s, took 1.1s true",
		}},
		"stalled": {statuses(0, 11, solve(0))[:1], []string{"[..........] iteration 10, residual 1.0e+00, 10 iterations/s false"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s shows %q, want %q", name, c.got, c.want)
		}
	}
}
