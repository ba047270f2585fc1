package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"
)

// Like the DSL's calls, a function here that fails panics with an error, which ends the cell at that line.

// MIMEMap holds values by MIME type.
type MIMEMap = map[string]any

// Text returns plain text.
func Text(text string) Data { return MakeData(MIMETypeText, text) }

// HTML returns a piece of HTML.
func HTML(html string) Data { return MakeData(MIMETypeHTML, html) }

// Markdown returns text in Markdown.
func Markdown(markdown string) Data { return MakeData(MIMETypeMarkdown, markdown) }

// JavaScript returns a script for the notebook's page to run.
func JavaScript(script string) Data { return MakeData(MIMETypeJavaScript, script) }

// Latex returns LaTeX. Source with no $, \[ or leading \begin of its own is taken as an inline formula.
func Latex(latex string) Data {
	marked := latex
	if !strings.Contains(latex, "$") && !strings.HasPrefix(latex, `\[`) && !strings.HasPrefix(latex, `\begin`) {
		marked = "$" + latex + "$"
	}
	return MakeData3(MIMETypeLatex, latex, marked)
}

// Math returns a LaTeX formula, set on a line of its own.
func Math(latex string) Data {
	return MakeData3(MIMETypeLatex, latex, "$$"+strings.Trim(latex, "$")+"$$")
}

// JSON returns any value that encoding/json can marshal, which JupyterLab shows as a tree.
func JSON(value any) Data { return MakeData(MIMETypeJSON, marshal(value)) }

// SVG returns an SVG drawing.
func SVG(svg string) Data { return MakeData(MIMETypeSVG, svg) }

// PNG returns the picture in the bytes of a PNG file.
func PNG(file []byte) Data { return MakeData(MIMETypePNG, file) }

// JPEG returns the picture in the bytes of a JPEG file.
func JPEG(file []byte) Data { return MakeData(MIMETypeJPEG, file) }

// PDF returns the document in the bytes of a PDF file.
func PDF(file []byte) Data { return MakeData(MIMETypePDF, file) }

// Image returns an image, as a PNG.
func Image(img image.Image) Data {
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		panic(fmt.Errorf("cannot display the image: %w", err))
	}
	return PNG(file.Bytes())
}

// File returns the content of a file. An empty mimeType is taken from the file's extension.
func File(mimeType, path string) Data {
	if mimeType == "" {
		mimeType, _, _ = strings.Cut(mime.TypeByExtension(filepath.Ext(path)), ";")
	}
	if mimeType == "" {
		panic(fmt.Errorf(`cannot tell what %s holds; name its MIME type, such as "text/plain"`, path))
	}
	content, err := os.ReadFile(path)
	if err != nil {
		panic(fmt.Errorf("cannot display the file: %w", err))
	}
	return MakeData(mimeType, content)
}

// MakeData returns content of any MIME type. The content is a string, a []byte, an io.Reader, or for a
// JSON type a value to marshal.
func MakeData(mimeType string, content any) Data {
	form := encode(mimeType, content)
	text := form
	if !IsText(mimeType) || mimeType == MIMETypeSVG {
		text = fmt.Appendf(nil, "[%s, %d bytes]", mimeType, len(form))
	}
	d := Data{Forms: map[string][]byte{MIMETypeText: text}}
	d.Forms[mimeType] = form
	return d
}

// MakeData3 is MakeData, with the text to show where the MIME type cannot be.
func MakeData3(mimeType, text string, content any) Data {
	d := Text(text)
	d.Forms[mimeType] = encode(mimeType, content)
	return d
}

// Any is MakeData, or Auto if mimeType is empty.
func Any(mimeType string, content any) Data {
	if mimeType == "" {
		return Auto(content)
	}
	return MakeData(mimeType, content)
}

// MIME returns one thing in several forms. Of the metadata, it keeps an image's "width" and "height".
func MIME(forms, metadata MIMEMap) Data {
	d := Data{Forms: map[string][]byte{}}
	for mimeType, content := range forms {
		d.Forms[mimeType] = encode(mimeType, content)
		if size, ok := metadata[mimeType].(MIMEMap); ok {
			d.Width, _ = size["width"].(int)
			d.Height, _ = size["height"].(int)
		}
	}
	return d
}

// WithID returns d under an ID, by which Update can replace it once it is shown.
func (d Data) WithID(id string) Data {
	d.ID = id
	return d
}

// String returns the plain text form.
func (d Data) String() string { return string(d.Forms[MIMETypeText]) }

// Size returns the number of bytes in all the forms.
func (d Data) Size() (n int) {
	for _, form := range d.Forms {
		n += len(form)
	}
	return n
}

// IsJSON reports whether content of a MIME type is JSON.
func IsJSON(mimeType string) bool {
	return mimeType == MIMETypeJSON || strings.HasPrefix(mimeType, "application/") && strings.HasSuffix(mimeType, "+json")
}

// IsText reports whether content of a MIME type is text.
func IsText(mimeType string) bool {
	return strings.HasPrefix(mimeType, "text/") || strings.HasSuffix(mimeType, "+xml") ||
		mimeType == MIMETypeJavaScript || IsJSON(mimeType)
}

func encode(mimeType string, content any) []byte {
	switch content := content.(type) {
	case string:
		return []byte(content)
	case []byte:
		return bytes.Clone(content)
	case io.Reader:
		form, err := io.ReadAll(content)
		if err != nil {
			panic(fmt.Errorf("cannot read what is to be displayed: %w", err))
		}
		return form
	}
	switch {
	case IsJSON(mimeType):
		return marshal(content)
	case IsText(mimeType):
		return fmt.Append(nil, content)
	}
	panic(fmt.Errorf("cannot display a %T as %s; give the bytes of the file", content, mimeType))
}

func marshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Errorf("cannot display the value as JSON: %w", err))
	}
	return text
}
