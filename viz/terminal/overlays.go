package terminal

import (
	"math"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// drawOverlays draws what lies between a panel's image and its lines.
func (s *sketch) drawOverlays() {
	for _, set := range s.panel.Boxes {
		for _, b := range set.Each {
			s.drawBox(b)
		}
	}
	for _, contour := range s.panel.Contours() {
		for _, l := range contour.Curves {
			s.drawCurve(l, s.panel.Image.Scale.Contrast(contour.Level), "")
		}
	}
	for _, g := range s.panel.Guides {
		s.drawCurve(g.Line, g.Color(), s.sign(figure.Entry{Sign: figure.Dashes}))
	}
	for _, arrows := range s.panel.Arrows {
		s.drawArrows(arrows)
	}
}

func boxFill(series int) string { return string([]rune("█░▓▒")[series%4]) }

func (s *sketch) drawBox(b figure.Box) {
	from, to := s.panel.Place(b.X0, b.Y0), s.panel.Place(b.X1, b.Y1)
	edges := func(a, b float64, n int) (lo, hi int) {
		return max(int(math.Round(min(a, b)*float64(n))), 0), min(int(math.Round(max(a, b)*float64(n))), n)
	}
	x0, x1 := edges(from.X, to.X, s.data.Dx())
	y0, y1 := edges(1-from.Y, 1-to.Y, s.data.Dy())
	for y := y0; y < y1; y++ {
		for x := x0; x < x1; x++ {
			s.write(s.data.Min.X+x, s.data.Min.Y+y, boxFill(b.Series), colormap.Tint(b.Series))
		}
	}
	if len(b.Label) <= x1-x0 && y0 < y1 {
		s.label(s.data.Min.X+(x0+x1-len(b.Label))/2, s.data.Min.Y+(y0+y1)/2, b.Label)
	}
}

// drawArrows shows only directions, and leaves out the shortest arrows.
func (s *sketch) drawArrows(arrows figure.Arrows) {
	longest := 0.0
	for _, a := range arrows.Each {
		longest = max(longest, math.Hypot(a.DX, a.DY))
	}
	for _, a := range arrows.Each {
		at := s.panel.Place(a.X, a.Y)
		if s.panel.Y.Reversed {
			a.DY = -a.DY
		}
		if x, y := s.column(at.X), s.row(at.Y); at.Inside() && math.Hypot(a.DX, a.DY) > longest/10 {
			eighth := int(math.Round(math.Atan2(a.DY, a.DX)*4/math.Pi)) & 7
			here := s.at(x, y)
			here.text, here.fg = string([]rune("→↗↑↖←↙↓↘")[eighth]), colormap.Contrast(here.bg)
		}
	}
}
