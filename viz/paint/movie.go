package paint

import (
	"bytes"
	_ "embed" // for the player's template
	"encoding/base64"
	"html/template"
	"image"
	"image/gif"
	"time"
)

//go:embed player.html
var playerTemplate string

// A Player gathers the frames of an animation for a page.
type Player struct {
	frames []template.HTMLAttr
	size   image.Point
}

// Add appends a frame.
func (p *Player) Add(frame *Raster) error {
	data, err := frame.PNG()
	// Base 64 needs no escaping, which would turn each + into five bytes.
	source := template.HTMLAttr(`src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(data) + `"`)
	p.frames, p.size = append(p.frames, source), frame.Size
	return err
}

// HTML returns the player, which must have a frame. It fetches nothing and has no ids or global names, so any number
// of them work in a notebook or an exported page. Where scripts are refused, it shows the last frame.
func (p *Player) HTML(description string, period time.Duration) ([]byte, error) {
	t, err := template.New("player").Parse(playerTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, struct {
		Description  string
		Frames       []template.HTMLAttr
		Last, Width  int
		Milliseconds int64
	}{description, p.frames, len(p.frames) - 1, p.size.X, period.Milliseconds()})
	return out.Bytes(), err
}

// A GIF gathers the frames of an animation for a file.
type GIF struct{ frames []*image.Paletted }

// Add appends a frame.
func (g *GIF) Add(frame *Raster) { g.frames = append(g.frames, frame.paletted()) }

// Encode returns the animation, which loops.
func (g *GIF) Encode(period time.Duration) ([]byte, error) {
	movie := &gif.GIF{Image: g.frames}
	for _, frame := range g.frames {
		movie.Delay = append(movie.Delay, int(period/(10*time.Millisecond)))
		// A frame with a value that is not finite is taller, by its legend.
		movie.Config.Width = max(movie.Config.Width, frame.Rect.Dx())
		movie.Config.Height = max(movie.Config.Height, frame.Rect.Dy())
	}
	var out bytes.Buffer
	err := gif.EncodeAll(&out, movie)
	return out.Bytes(), err
}
