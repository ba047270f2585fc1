// Package generics holds stand-ins for the generic functions and methods of the standard library. Compiled code has
// no instances for a cell's types, so cells run these from source, like their own generic functions.
//
// A stand-in has the type parameters and the signature of the original, with the receiver first. Each file is
// checked by itself, so it can use the library, generics included, but not another file.
package generics

import (
	"embed"
	"path"
	"strings"
)

//go:embed *.go
var files embed.FS

// Source returns the text of the stand-ins for a package, or "" if it has none.
func Source(importPath string) string {
	text, _ := files.ReadFile(path.Base(strings.TrimSuffix(importPath, "/v2")) + ".go")
	return string(text)
}

// Name returns the name of the stand-in for a function or, if receiver is not empty, for a method.
func Name(pkgName, receiver, name string) string {
	return strings.ToUpper(pkgName[:1]) + pkgName[1:] + receiver + name
}
