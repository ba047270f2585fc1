package figure

import (
	"fmt"
	"image/color"

	"github.com/ripple-hpc/ripple/viz/colormap"
)

// A Sign is what stands beside a name in a legend.
type Sign int

// The signs.
const (
	NoSign Sign = iota
	LineSign
	Star     // a few markers, such as sources
	Triangle // many markers, such as receivers
	Swatch   // the colour of values that are not finite
	Cross    // where a line is not finite
)

// Sign returns the shape of the markers.
func (m Markers) Sign() Sign {
	if len(m.X) <= 4 {
		return Star
	}
	return Triangle
}

// An Entry is one item of a legend.
type Entry struct {
	Name  string
	Sign  Sign
	Color color.RGBA
	Line  int // which line it stands for
}

// Legend returns the entries that explain p.
func (p *Panel) Legend() []Entry {
	const mostLines, invalid = 16, "NaN or Inf"
	var entries []Entry
	for i, l := range p.Lines {
		if l.Name == "" {
			continue
		}
		if len(entries) == mostLines {
			entries = append(entries, Entry{Name: fmt.Sprintf("and %d more", len(p.Lines)-i)})
			break
		}
		entries = append(entries, Entry{Name: l.Name, Sign: LineSign, Color: colormap.Series(i), Line: i})
	}
	for i, m := range p.Markers {
		if m.Name != "" {
			entries = append(entries, Entry{Name: m.Name, Sign: m.Sign(), Color: colormap.Marker(i)})
		}
	}
	if p.Image != nil && anyInvalid(p.Image.Values) {
		return append(entries, Entry{Name: invalid, Sign: Swatch, Color: p.Image.Scale.Colors().Invalid})
	}
	for i, l := range p.Lines {
		if anyInvalid(l.Y) {
			return append(entries, Entry{Name: invalid, Sign: Cross, Color: colormap.Series(i)})
		}
	}
	return entries
}

func anyInvalid(values []float64) bool {
	for _, v := range values {
		if !Finite(v) {
			return true
		}
	}
	return false
}
