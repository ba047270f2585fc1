package terminal

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"math"
	"strings"
	"syscall"

	"github.com/mattn/go-sixel"
	"golang.org/x/image/draw"
	"golang.org/x/sys/unix"

	"github.com/ripple-hpc/ripple/viz/display"
)

// cellSize returns the size in pixels of a character on w. Where w does not tell, it errs on the small side, so that
// a picture stays inside its lines.
func cellSize(w io.Writer) image.Point {
	size := image.Pt(8, 16)
	file, ok := w.(syscall.Conn)
	if !ok {
		return size
	}
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // On failure the guess stands.
			s, err := unix.IoctlGetWinsize(int(fd), unix.TIOCGWINSZ)
			if err == nil && s.Col > 0 && s.Row > 0 && s.Xpixel >= s.Col && s.Ypixel >= s.Row {
				size = image.Pt(int(s.Xpixel/s.Col), int(s.Ypixel/s.Row))
			}
		})
	}
	return size
}

// shrink returns size scaled to fit in bounds, and by at most the given factor.
func shrink(size, bounds image.Point, factor float64) image.Point {
	factor = min(factor, float64(bounds.X)/float64(size.X), float64(bounds.Y)/float64(size.Y))
	scale := func(n int) int { return max(1, int(math.Round(float64(n)*factor))) }
	return image.Pt(scale(size.X), scale(size.Y))
}

// resize returns img at a new size, over white.
func resize(img image.Image, size image.Point) *image.RGBA {
	out := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(out, out.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(out, out.Rect, img, img.Bounds(), draw.Over, nil)
	return out
}

// graphics returns the escape codes that show a PNG or JPEG picture as pixels.
func graphics(picture []byte, d display.Data, p Protocol, room window) (body string, lines int, err error) {
	size, format, err := measure(picture)
	if err != nil {
		return "", 0, err
	}
	// A line of text is about 16 CSS pixels high, which tells how dense the screen is.
	factor := float64(room.cell.Y) / 16
	if d.Width > 0 {
		factor *= float64(d.Width) / float64(size.X)
	}
	size = shrink(size, image.Pt(room.columns*room.cell.X, room.rows*room.cell.Y), factor)
	lines = (size.Y + room.cell.Y - 1) / room.cell.Y

	var codes string
	switch p {
	case Kitty:
		// Kitty stretches a picture over whole cells, so take the columns that best keep its shape.
		lines = max(1, size.Y/room.cell.Y)
		columns := math.Round(float64(size.X*lines*room.cell.Y) / float64(size.Y*room.cell.X))
		codes, err = kittyCodes(picture, format, d.ID, min(max(1, int(columns)), room.columns), lines)
	case ITerm2:
		codes = fmt.Sprintf("\x1b]1337;File=inline=1;size=%d;width=%d;height=%d;preserveAspectRatio=1:%s\a",
			len(picture), (size.X+room.cell.X-1)/room.cell.X, lines, base64.StdEncoding.EncodeToString(picture))
	default:
		codes, err = sixelCodes(picture, size)
	}
	// Terminals differ on where a picture leaves the cursor. So scroll first to make room, and restore the cursor after.
	return fmt.Sprintf("%s\x1b[%dA\x1b7%s\x1b8\x1b[%dB", strings.Repeat("\n", lines), lines, codes, lines), lines, err
}

// kittyCodes follows https://sw.kovidgoyal.net/kitty/graphics-protocol/.
func kittyCodes(picture []byte, format, id string, columns, lines int) (string, error) {
	const chunk = 4096
	if format != "png" {
		img, err := decode(picture)
		if err != nil {
			return "", err
		}
		var converted bytes.Buffer
		if err := png.Encode(&converted, img); err != nil {
			return "", err
		}
		picture = converted.Bytes()
	}
	// q=2 stops replies, which would arrive as input. C=1 keeps the cursor still.
	keys := fmt.Sprintf("a=T,f=100,q=2,C=1,c=%d,r=%d,", columns, lines)
	if id != "" { // An image replaces the earlier one of its number, which is never zero.
		keys += fmt.Sprintf("i=%d,", crc32.ChecksumIEEE([]byte(id))|1)
	}
	var out strings.Builder
	rest := base64.StdEncoding.EncodeToString(picture)
	for ; len(rest) > chunk; rest, keys = rest[chunk:], "q=2," {
		fmt.Fprintf(&out, "\x1b_G%sm=1;%s\x1b\\", keys, rest[:chunk])
	}
	fmt.Fprintf(&out, "\x1b_G%sm=0;%s\x1b\\", keys, rest)
	return out.String(), nil
}

func sixelCodes(picture []byte, size image.Point) (string, error) {
	img, err := decode(picture)
	if err != nil {
		return "", err
	}
	// Sixels come in bands of six rows, and a band that passed the last line would scroll the screen.
	size = shrink(size, image.Pt(size.X, max(size.Y/6*6, 6)), 1)
	var out strings.Builder
	err = sixel.NewEncoder(&out).Encode(resize(img, size))
	return out.String(), err
}
