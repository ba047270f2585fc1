// Package display describes rich output: one thing in several MIME forms, of
// which each front end shows the best that it can. It draws nothing itself.
package display

// The MIME types that Ripple's front ends know.
const (
	MIMETypeHTML       = "text/html"
	MIMETypeJavaScript = "application/javascript"
	MIMETypeJPEG       = "image/jpeg"
	MIMETypeJSON       = "application/json"
	MIMETypeLatex      = "text/latex"
	MIMETypeMarkdown   = "text/markdown"
	MIMETypePNG        = "image/png"
	MIMETypePDF        = "application/pdf"
	MIMETypeSVG        = "image/svg+xml"
	MIMETypeText       = "text/plain"
)

// Data is one piece of output.
type Data struct {
	// Forms holds the raw bytes for each MIME type.
	Forms map[string][]byte
	// Width and Height give an image's size on the page, in CSS pixels. Zero
	// leaves it at its own size.
	Width, Height int
	// ID, when set, lets a later Data replace this one in place.
	ID string
}

// A Screen is where output goes.
type Screen interface {
	// Show adds d to the output.
	Show(d Data)
	// Update replaces the output that was shown with the same ID.
	Update(d Data)
}
