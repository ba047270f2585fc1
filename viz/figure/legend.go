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
	Dashes   // a guide
	Pointer  // arrows
	Block    // boxes
	Cross    // where a line is not finite
)

// Sign returns the shape of the markers.
func (m Markers) Sign() Sign {
	if len(m.X) <= 4 {
		return Star
	}
	return Triangle
}

// Color returns the colour of a guide.
func (g Guide) Color() color.RGBA {
	if g.Series == Neutral {
		return color.RGBA{R: 0x77, G: 0x77, B: 0x77, A: 255} // It can be read on white and on black.
	}
	return colormap.Series(g.Series)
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
	guides := func(wanted func(series int) bool) {
		for _, g := range p.Guides {
			if wanted(g.Series) && g.Name != "" {
				entries = append(entries, Entry{Name: g.Name, Sign: Dashes, Color: g.Color(), Line: g.Series})
			}
		}
	}
	for i, l := range p.Lines {
		if l.Name != "" && len(entries) >= mostLines {
			entries = append(entries, Entry{Name: fmt.Sprintf("and %d more", len(p.Lines)-i)})
			break
		}
		if l.Name != "" {
			entries = append(entries, Entry{Name: l.Name, Sign: LineSign, Color: colormap.Series(i), Line: i})
		}
		guides(func(series int) bool { return series == i })
	}
	guides(func(series int) bool { return series == Neutral || series >= len(p.Lines) })
	for _, a := range p.Arrows {
		if a.Name != "" {
			entries = append(entries, Entry{Name: a.Name, Sign: Pointer})
		}
	}
	for _, b := range p.Boxes {
		if b.Name != "" && len(b.Each) > 0 {
			series := b.Each[0].Series
			entries = append(entries, Entry{Name: b.Name, Sign: Block, Color: colormap.Tint(series), Line: series})
		}
	}
	for i, m := range p.Markers {
		if m.Name != "" {
			entries = append(entries, Entry{Name: m.Name, Sign: m.Sign(), Color: colormap.Marker(i)})
		}
	}
	if p.Image != nil && anyInvalid(p.Image.Values) || p.Backdrop != nil && anyInvalid(p.Backdrop.Values) {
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
