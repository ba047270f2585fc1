package figure

import (
	"math"
	"strconv"
	"strings"
)

// tiny is the size below which an axis takes a number for zero. It keeps the arithmetic clear of subnormal numbers.
const tiny = 1e-290

// An Axis maps the values from Min to Max, which are finite and distinct, onto a panel's edge.
type Axis struct {
	Label    string
	Min, Max float64
	Log      bool
	// Reversed puts Min at the top, as for depth.
	Reversed bool
	// Whole keeps ticks to whole numbers, and Bare leaves out all.
	Whole, Bare bool
}

// Admits says that v has a place on the axis, or on its extension.
func (a *Axis) Admits(v float64) bool { return Finite(v) && (!a.Log || v >= tiny) }

// Fraction returns v's place: 0 at the left or the bottom, and 1 at the other end.
func (a *Axis) Fraction(v float64) float64 {
	t := (v/2 - a.Min/2) / a.halfSpan()
	if a.Log {
		t = (math.Log(v) - math.Log(a.Min)) / (math.Log(a.Max) - math.Log(a.Min))
	}
	if a.Reversed {
		return 1 - t
	}
	return t
}

// halfSpan cannot overflow, as the whole span could.
func (a *Axis) halfSpan() float64 { return a.Max/2 - a.Min/2 }

// Cover sets the range to hold lo and hi, with a margin on each side that is a fraction of the span.
// An empty or a one-point range becomes a usable one.
func (a *Axis) Cover(lo, hi, margin float64) {
	const resolution, logResolution = 1e-13, 1e-9 // relative spans below which ticks would be rounding noise
	if !(lo <= hi) || !a.Admits(lo) || !a.Admits(hi) {
		a.Min, a.Max = 0, 1
		if a.Log {
			a.Min, a.Max = 1, 10
		}
		return
	}
	size := max(math.Abs(lo), math.Abs(hi))
	if a.Log {
		factor := math.Exp(margin * (math.Log(hi) - math.Log(lo)))
		if hi-lo <= logResolution*size {
			factor = 10
		}
		a.Min, a.Max = max(lo/factor, tiny), min(hi*factor, math.MaxFloat64)
		return
	}
	pad := 2 * margin * (hi/2 - lo/2)
	switch {
	case size < tiny:
		pad = 1
	case hi-lo <= resolution*size:
		pad = size / 10
	}
	a.Min, a.Max = max(lo-pad, -math.MaxFloat64), min(hi+pad, math.MaxFloat64)
}

// A Tick is a mark on an axis. A minor one has no label.
type Tick struct {
	Value float64
	Label string
	// Power is set where the label is a power of ten that is best written with a raised exponent: that exponent.
	Power string
}

// Ticks returns round values in the axis's range, in rising order, of which about n at most have labels.
func (a *Axis) Ticks(n int) []Tick {
	if a.Bare {
		return nil
	}
	n = max(n, 2)
	if a.Log && a.Max/a.Min >= 5 { // That holds two of 1, 2 and 5.
		return a.logTicks(n)
	}
	rough := min(a.halfSpan()/float64(n)*2, 1e308)
	if a.Whole && rough <= 1 {
		return a.multiples(1, 0)
	}
	exponent := int(math.Floor(math.Log10(rough)))
	multiple := 10.0
	for _, m := range []float64{5, 2, 1} {
		if m*math.Pow10(exponent) >= rough*(1-1e-9) {
			multiple = m
		}
	}
	ticks := a.multiples(multiple, exponent)
	if len(ticks) < 2 { // One label tells nothing of the scale.
		return a.Ticks(n + 1)
	}
	return ticks
}

// multiples returns a tick at each multiple of multiple × 10^exponent.
func (a *Axis) multiples(multiple float64, exponent int) []Tick {
	if multiple == 10 {
		multiple, exponent = 1, exponent+1
	}
	step := multiple * math.Pow10(exponent)
	size := max(math.Abs(a.Min), math.Abs(a.Max))
	first, last := math.Ceil(a.Min/step-1e-9), math.Floor(a.Max/step+1e-9)
	var ticks []Tick
	for i := range int(last-first) + 1 {
		v := (first + float64(i)) * step
		label := "0"
		switch {
		case !Finite(v):
			continue
		case v == 0:
		case size >= 1e6 || size < 1e-3:
			digits := int(math.Floor(math.Log10(math.Abs(v))+1e-14)) - exponent
			label = compact(strconv.FormatFloat(v, 'e', max(digits, 0), 64))
		default:
			label = strconv.FormatFloat(v, 'f', max(-exponent, 0), 64)
		}
		ticks = append(ticks, Tick{Value: v, Label: label})
	}
	return ticks
}

// compact writes 1.50e-07 as 1.5e-7.
func compact(number string) string {
	mantissa, exponent, _ := strings.Cut(number, "e")
	if strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	power, _ := strconv.Atoi(exponent)
	return mantissa + "e" + strconv.Itoa(power)
}

func (a *Axis) logTicks(n int) []Tick {
	lo, hi := math.Log10(a.Min), math.Log10(a.Max)
	stride := int(math.Ceil((hi - lo) / float64(n)))
	var ticks []Tick
	for power := int(math.Floor(lo)); power <= int(math.Ceil(hi)); power++ {
		for digit := 1; digit <= 9; digit++ {
			t := Tick{Value: float64(digit) * math.Pow10(power)}
			switch {
			case t.Value < a.Min*(1-1e-9) || t.Value/(1+1e-9) > a.Max || t.Value == 0:
				continue
			case hi-lo < 2: // There may be just one power of ten.
				if digit == 1 || digit == 2 || digit == 5 {
					t.Label = strconv.FormatFloat(t.Value, 'g', 4, 64)
				}
			case digit == 1 && power%stride == 0:
				t.Power = strconv.Itoa(power)
				t.Label = "1e" + t.Power
			case digit > 1 && stride > 1 || stride > 5:
				continue
			}
			ticks = append(ticks, t)
		}
	}
	return ticks
}
