package terminal

import (
	"image/color"
	"math"
	"strconv"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// appendColor appends the code that sets the foreground (layer '3') or the background ('4').
func appendColor(out []byte, layer byte, c color.RGBA, p Protocol) []byte {
	out = append(out, 0x1b, '[', layer)
	switch {
	case c.A == 0:
		out = append(out, '9')
	case p == Blocks256:
		out = strconv.AppendInt(append(out, "8;5;"...), int64(xtermColor(c)), 10)
	default:
		out = append(out, "8;2"...)
		for _, v := range [...]uint8{c.R, c.G, c.B} {
			out = strconv.AppendInt(append(out, ';'), int64(v), 10)
		}
	}
	return append(out, 'm')
}

// xtermColor returns the nearest of xterm's colours 16 to 255: a cube of 6×6×6, and then 24 greys.
func xtermColor(c color.RGBA) int {
	levels := xtermLevels()
	grey := min(max(((int(c.R)+int(c.G)+int(c.B))/3-3)/10, 0), 23)
	cube, cubeError, greyError := 0, 0, 0
	for _, v := range [...]int{int(c.R), int(c.G), int(c.B)} {
		i := 0
		for i < 5 && 2*v > levels[i]+levels[i+1] {
			i++
		}
		cube = 6*cube + i
		cubeError += (v - levels[i]) * (v - levels[i])
		greyError += (v - 8 - 10*grey) * (v - 8 - 10*grey)
	}
	if greyError < cubeError {
		return 232 + grey
	}
	return 16 + cube
}

func xtermLevels() [6]int { return [6]int{0, 95, 135, 175, 215, 255} }

// colors returns a scale's map. Among 256 colours the nearest ones stray in hue, from blue to teal and from red to
// purple, so the default maps take chosen paths through xterm's cube.
func (c *canvas) colors(scale *figure.Scale) *colormap.Map {
	m := scale.Colors()
	var path []int
	switch {
	case c.protocol != Blocks256:
	case scale.Map == colormap.Diverging:
		path = []int{17, 18, 25, 26, 32, 33, 75, 111, 153, 189, 231, 224, 217, 216, 209, 203, 196, 160, 124, 88, 52}
	case scale.Map == colormap.Sequential:
		path = []int{53, 54, 55, 61, 25, 31, 30, 36, 35, 41, 77, 113, 149, 148, 184, 226}
	}
	for level := 0; path != nil && level < colormap.Levels; level++ {
		n := path[index((float64(level)+0.5)/colormap.Levels, len(path))] - 16
		levels := xtermLevels()
		m.Colors[level] = color.RGBA{R: uint8(levels[n/36]), G: uint8(levels[n/6%6]), B: uint8(levels[n%6]), A: 255}
	}
	return m
}

// shade returns the character for the fraction t of a scale, where there is no colour.
func shade(t float64, centred bool) string {
	ramp := " .:-=+*#%@"
	if centred {
		ramp = "@Oo. -+*#"
	}
	if math.IsNaN(t) {
		return "?"
	}
	return string(ramp[index(min(max(t, 0), 1), len(ramp))])
}
