// Package native joins a hand-written function in C, CUDA or HIP to a Go signature. It reads the signature,
// writes the wrapper that the engine calls, and finds the user's line in what a compiler says.
package native

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/codegen"
)

// C is the language of kernels for the CPU. The others are named as their back ends are.
const C = "c"

// Kernel is a function's source and its signature.
type Kernel struct {
	Language, Name, Source string
	Parameters             []Type
	Result                 Type // if it is a slice, it has a value for each rank
	Single                 bool // its fields are float32
}

// Type is a number, a slice of numbers or a field. The zero value is no result.
type Type struct {
	Element string // as Go spells it
	Slice   bool
}

const field = "*Field"

type number struct {
	inGo reflect.Type
	inC  string
}

func numbers() map[string]number {
	return map[string]number{
		"float64": {reflect.TypeFor[float64](), "double"}, "float32": {reflect.TypeFor[float32](), "float"},
		"int": {reflect.TypeFor[int](), "long"}, "int64": {reflect.TypeFor[int64](), "long"}, "int32": {reflect.TypeFor[int32](), "int"},
		"uint": {reflect.TypeFor[uint](), "unsigned long"}, "uint64": {reflect.TypeFor[uint64](), "unsigned long"},
		"uint32": {reflect.TypeFor[uint32](), "unsigned"}, "uint8": {reflect.TypeFor[uint8](), "unsigned char"},
		"byte": {reflect.TypeFor[byte](), "unsigned char"}, "bool": {reflect.TypeFor[bool](), "bool"},
	}
}

// IsField reports whether t is *Field.
func (t Type) IsField() bool { return t.Element == field }

// Go returns the type of a number or a slice.
func (t Type) Go() reflect.Type {
	if t.Slice {
		return reflect.SliceOf(numbers()[t.Element].inGo)
	}
	return numbers()[t.Element].inGo
}

func (t Type) String() string {
	if t.Slice {
		return "[]" + t.Element
	}
	return t.Element
}

// TakesFields reports whether any parameter is a field.
func (k *Kernel) TakesFields() bool { return slices.ContainsFunc(k.Parameters, Type.IsField) }

// Parse reads a signature such as "dot(a, b []float64, n int) float64". The word func may come first.
func Parse(language, signature, source string) (*Kernel, error) {
	if !slices.Contains([]string{C, string(codegen.Target), string(codegen.CUDA), string(codegen.HIP)}, language) {
		return nil, fmt.Errorf("there are no kernels in %q; use c, omptarget, cuda or hip", language)
	}
	signature = strings.TrimPrefix(strings.TrimSpace(signature), "func ")
	var function *ast.FuncDecl
	if file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func "+signature, 0); err == nil && len(file.Decls) == 1 {
		function, _ = file.Decls[0].(*ast.FuncDecl)
	}
	if function == nil || function.Body != nil || function.Recv != nil || function.Type.TypeParams != nil {
		return nil, fmt.Errorf("a kernel needs a Go signature, and %q is none; write one such as dot(a, b []float64, n int) float64", signature)
	}
	k := &Kernel{Language: language, Name: function.Name.Name, Source: source}
	var err error
	if k.Parameters, err = typesOf(function.Type.Params); err != nil {
		return nil, err
	}
	results, err := typesOf(function.Type.Results)
	switch {
	case err != nil:
		return nil, err
	case len(results) > 1 || len(results) == 1 && results[0].IsField():
		return nil, errors.New("a kernel returns at most one number; pass it a slice or a field to fill")
	case len(results) == 1:
		k.Result = results[0]
	}
	if k.Result.Slice && !k.TakesFields() {
		return nil, errors.New("a kernel cannot return a slice, but for one value from each rank if it takes fields; pass it a slice to fill")
	}
	if regexp.MustCompile(`__global__[^;{]*\b` + regexp.QuoteMeta(k.Name) + `\s*\(`).MatchString(withoutComments(source)) {
		return nil, fmt.Errorf("%s is __global__, and Go does not know how to launch it; rename it, and write a plain function %[1]s that does", k.Name)
	}
	return k, nil
}

func withoutComments(source string) string {
	return regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`).ReplaceAllString(source, " ")
}

func typesOf(list *ast.FieldList) (all []Type, err error) {
	if list == nil {
		return nil, nil
	}
	for _, f := range list.List {
		var t Type
		text := types.ExprString(f.Type)
		t.Element, t.Slice = strings.CutPrefix(text, "[]")
		if _, known := numbers()[t.Element]; !known && text != field {
			return nil, fmt.Errorf("a kernel cannot take or return %s; use *Field, or a number or a slice of %s",
				text, strings.Join(slices.Sorted(maps.Keys(numbers())), ", "))
		}
		all = append(all, slices.Repeat([]Type{t}, max(1, len(f.Names)))...)
	}
	return all, nil
}
