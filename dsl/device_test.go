package dsl_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/schedule"
	"github.com/ripple-hpc/ripple/backends/testranks"
	. "github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

// onStandIn returns the configuration for a back end with no GPU: clang's CPU device, or the emulator.
func onStandIn(t *testing.T, backend string) Config {
	t.Helper()
	config := Config{Backend: backend, Device: device.Settings{Kind: device.Emulator}}
	if _, err := config.Device.Find(backend); err != nil {
		testtool.Missing(t, err.Error())
	}
	return config
}

func TestRandomOperatorsOnDevices(t *testing.T) {
	for i, backend := range device.Backends() {
		t.Run(backend, func(t *testing.T) {
			eachSeed(t, uint64(i+1)*1_000_000, 2, func(t *testing.T, seed uint64) {
				const longest = 80
				want := newScenario(onGo(t), seed, longest).run(scenarioSteps)
				random := rand.New(rand.NewPCG(seed, 4))
				config := onStandIn(t, backend)
				// With a tiling, kernels stream however small the grid is.
				config.Start, config.Tiling = testranks.Start, &schedule.Tiling{Depth: random.IntN(3)}
				for _, config.Ranks = range []int{1, 3} {
					s, split := newScenario(newRuntime(t, config), seed, longest), random.IntN(scenarioSteps+1)
					got := s.run(split, scenarioSteps-split)
					s.agree(t, fmt.Sprint(config.Ranks, " ranks"), got, want, config.Ranks > 1)
					want = got
				}
			})
		})
	}
}
