package terminal

import (
	"image"
	"image/color"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/ripple-hpc/ripple/viz/colormap"
	"github.com/ripple-hpc/ripple/viz/figure"
)

// sketchPicture draws pixels in characters, and writes the words over them.
func sketchPicture(img image.Image, words []figure.Word, room window, p Protocol) *canvas {
	size := shrink(img.Bounds().Size(), image.Pt(room.columns, 2*room.rows), 1)
	small := resize(img, size)
	c := newCanvas(size.X, (size.Y+1)/2, p)
	for y := range c.rows {
		for x := range c.columns {
			upper, lower := small.RGBAAt(x, 2*y), small.RGBAAt(x, 2*y+1)
			if c.colored {
				c.halves(x, y, upper, lower)
				continue
			}
			lower = small.RGBAAt(x, min(2*y+1, size.Y-1))
			light, _, _, _ := color.GrayModel.Convert(colormap.Blend(upper, lower, 0.5)).RGBA()
			c.at(x, y).text = shade(1-float64(light)/0xffff, false)
		}
	}
	writeWords(c, words)
	return c
}

// writeWords writes black on white. Words that were a line apart can meet in one row: then the one drawn earlier,
// such as an axis's label before its numbers, moves down, or is left out.
func writeWords(c *canvas, words []figure.Word) {
	var taken []image.Rectangle
	for _, w := range slices.Backward(words) {
		lines := []string{w.Text}
		if w.Upright && w.Text != "" {
			lines = strings.Split(w.Text, "")
		}
		width := uniseg.StringWidth(lines[0])
		box := image.Rect(0, 0, width, len(lines)).Add(image.Pt(
			max(min(index(w.At.X, c.columns)-width/2, c.columns-width), 0), c.rows-1-index(w.At.Y, c.rows)-len(lines)/2))
		if slices.ContainsFunc(taken, box.Overlaps) {
			if box = box.Add(image.Pt(0, 1)); slices.ContainsFunc(taken, box.Overlaps) {
				continue
			}
		}
		taken = append(taken, box)
		for i, line := range lines {
			y := box.Min.Y + i
			for x := c.write(box.Min.X, y, line, color.RGBA{A: 255}) - 1; x >= box.Min.X; x-- {
				c.at(x, y).bg = color.RGBA{R: 255, G: 255, B: 255, A: 255}
			}
		}
	}
}
