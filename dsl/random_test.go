package dsl_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/backends/cluster"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/schedule"
	"github.com/ripple-hpc/ripple/backends/testranks"
	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

var (
	scale     = flag.Int("scale", 1, "how many times the usual number of random operators to try")
	firstSeed = flag.Uint64("seed", 0, "the first random operator's seed")
)

func eachSeed(t *testing.T, from uint64, count int, test func(t *testing.T, seed uint64)) {
	t.Helper()
	for n := range uint64(count * *scale) {
		seed := from + *firstSeed + n
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if err := Try(func() { test(t, seed) }); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func (s *scenario) agree(t *testing.T, what string, got, want [][]float64, exactly bool) {
	t.Helper()
	tolerance := 1e-10
	if exactly {
		tolerance = 0
	} else if s.single {
		tolerance = 2e-4
	}
	for i := range want {
		if len(got[i]) != len(want[i]) {
			t.Fatalf("%s: result %d has %d values, want %d", what, i, len(got[i]), len(want[i]))
		}
		for n, x := range want[i] {
			if near := math.Abs(got[i][n]-x) <= tolerance*max(1, math.Abs(x)); !near {
				t.Fatalf("%s: value %d of result %d is %v, want %v, on a %v", what, n, i, got[i][n], x, s)
			}
		}
	}
}

func TestRandomOperatorsFollowTheRules(t *testing.T) {
	eachSeed(t, 0, 300, func(t *testing.T, seed uint64) {
		s := newScenario(newRuntime(t, Config{Backend: "go"}), seed, 12)
		s.agree(t, "go", s.run(3, 0, scenarioSteps-3), s.runModel(), false)
	})
}

func TestRandomOperatorsOnRanks(t *testing.T) {
	eachSeed(t, 50_000, 200, func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 3))
		longest := 6 + random.IntN(30)
		want := newScenario(onGo(t), seed, longest).run(scenarioSteps)
		config := Config{Backend: "go", Ranks: 2 + random.IntN(7), Start: testranks.Start, Tiling: &schedule.Tiling{Depth: random.IntN(4)}}
		s := newScenario(newRuntime(t, config), seed, longest)
		s.agree(t, fmt.Sprint(config.Ranks, " ranks, depth ", config.Tiling.Depth), s.run(2, scenarioSteps-2), want, true)
	})
}

// One job serves many operators, since it takes longer to start than they do to run.
func TestRandomOperatorsUnderMPI(t *testing.T) {
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		for ranks := 2; ranks <= 4; ranks++ {
			rt := newRuntime(t, Config{
				Ranks: ranks, Worker: []string{os.Args[0], workerFlag}, Site: cluster.Site{MPI: mpi},
				Tiling: &schedule.Tiling{Depth: ranks - 1, Tile: ir.Vec{4, 4, 32}},
			})
			for n := range uint64(15 * *scale) {
				seed, backend := uint64(ranks)*1_000_000+*firstSeed+n, "go"
				if n%15 == 0 {
					backend = "openmp"
				}
				if err := rt.SetBackend(backend); err != nil {
					t.Fatal(err)
				}
				s, want := newScenario(rt, seed, 30), newScenario(onGo(t), seed, 30).run(scenarioSteps)
				s.agree(t, fmt.Sprint("seed ", seed, " on ", ranks, " ranks"), s.run(2, scenarioSteps-2), want, backend == "go")
			}
		}
	})
}

// compiledMatchesGo holds compiled code to the go back end, and every schedule to the very bits of the first.
func compiledMatchesGo(t *testing.T, seed uint64, config Config, schedules int) {
	const longest = 66
	want := newScenario(newRuntime(t, Config{Backend: "go"}), seed, longest).run(scenarioSteps)
	random := rand.New(rand.NewPCG(seed, 2))
	config.Backend = "openmp"
	for n := range schedules {
		config.Threads = 1 + random.IntN(5)
		config.Tiling = &schedule.Tiling{Depth: 1 + random.IntN(scenarioSteps), Tile: ir.Vec{1 + random.IntN(9), 1 + random.IntN(9), 1 + random.IntN(70)}}
		if config.Ranks = 1; n == 3 && config.Worker == nil {
			config.Ranks, config.Start = 2+random.IntN(3), testranks.Start
		}
		if n == 0 {
			config.Tiling.Depth = 0
		}
		rt := newRuntime(t, config)
		s, split := newScenario(rt, seed, longest), random.IntN(scenarioSteps+1)
		got := s.run(split, scenarioSteps-split)
		s.agree(t, fmt.Sprint(config.Tiling, " on ", config.Ranks, " ranks of ", config.Threads, " threads"), got, want, n > 0)
		want = got
		if err := rt.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRandomOperatorsCompile(t *testing.T) {
	for i, c := range []struct {
		name, compiler string
		flags          []string
		count          int
	}{
		{"gcc", "gcc", nil, 30},
		{"clang", "clang-19", nil, 8},
		{"64-byte vectors", "gcc", []string{"-DVECTOR_BYTES=64"}, 3},
		{"16-byte vectors", "gcc", []string{"-DVECTOR_BYTES=16"}, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := Config{CC: []string{testtool.Need(t, c.compiler)}, CFlags: c.flags}
			eachSeed(t, uint64(i+1)*100_000, c.count, func(t *testing.T, seed uint64) { compiledMatchesGo(t, seed, config, 4) })
		})
	}
}

func TestRandomOperatorsUnderAddressSanitizer(t *testing.T) {
	gcc := testtool.Need(t, "gcc")
	library, err := exec.CommandContext(t.Context(), gcc, "-print-file-name=libasan.so").Output()
	if err != nil || !strings.HasPrefix(string(library), "/") {
		testtool.Missing(t, "gcc's libasan")
	}
	worker := []string{"env", "LD_PRELOAD=" + strings.TrimSpace(string(library)), "ASAN_OPTIONS=detect_leaks=0", os.Args[0], workerFlag}
	config := Config{CC: []string{"env", "-u", "LD_PRELOAD", gcc}, CFlags: []string{"-fsanitize=address", "-O1"}, Worker: worker}
	eachSeed(t, 900_000, 8, func(t *testing.T, seed uint64) { compiledMatchesGo(t, seed, config, 3) })
}
