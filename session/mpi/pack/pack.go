// Package pack turns a cell's values into bytes for another rank, and back.
//
// Unlike gob it carries unexported fields, and it does not copy a slice of numbers. Both sides must
// know the type, and be the same kind of machine, as MPI's own bytes assume.
package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// maxDepth is how deep pointers may lead. Only a cycle goes deeper in practice.
const maxDepth = 100_000

// flat reports whether a type's values hold no pointers, so that their memory is all there is to them.
func flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return flat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !flat(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
}

func memory(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

func elements(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// bare reports whether a type travels as nothing but its elements' memory.
func bare(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && flat(t.Elem()) && t.Elem().Size() > 0
}

func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// field returns a struct's field, free of reflect's rules for unexported ones.
func field(v reflect.Value, i int) reflect.Value {
	return reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem()
}

// Bytes returns a value's bytes, which may be its own memory.
func Bytes(v reflect.Value) ([]byte, error) {
	if bare(v.Type()) {
		return elements(v), nil
	}
	return write(nil, addressable(v), 0)
}

// length counts from 1, and leaves 0 for nil.
func length(out []byte, v reflect.Value) []byte {
	if v.Kind() != reflect.String && v.IsNil() {
		return append(out, 0)
	}
	return binary.AppendUvarint(out, uint64(v.Len())+1)
}

func write(out []byte, v reflect.Value, depth int) (_ []byte, err error) {
	if depth++; depth > maxDepth {
		return nil, errors.New("its pointers form a cycle; send indices in their place")
	}
	if flat(v.Type()) {
		return append(out, memory(v)...), nil
	}
	add := func(part reflect.Value) {
		if err == nil {
			out, err = write(out, part, depth)
		}
	}
	switch v.Kind() {
	case reflect.String:
		out = append(length(out, v), v.String()...)
	case reflect.Slice:
		if out = length(out, v); bare(v.Type()) {
			return append(out, elements(v)...), nil
		}
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			add(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			add(field(v, i))
		}
	case reflect.Map:
		out = length(out, v)
		for key, value := range v.Seq2() {
			add(addressable(key))
			add(addressable(value))
		}
	case reflect.Pointer:
		if v.IsNil() {
			return append(out, 0), nil
		}
		out = append(out, 1)
		add(v.Elem())
	default:
		err = fmt.Errorf("it holds a %v; send numbers and strings, or slices, maps and structs of them", v.Type())
	}
	return out, err
}

// Value returns the value that Bytes was given. It may keep data as the value's memory, so
// data must be an allocation of its own.
func Value(t reflect.Type, data []byte) (reflect.Value, error) {
	v, r := reflect.New(t).Elem(), reader{data: data}
	if !bare(t) {
		r.read(v)
	} else if size := int(t.Elem().Size()); len(data) > 0 && len(data)%size == 0 {
		v.Set(reflect.SliceAt(t.Elem(), unsafe.Pointer(&data[0]), len(data)/size))
		r.data = nil
	}
	if r.short || len(r.data) > 0 {
		return v, fmt.Errorf("the sender's %v is another type of the same name; declare it in one cell for all ranks", t)
	}
	return v, nil
}

type reader struct {
	data  []byte
	short bool
}

func (r *reader) take(n int) (part []byte) {
	if r.short = r.short || n > len(r.data); !r.short {
		part, r.data = r.data[:n], r.data[n:]
	}
	return part
}

// length returns -1 for nil. Each element takes a byte at least, unless it is of a type that takes no memory.
func (r *reader) length(weightless bool) int {
	n, used := binary.Uvarint(r.data)
	if r.short = r.short || used <= 0 || !weightless && n > uint64(len(r.data)); r.short {
		return -1
	}
	r.take(used)
	return int(n) - 1
}

func (r *reader) read(v reflect.Value) {
	t := v.Type()
	if flat(t) {
		copy(memory(v), r.take(int(t.Size())))
		return
	}
	next := func(t reflect.Type) reflect.Value {
		part := reflect.New(t).Elem()
		r.read(part)
		return part
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(string(r.take(max(0, r.length(false)))))
	case reflect.Slice:
		if n := r.length(t.Elem().Size() == 0); n >= 0 {
			v.Set(reflect.MakeSlice(t, n, n))
		}
		if bare(t) {
			copy(elements(v), r.take(len(elements(v))))
			return
		}
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			r.read(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			r.read(field(v, i))
		}
	case reflect.Map:
		if n := r.length(t.Key().Size() == 0); n >= 0 {
			v.Set(reflect.MakeMapWithSize(t, n))
			for range n {
				v.SetMapIndex(next(t.Key()), next(t.Elem()))
			}
		}
	case reflect.Pointer:
		if present := r.take(1); len(present) == 1 && present[0] == 1 {
			v.Set(next(t.Elem()).Addr())
		}
	default:
		r.short = true
	}
}
