package terminal

import (
	"image/color"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/ripple-hpc/ripple/viz/figure"
)

// A cell is one place for a character. A colour with no alpha is the terminal's own.
type cell struct {
	text   string // "" is blank
	fg, bg color.RGBA
	taken  bool // by the wide character to its left
}

// A canvas is a rectangle of characters. Drawing outside it does nothing.
type canvas struct {
	columns, rows int
	cells         []cell
	protocol      Protocol
	colored       bool
}

func newCanvas(columns, rows int, p Protocol) *canvas {
	return &canvas{columns: columns, rows: rows, cells: make([]cell, columns*rows), protocol: p, colored: p != Shades}
}

func (c *canvas) at(x, y int) *cell {
	if x < 0 || x >= c.columns || y < 0 || y >= c.rows {
		return new(cell)
	}
	return &c.cells[y*c.columns+x]
}

// write puts text at (x, y), as far as it fits, and returns the column after it.
func (c *canvas) write(x, y int, text string, fg color.RGBA) int {
	for g := uniseg.NewGraphemes(figure.Clean(text)); g.Next() && x+g.Width() <= c.columns; x += g.Width() {
		*c.at(x, y) = cell{text: g.Str(), fg: fg}
		for i := 1; i < g.Width(); i++ {
			*c.at(x+i, y) = cell{taken: true}
		}
	}
	return x
}

// label writes text in the terminal's own colour.
func (c *canvas) label(x, y int, text string) int { return c.write(x, y, text, color.RGBA{}) }

// centre writes text centred on the columns from x to x+width, and cut to fit them.
func (c *canvas) centre(x, y, width int, text string) {
	text = figure.Clean(text)
	for n := width; uniseg.StringWidth(text) > width && n > 0; n-- {
		text = figure.Shorten(text, n)
	}
	c.label(x+(width-uniseg.StringWidth(text))/2, y, text)
}

// halves colours the upper and the lower half of a cell.
func (c *canvas) halves(x, y int, upper, lower color.RGBA) {
	*c.at(x, y) = cell{text: "▀", fg: upper, bg: lower}
}

// text returns the canvas as lines, less any blank ones at the end. Each line ends in the terminal's own colours.
func (c *canvas) text() string {
	var out []byte
	for y := range c.rows {
		row := c.cells[y*c.columns : (y+1)*c.columns]
		for len(row) > 0 && row[len(row)-1] == (cell{}) {
			row = row[:len(row)-1]
		}
		var pen cell
		for _, here := range row {
			if c.colored && here.fg != pen.fg {
				out, pen.fg = appendColor(out, '3', here.fg, c.protocol), here.fg
			}
			if c.colored && here.bg != pen.bg {
				out, pen.bg = appendColor(out, '4', here.bg, c.protocol), here.bg
			}
			if here.text == "" && !here.taken {
				here.text = " "
			}
			out = append(out, here.text...)
		}
		if pen != (cell{}) {
			out = append(out, "\x1b[0m"...)
		}
		out = append(out, '\n')
	}
	return strings.TrimRight(string(out), "\n") + "\n"
}
