// Package library holds the generated bindings and type data of the standard library and gonum. It stands apart
// from package symbols so that a change to Ripple's own packages does not compile all this again.
package library

import _ "embed" // for Archive

// Archive is a zip file of type data and doc comments.
//
//go:embed packages.zip
var Archive string
