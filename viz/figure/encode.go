package figure

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
)

// MIMEType names the form of a figure from which a terminal draws it in characters. It is for use within one process:
// a front end should neither send it to Jupyter nor save it.
const MIMEType = "application/vnd.ripple.figure"

// Detail is the most values along an axis that the encoded form keeps.
const Detail = 256

// Encode returns f in the form MIMEType, with its data reduced to what characters can show.
// A figure with a foreign panel has no such form.
func (f *Figure) Encode() ([]byte, error) {
	small := *f
	small.Panels = slices.Clone(f.Panels)
	for i := range small.Panels {
		p := &small.Panels[i]
		if p.Foreign != nil {
			return nil, errors.New("a panel that draws itself cannot be encoded")
		}
		if p.Image != nil {
			p.Image = p.Image.Coarse(Detail, Detail)
		}
		p.Lines = slices.Clone(p.Lines)
		for k, l := range p.Lines {
			p.Lines[k] = p.Thinned(l, 2*Detail)
		}
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(small)
	return out.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Figure, error) {
	var f Figure
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&f); err != nil {
		return nil, fmt.Errorf("reading a figure: %w", err)
	}
	return &f, nil
}
