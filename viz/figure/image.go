package figure

import (
	"image/color"
	"math"

	"github.com/ripple-hpc/ripple/viz/colormap"
)

// An Image is a table of values, at least 1 by 1, shown as colours.
type Image struct {
	NX, NY int
	// Values has y fastest, and both indices rise with the coordinates.
	Values []float64
	Scale  Scale
}

// A Scale maps values to colours.
type Scale struct {
	Axis
	Map string
	// Below and Above say that the data pass that end of the scale.
	Below, Above bool
}

// Centred says that zero is at the middle of the scale.
func (s *Scale) Centred() bool { return s.Min == -s.Max }

// Colors returns the scale's map, or the default if it names none.
func (s *Scale) Colors() *colormap.Map {
	m, err := colormap.Named(s.Map)
	if err != nil {
		m, _ = colormap.Named(colormap.Sequential)
	}
	return m
}

// Level returns v's place on the scale, or NaN if v is not finite.
func (s *Scale) Level(v float64) float64 {
	if !Finite(v) {
		return math.NaN()
	}
	return s.Fraction(v)
}

// Contrast returns a colour that shows on that of v.
func (s *Scale) Contrast(v float64) color.RGBA { return colormap.Contrast(s.Colors().At(s.Level(v))) }

// Shader returns the function that gives the colour of each of m's values, by index. A backdrop darkens it.
func (m *Image) Shader(colors *colormap.Map, backdrop *Image) func(index int) color.RGBA {
	if backdrop == nil {
		return func(i int) color.RGBA { return colors.At(m.Scale.Level(m.Values[i])) }
	}
	backdrop = backdrop.Averaged(m.NX, m.NY)
	greys := backdrop.Scale.Colors()
	return func(i int) color.RGBA {
		level, shade := m.Scale.Level(m.Values[i]), backdrop.Scale.Level(backdrop.Values[i])
		if math.IsNaN(level + shade) {
			return colors.Invalid
		}
		return colormap.Darken(colors.At(level), greys.At(shade))
	}
}

// Averaged returns m with at most nx by ny values, each the mean over its area. A value that is not finite spoils
// every mean that it enters, and so stays visible.
func (m *Image) Averaged(nx, ny int) *Image {
	return m.reduced(nx, ny, func(into, from []float64, weight float64) {
		for i, v := range from {
			into[i] += weight * v
		}
	})
}

// Coarse returns m with at most nx by ny values, for a display with few pixels. On a centred scale each is the
// value of greatest size in its area: a mean over a wavelength would erase the wave.
func (m *Image) Coarse(nx, ny int) *Image {
	if !m.Scale.Centred() {
		return m.Averaged(nx, ny)
	}
	return m.reduced(nx, ny, func(into, from []float64, _ float64) {
		for i, v := range from {
			if math.Abs(v) > math.Abs(into[i]) || math.IsNaN(v) {
				into[i] = v
			}
		}
	})
}

// A merger folds a row of values, which has the given share of an area, into that area's row.
type merger func(into, from []float64, weight float64)

func (m *Image) reduced(nx, ny int, merge merger) *Image {
	if nx < m.NX {
		m = m.reducedAlongX(nx, merge)
	}
	if ny < m.NY {
		m = m.Transposed().reducedAlongX(ny, merge).Transposed()
	}
	return m
}

func (m *Image) reducedAlongX(nx int, merge merger) *Image {
	out := &Image{NX: nx, NY: m.NY, Values: make([]float64, nx*m.NY), Scale: m.Scale}
	for i := range nx {
		// In units of which an old cell has nx and a new one m.NX, overlaps are whole numbers.
		lo, hi := i*m.NX, (i+1)*m.NX
		for k := lo / nx; k*nx < hi; k++ {
			overlap := min(hi, (k+1)*nx) - max(lo, k*nx)
			merge(out.Values[i*m.NY:(i+1)*m.NY], m.Values[k*m.NY:(k+1)*m.NY], float64(overlap)/float64(m.NX))
		}
	}
	return out
}

// Transposed returns m with x and y exchanged.
func (m *Image) Transposed() *Image {
	const block = 16 // rows at a time, so that writes fill whole cache lines
	out := &Image{NX: m.NY, NY: m.NX, Values: make([]float64, len(m.Values)), Scale: m.Scale}
	for first := 0; first < m.NX; first += block {
		for j := range m.NY {
			for i := first; i < min(first+block, m.NX); i++ {
				out.Values[j*m.NX+i] = m.Values[i*m.NY+j]
			}
		}
	}
	return out
}

// Nearest returns which of n cells lies under the centre of a pixel, where both span the same length.
func Nearest(pixel, pixels, n int) int { return (2*pixel + 1) * n / (2 * pixels) }

// Row returns the y index of the image cells in a pixel row, counted from the top, on the axis y.
func (m *Image) Row(row, rows int, y *Axis) int {
	if !y.Reversed {
		row = rows - 1 - row
	}
	return Nearest(row, rows, m.NY)
}
