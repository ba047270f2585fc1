package colormap

import (
	"image/color"
	"math"
	"strings"
	"testing"
)

func named(t *testing.T, name string) *Map {
	t.Helper()
	m, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// lightness is CIE L*.
func lightness(c color.RGBA) float64 {
	linear := func(v uint8) float64 { return math.Pow((float64(v)/255+0.055)/1.055, 2.4) }
	return 116*math.Cbrt(0.2126*linear(c.R)+0.7152*linear(c.G)+0.0722*linear(c.B)) - 16
}

func TestSequentialLightnessRisesEvenly(t *testing.T) {
	m := named(t, Sequential)
	lo, hi := lightness(m.At(0)), lightness(m.At(1))
	for level, c := range m.Colors {
		if want := lo + (hi-lo)*float64(level)/(Levels-1); math.Abs(lightness(c)-want) > 2.5 {
			t.Fatalf("level %d has lightness %.1f, want about %.1f", level, lightness(c), want)
		}
	}
}

func TestDivergingIsBlueThenNeutralThenRed(t *testing.T) {
	m := named(t, strings.ToUpper(Diverging))
	if low, mid, high := m.At(-5), m.At(0.5), m.At(5); low.B <= low.R || mid.R != mid.B || high.R <= high.B {
		t.Errorf("the colours are %v, %v, %v", low, mid, high)
	}
	if m.At(0.5-1e-9) != m.At(0.5+1e-9) {
		t.Error("rounding noise around zero would show")
	}
}

func TestInvalidStandsOut(t *testing.T) {
	for name := range strings.FieldsSeq("viridis magma inferno plasma cividis turbo gray RdBu coolwarm seismic") {
		m := named(t, name)
		bad := m.At(math.NaN())
		for _, c := range m.Colors {
			if math.Hypot(math.Hypot(float64(c.R)-float64(bad.R), float64(c.G)-float64(bad.G)), float64(c.B)-float64(bad.B)) < 100 {
				t.Fatalf("%s: %v is close to the colour of NaN", name, c)
			}
		}
	}
}

func TestUnknownNameListsTheChoices(t *testing.T) {
	if _, err := Named("jet"); err == nil || !strings.Contains(err.Error(), "viridis") {
		t.Errorf("got %v", err)
	}
}
