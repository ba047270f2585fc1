package figure

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"image"
	"slices"
)

// MIMEType names the form of a figure from which a terminal draws it in characters. It is for use within one process:
// a front end should neither send it to Jupyter nor save it.
const MIMEType = "application/vnd.ripple.figure"

// MotionType is the MIME type of pictures that replace each other. No form has it: a screen wants it to say that
// someone is watching, so that an animation is worth playing.
const MotionType = "multipart/x-mixed-replace"

// Detail is the most values along an axis that a coarse figure keeps.
const Detail = 256

// A Sketch is what the form MIMEType holds: either a figure with no foreign panel, or a flat picture.
type Sketch struct {
	Figure *Figure
	Flat   *Flat
}

// A Flat is a picture with its text kept apart.
type Flat struct {
	Pixels *image.RGBA
	Words  []Word
}

// A Word is text centred on a place in a picture.
type Word struct {
	Text    string
	At      Point
	Upright bool // turned by a right angle
}

// HasForeign says that some panel draws itself.
func (f *Figure) HasForeign() bool {
	return slices.ContainsFunc(f.Panels, func(p Panel) bool { return p.Foreign != nil })
}

// Coarse returns f with its data reduced to what characters can show.
func (f *Figure) Coarse() *Figure {
	small := *f
	small.Panels = slices.Clone(f.Panels)
	for i := range small.Panels {
		p := &small.Panels[i]
		if p.Image != nil {
			p.Image = p.Image.Coarse(Detail, Detail)
		}
		if p.Backdrop != nil {
			p.Backdrop = p.Backdrop.Averaged(Detail, Detail)
		}
		p.Lines = slices.Clone(p.Lines)
		for k, l := range p.Lines {
			p.Lines[k] = p.Thinned(l, 2*Detail)
		}
	}
	return &small
}

// Encode returns s in the form MIMEType.
func (s Sketch) Encode() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(s)
	return out.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(data []byte) (Sketch, error) {
	var s Sketch
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return s, fmt.Errorf("reading a figure: %w", err)
	}
	if s.Figure == nil && s.Flat == nil {
		return s, errors.New("reading a figure: it is empty")
	}
	return s, nil
}
