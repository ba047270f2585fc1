package figure

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func labels(ticks []Tick) string {
	var all []string
	for _, t := range ticks {
		all = append(all, t.Label)
	}
	return strings.Join(strings.Fields(strings.Join(all, " ")), " ")
}

func TestTicks(t *testing.T) {
	for want, a := range map[string]Axis{
		"0 1000 2000 3000 4000":         {Min: -5, Max: 4005},
		"-0.2 0 0.2":                    {Min: -0.3, Max: 0.3},
		"-1e-7 -5e-8 0 5e-8 1e-7":       {Min: -1.2e-7, Max: 1.2e-7},
		"1500.0001 1500.0002 1500.0003": {Min: 1500.00001, Max: 1500.00039},
		"1e-8 1e-6 1e-4 1e-2 1e0":       {Min: 1e-9, Max: 1, Log: true},
		"0.01 0.02 0.05 0.1":            {Min: 0.006, Max: 0.11, Log: true},
	} {
		if got := labels(a.Ticks(5)); got != want {
			t.Errorf("%+v: got %s, want %s", a, got, want)
		}
	}
}

// Any data give an axis that holds them, with labels that tell the truth.
func TestAnyRangeHasHonestTicks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	number := func() float64 {
		special := []float64{0, 1, -1, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64, tiny, 1e-310}
		if i := random.IntN(3 * len(special)); i < len(special) {
			return special[i]
		}
		return random.NormFloat64() * math.Pow10(random.IntN(600)-300)
	}
	for i := range 20000 {
		lo, hi := number(), number()
		if i%3 == 0 {
			hi = lo * (1 - math.Pow10(-random.IntN(18)))
		}
		lo, hi = min(lo, hi), max(lo, hi)
		a := Axis{Log: lo >= tiny && i%2 == 0}
		a.Cover(lo, hi, float64(random.IntN(2))/20)
		if !(Point{a.Fraction(lo), a.Fraction(hi)}).Inside() {
			t.Fatalf("%+v does not hold %g to %g", a, lo, hi)
		}
		n := 2 + random.IntN(10)
		ticks := a.Ticks(n)
		if got := len(strings.Fields(labels(ticks))); got < 1 || got > n+5 {
			t.Fatalf("%+v has %d labels for %d", a, got, n)
		}
		for _, tick := range ticks {
			v, err := strconv.ParseFloat(tick.Label, 64)
			if at := a.Fraction(v); tick.Label != "" && (err != nil || !(math.Abs(at-a.Fraction(tick.Value)) < 0.01) || at < -0.01 || at > 1.01) {
				t.Fatalf("%+v has the tick %+v", a, tick)
			}
		}
	}
}

func TestAveragedKeepsTheMeanAndNaN(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	mean := func(m *Image) (sum float64) {
		for _, v := range m.Values {
			sum += v
		}
		return sum / float64(len(m.Values))
	}
	for range 200 {
		m := &Image{NX: 1 + random.IntN(50), NY: 1 + random.IntN(50)}
		for range m.NX * m.NY {
			m.Values = append(m.Values, random.Float64())
		}
		nx, ny := 1+random.IntN(50), 1+random.IntN(50)
		small := m.Averaged(nx, ny)
		if small.NX != min(nx, m.NX) || small.NY != min(ny, m.NY) || math.Abs(mean(small)-mean(m)) > 1e-12 {
			t.Fatalf("%d×%d to %d×%d: the mean %g became %g", m.NX, m.NY, small.NX, small.NY, mean(m), mean(small))
		}
		m.Values[random.IntN(len(m.Values))] = math.NaN()
		if !anyInvalid(m.Averaged(nx, ny).Values) || !anyInvalid(m.Coarse(nx, ny).Values) {
			t.Fatal("a NaN was lost")
		}
	}
}

func TestCoarseKeepsAShortWave(t *testing.T) {
	m := &Image{NX: 2, NY: 4, Values: []float64{1, -1, 0, 0, -3, 3, 0, 0}, Scale: Scale{Axis: Axis{Min: -3, Max: 3}}}
	if got := m.Coarse(1, 2).Values; !slices.Equal(got, []float64{-3, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestTraceClipsAndBreaks(t *testing.T) {
	p := Panel{X: Axis{Max: 8}, Y: Axis{Max: 1}}
	stretches, invalid := p.Trace(Line{X: []float64{0, 2, 4, 5, 6}, Y: []float64{0, 2, 0, math.Inf(1), 1}})
	want := [][]Point{{{0, 0}, {0.125, 1}}, {{0.375, 1}, {0.5, 0}}, {{0.75, 1}}}
	if !slices.EqualFunc(stretches, want, slices.Equal) || !slices.Equal(invalid, []float64{0.625}) {
		t.Errorf("got %v and %v", stretches, invalid)
	}
}

func TestFitLimitsSlivers(t *testing.T) {
	for length, want := range map[float64][2]int{1: {300, 300}, 4: {600, 150}, 1e6: {600, 100}, 1e-6: {50, 300}} {
		p := Panel{TrueAspect: true, X: Axis{Max: length}, Y: Axis{Max: 1}}
		if w, h := p.Fit(600, 300); [2]int{w, h} != want {
			t.Errorf("%g:1 is drawn in %d×%d, want %v", length, w, h, want)
		}
	}
}
