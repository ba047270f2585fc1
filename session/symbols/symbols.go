// Package symbols holds what cells know of compiled packages: types, values and doc comments.
package symbols

// Doc returns the doc comment of a name ("Println", "Builder.Len"), or of the package if name is empty.
func Doc(pkgPath, name string) string { return "" }

// Paths lists the packages that can be imported.
func Paths() []string { return nil }
