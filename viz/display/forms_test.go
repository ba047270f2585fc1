package display

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type formula struct{ n int }

func (formula) Latex() string { return "x^2" }
func (formula) HTML() string  { return "x<sup>2</sup>" }

func TestForms(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.SVG")
	if err := os.WriteFile(path, []byte("<svg/>"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		data             Data
		mime, form, text string
	}{
		{HTML("<b>"), MIMETypeHTML, "<b>", "<b>"},
		{Latex("x"), MIMETypeLatex, "$x$", "x"},
		{Latex("so $x$"), MIMETypeLatex, "so $x$", "so $x$"},
		{Math("$x$"), MIMETypeLatex, "$$x$$", "$x$"},
		{JSON("a"), MIMETypeJSON, `"a"`, `"a"`},
		{Any(MIMETypePDF, strings.NewReader("%PDF")), MIMETypePDF, "%PDF", "[application/pdf, 4 bytes]"},
		{File("", path), MIMETypeSVG, "<svg/>", "[image/svg+xml, 6 bytes]"},
		{Auto(formula{3}), MIMETypeLatex, "$x^2$", "{3}"},
		{Auto(formula{3}), MIMETypeHTML, "x<sup>2</sup>", "{3}"},
	} {
		if form := string(c.data.Forms[c.mime]); form != c.form || c.data.String() != c.text {
			t.Errorf("%s is %q with text %q, want %q and %q", c.mime, form, c.data, c.form, c.text)
		}
	}
	size, err := png.DecodeConfig(bytes.NewReader(Auto(image.NewGray(image.Rect(0, 0, 3, 2))).Forms[MIMETypePNG]))
	if err != nil || size.Width != 3 || size.Height != 2 {
		t.Errorf("the image is %v, %v", size, err)
	}
}
