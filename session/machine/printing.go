package machine

import (
	"fmt"
	"reflect"
	"strings"
)

// Sprint is fmt.Sprint, but it panics on a value that contains itself.
func Sprint(a ...any) string { return fmt.Sprint(finite(a)...) }

// maxNesting is deeper than any value that could be read, and far short of overflowing the stack.
const maxNesting = 10000

// finite panics if fmt would recurse for ever on one of the values, which would end the process.
func finite(a []any) []any {
	for _, v := range a {
		if endless(reflect.ValueOf(v), 0) {
			Fail("cannot print a map or slice that contains itself; print its parts")
		}
	}
	return a
}

// finiteFor lets a format through that looks inside no value.
func finiteFor(format string, a []any) []any {
	if strings.Count(format, "%") == strings.Count(format, "%T")+strings.Count(format, "%p") {
		return a
	}
	return finite(a)
}

// endless follows what fmt follows: not pointers below the top, and nothing that prints itself.
func endless(v reflect.Value, depth int) bool {
	if depth > maxNesting {
		return true
	}
	if !v.IsValid() || flat(v.Type()) || v.CanInterface() && printsItself(v.Type()) {
		return false
	}
	switch v.Kind() {
	case reflect.Pointer:
		return depth == 0 && endless(v.Elem(), 1)
	case reflect.Interface:
		return endless(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			if endless(v.Field(i), depth+1) {
				return true
			}
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		if flat(v.Type().Elem()) {
			return false
		}
		for _, element := range v.Seq2() {
			if endless(element, depth+1) {
				return true
			}
		}
	}
	return false
}

func flat(t reflect.Type) bool { return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String }

func printsItself(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[fmt.Stringer]()) || t.Implements(reflect.TypeFor[error]()) ||
		t.Implements(reflect.TypeFor[fmt.Formatter]())
}

// Print is the built-in print or, if line is set, println.
func (m *Machine) Print(line bool, args []any) {
	texts := make([]string, len(args))
	for i, arg := range args {
		switch v := reflect.ValueOf(arg); v.Kind() {
		case reflect.Slice:
			texts[i] = fmt.Sprintf("[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
		case reflect.Pointer, reflect.UnsafePointer:
			texts[i] = fmt.Sprintf("%#x", v.Pointer())
		case reflect.Struct: // the two words of an interface, or the one of a function
			words := make([]string, v.NumField())
			for k := range words {
				words[k] = fmt.Sprintf("%#x", v.Field(k).Pointer())
			}
			if texts[i] = strings.Join(words, ","); len(words) > 1 {
				texts[i] = "(" + texts[i] + ")"
			}
		default:
			texts[i] = fmt.Sprint(arg)
		}
	}
	if line {
		fmt.Fprintln(m.streams.stderr, strings.Join(texts, " "))
	} else {
		fmt.Fprint(m.streams.stderr, strings.Join(texts, ""))
	}
}
