package viz

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// A PlotOption adjusts what Plot, Live or Animate draws.
type PlotOption interface{ apply(*settings) }

type settings struct {
	title, colormap string
	labels, legend  []string
	limits          *[2]float64
	clip            float64 // a percentile, or zero
	cuts            []cut
	paths           []string
	width, height   int
	flags           PlotFlag
	model           dsl.Expr  // under the fields
	levels          []float64 // of contours: nil for none, and empty to have them chosen
}

// A cut fixes the index on one axis.
type cut struct{ axis, index int }

type setter func(*settings)

func (set setter) apply(s *settings) { set(s) }

// A PlotFlag is an option that takes no value.
type PlotFlag int

const (
	// LogX gives lines a logarithmic horizontal axis.
	LogX PlotFlag = 1
	// LogY gives lines a logarithmic vertical axis.
	LogY PlotFlag = 2
	// LogLog gives lines two logarithmic axes.
	LogLog = LogX | LogY
	// DepthDown draws a field's last axis growing downward.
	DepthDown PlotFlag = 4
)

func (f PlotFlag) apply(s *settings) { s.flags |= f }

// Title puts text above the picture.
func Title(text string) PlotOption { return setter(func(s *settings) { s.title = text }) }

// Labels names the horizontal axis, the vertical axis and the colour bar, or as many as are given.
// For the three slices of a 3-D field, it names x, y, z and the colour bar. One more names the bar of Over.
func Labels(names ...string) PlotOption {
	if len(names) > 5 {
		fail("Labels got %d names; give one for each axis and one for the colour bar, and name lines with Legend", len(names))
	}
	names = slices.Clone(names)
	return setter(func(s *settings) { s.labels = names })
}

// Legend names the lines, in order, and then the sets of points and the reports.
func Legend(names ...string) PlotOption {
	names = slices.Clone(names)
	return setter(func(s *settings) { s.legend = names })
}

// Range fixes the ends of the colour scale, or of the vertical axis of lines.
func Range(lo, hi float64) PlotOption {
	if !figure.Finite(lo) || !figure.Finite(hi) || lo >= hi {
		fail("Range(%g, %g) is no interval; give two finite numbers, the lower one first", lo, hi)
	}
	return setter(func(s *settings) { s.limits = &[2]float64{lo, hi} })
}

// Clip ends the colour scale at a percentile of the values, so that a few large ones do not hide the rest.
// Shot records have Clip(99) unless told otherwise. Clip(100) clips nothing.
func Clip(percentile float64) PlotOption {
	if !(percentile > 50 && percentile <= 100) {
		fail("Clip(%g) is out of range; give a percentile above 50 and up to 100, such as Clip(99)", percentile)
	}
	return setter(func(s *settings) { s.clip = percentile })
}

// Colormap chooses the colours: viridis, magma, inferno, plasma, cividis, turbo, gray, RdBu, coolwarm or seismic.
// The suffix "_r" reverses a map.
func Colormap(name string) PlotOption {
	if _, err := colormap.Named(name); err != nil {
		fail("%v", err)
	}
	return setter(func(s *settings) { s.colormap = name })
}

// Slice shows only the nodes at an index of an axis: a plane of a 3-D field, or a line of a 2-D one.
// For traces, axis 0 is the step and axis 1 the point. Each Slice adds a panel or a line.
func Slice(axis, index int) PlotOption {
	return setter(func(s *settings) { s.cuts = append(s.cuts, cut{axis, index}) })
}

// Size bounds the area inside each panel's axes, in CSS pixels.
func Size(width, height int) PlotOption {
	const least, most = 50, 2500
	if min(width, height) < least || max(width, height) > most {
		fail("Size(%d, %d) is out of range; give pixels from %d to %d, such as Size(600, 400)", width, height, least, most)
	}
	return setter(func(s *settings) { s.width, s.height = width, height })
}

// SaveAs also writes the picture to a file: .png, .svg or .pdf, or for Animate .gif or .html.
func SaveAs(path string) PlotOption {
	return setter(func(s *settings) { s.paths = append(s.paths, path) })
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// A request is the arguments of a call, sorted into what to draw and how.
type request struct {
	things []any
	settings
}

// newRequest sorts the arguments of the named call, which can save files with the given extensions.
func newRequest(call string, args []any, extensions ...string) *request {
	r := new(request)
	for _, arg := range args {
		switch arg := arg.(type) {
		case PlotOption:
			arg.apply(&r.settings)
		case []PlotOption:
			for _, option := range arg {
				option.apply(&r.settings)
			}
		default:
			r.things = append(r.things, arg)
		}
	}
	if len(r.things) == 0 {
		fail("%s has nothing to draw; give it a field, an expression, traces or a slice of numbers", call)
	}
	for _, path := range r.paths {
		if !slices.Contains(extensions, extension(path)) {
			fail("%s cannot save %q; end the name with one of %s", call, path, strings.Join(extensions, ", "))
		}
	}
	return r
}
