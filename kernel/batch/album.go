package batch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ripple-hpc/ripple/internal/atomicfile"
	"github.com/ripple-hpc/ripple/session"
	"github.com/ripple-hpc/ripple/viz/display"
)

// An album saves figures as NAME-001.png and so on. A figure that is updated keeps its number.
type album struct {
	session.Discard
	dir, name string
	files     []string             // of each figure so far
	numbers   map[string]int       // by display ID
	updated   map[int]display.Data // the latest state of figures whose files are out of date
	err       error
}

func newAlbum(dir, name string) *album {
	return &album{dir: dir, name: name, numbers: map[string]int{}, updated: map[int]display.Data{}}
}

type format struct{ mime, extension string }

// formats lists the forms that make a figure, best first.
func formats() []format {
	return []format{
		{"image/gif", ".gif"}, {display.MIMETypePNG, ".png"}, {display.MIMETypeSVG, ".svg"},
		{display.MIMETypeJPEG, ".jpg"}, {display.MIMETypePDF, ".pdf"},
	}
}

func formatOf(d display.Data) (format, bool) {
	for _, f := range formats() {
		if _, ok := d.Forms[f.mime]; ok {
			return f, true
		}
	}
	return format{}, false
}

func (a *album) Wants(mime string) bool {
	return slices.ContainsFunc(formats(), func(f format) bool { return f.mime == mime })
}

func (a *album) Result(d display.Data) { a.Show(d) }

func (a *album) Show(d display.Data) {
	if _, ok := formatOf(d); !ok {
		return
	}
	a.saveUpdates()
	a.files = append(a.files, "")
	if d.ID != "" {
		a.numbers[d.ID] = len(a.files)
	}
	a.save(len(a.files), d)
}

func (a *album) Update(d display.Data) {
	if number, ok := a.numbers[d.ID]; ok {
		a.updated[number] = d
	} else {
		a.Show(d)
	}
}

func (a *album) save(number int, d display.Data) {
	f, ok := formatOf(d)
	if !ok {
		return
	}
	path := filepath.Join(a.dir, fmt.Sprintf("%s-%03d%s", a.name, number, f.extension))
	if err := atomicfile.Write(path, d.Forms[f.mime]); err != nil {
		a.err = cmp.Or(a.err, fmt.Errorf("cannot save a figure: %w", err))
		return
	}
	// An animation that a terminal plays starts as a PNG and ends as a GIF.
	if earlier := a.files[number-1]; earlier != "" && earlier != path {
		_ = os.Remove(earlier)
	}
	a.files[number-1] = path
}

func (a *album) saveUpdates() {
	for number, d := range a.updated {
		a.save(number, d)
	}
	clear(a.updated)
}

// finish saves the last updates, and returns the first failure.
func (a *album) finish() error {
	a.saveUpdates()
	return a.err
}
