package paint

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// A Raster is a figure in pixels.
type Raster struct {
	Pixels *image.RGBA
	// Size is the figure's size in CSS pixels.
	Size image.Point
	// palette has the colours that the figure is made of, and faithful says that it shows no loss.
	palette  color.Palette
	faithful bool
}

// Rasterize draws f with density pixels to a CSS pixel.
func Rasterize(f *figure.Figure, density int) *Raster {
	pg := layOut(f)
	canvas := vgimg.NewWith(vgimg.UseDPI(96*density),
		vgimg.UseWH(vg.Length(pg.size.X)*pixel, vg.Length(pg.size.Y)*pixel))
	r := &Raster{Pixels: canvas.Image().(*image.RGBA), Size: pg.size}
	(&painter{Canvas: canvas, page: pg, density: density, pixels: r.Pixels}).paint()
	r.palette, r.faithful = paletteOf(f)
	return r
}

// PNG encodes r for a screen. A palette makes that several times faster, and the result smaller.
func (r *Raster) PNG() ([]byte, error) {
	if r.faithful {
		return EncodePNG(r.paletted())
	}
	return EncodePNG(r.Pixels)
}

// EncodePNG encodes img quickly.
func EncodePNG(img image.Image) ([]byte, error) {
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	return out.Bytes(), err
}

// paletteOf shares 256 colours among f's text, lines, markers and colour maps.
func paletteOf(f *figure.Figure) (palette color.Palette, faithful bool) {
	const greys, tints, enoughLevels = 16, 8, 100
	var maps []*colormap.Map
	lines, markers := 0, 0
	faithful = !f.HasForeign()
	for _, p := range f.Panels {
		lines, markers = max(lines, len(p.Lines)), max(markers, len(p.Markers))
		if p.Image == nil {
			continue
		}
		if m := p.Image.Scale.Colors(); !slices.ContainsFunc(maps, func(seen *colormap.Map) bool { return *seen == *m }) {
			maps = append(maps, m)
		}
	}
	ramp := func(from, to color.RGBA, steps int) {
		for i := range steps {
			palette = append(palette, colormap.Blend(from, to, float64(i)/float64(steps)))
		}
	}
	palette = append(palette, paper(), colormap.Blend(paper(), ink(), 0.1))
	ramp(ink(), paper(), greys)
	for i := range min(lines, colormap.SeriesColors) {
		ramp(colormap.Series(i), paper(), tints)
	}
	for i := range min(markers, 3) {
		ramp(colormap.Marker(i), ink(), tints/2)
	}
	room := 256 - len(palette)
	for _, m := range maps {
		levels := (room/len(maps) - 2) | 1 // odd, to keep the centre
		faithful = faithful && levels >= enoughLevels
		palette = append(palette, m.Invalid)
		for i := range levels {
			palette = append(palette, m.At(float64(i)/float64(levels-1)))
		}
	}
	return palette, faithful
}

// paletted returns r with each pixel's nearest colour in its palette.
func (r *Raster) paletted() *image.Paletted {
	const bits = 13
	out := image.NewPaletted(r.Pixels.Rect, r.palette)
	// Searching the palette is slow, and a figure has few colours: remember them by hash. None is zero, being opaque.
	var seen [1 << bits]uint32
	var index [1 << bits]uint8
	for i := range out.Pix {
		rgba := r.Pixels.Pix[4*i : 4*i+4]
		key := binary.LittleEndian.Uint32(rgba)
		slot := key * 2654435761 >> (32 - bits)
		for try := 0; try < 4 && seen[slot] != key && seen[slot] != 0; try++ {
			slot = (slot + 1) % (1 << bits)
		}
		if seen[slot] != key {
			seen[slot] = key
			index[slot] = uint8(r.palette.Index(color.RGBA{R: rgba[0], G: rgba[1], B: rgba[2], A: rgba[3]}))
		}
		out.Pix[i] = index[slot]
	}
	return out
}
