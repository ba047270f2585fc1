package mpi

import (
	"fmt"
	"reflect"
	"unsafe"
)

// An Op is how a reduction combines values. Slices and arrays are combined element by element.
type Op int

// The operations. And and Or are for bool, and the others for numbers.
const (
	Sum Op = iota
	Prod
	Min
	Max
	And
	Or
)

func (op Op) String() string {
	if op < Sum || op > Or {
		return fmt.Sprintf("Op(%d)", int(op))
	}
	return [...]string{"Sum", "Prod", "Min", "Max", "And", "Or"}[op]
}

// numbers returns the type of the numbers in a value, and their count.
func numbers(v reflect.Value) (t reflect.Type, count int) {
	if t, count = v.Type(), 1; t.Kind() == reflect.Slice {
		t, count = t.Elem(), v.Len()
	}
	for t.Kind() == reflect.Array {
		t, count = t.Elem(), count*t.Len()
	}
	return t, count
}

// start returns a copy of v to fold others into.
func (op Op) start(call string, v reflect.Value) reflect.Value {
	t, _ := numbers(v)
	if op.folder(t.Kind()) == nil {
		fail("%s cannot combine a %v; Sum, Prod, Min and Max take numbers or a slice of them, and And and Or take bool", call, v.Type())
	}
	return clone(v)
}

func clone(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	if v.Kind() == reflect.Slice {
		v = reflect.AppendSlice(c, v)
	}
	c.Set(v)
	return c
}

func (op Op) fold(call string, total, v reflect.Value) {
	t, count := numbers(total)
	if _, other := numbers(v); other != count {
		fail("%s has %d elements on this rank and %d on another; give all the same length", call, count, other)
	}
	first := func(v reflect.Value) unsafe.Pointer {
		if v.Kind() == reflect.Slice {
			return v.UnsafePointer()
		}
		return v.Addr().UnsafePointer()
	}
	op.folder(t.Kind())(first(total), first(v), count)
}

// A folder combines count values with as many others, in place.
type folder func(total, other unsafe.Pointer, count int)

// folder returns nil if the operation is not one of that kind's.
func (op Op) folder(kind reflect.Kind) folder {
	switch kind {
	case reflect.Bool:
		return map[Op]folder{And: ordered[uint8](Min), Or: ordered[uint8](Max)}[op]
	case reflect.Int, reflect.Int64:
		return ordered[int64](op)
	case reflect.Int32:
		return ordered[int32](op)
	case reflect.Int16:
		return ordered[int16](op)
	case reflect.Int8:
		return ordered[int8](op)
	case reflect.Uint, reflect.Uint64:
		return ordered[uint64](op)
	case reflect.Uint32:
		return ordered[uint32](op)
	case reflect.Uint16:
		return ordered[uint16](op)
	case reflect.Uint8:
		return ordered[uint8](op)
	case reflect.Float64:
		return ordered[float64](op)
	case reflect.Float32:
		return ordered[float32](op)
	case reflect.Complex128:
		return arithmetic[complex128](op)
	case reflect.Complex64:
		return arithmetic[complex64](op)
	}
	return nil
}

type realNumber interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func ordered[T realNumber](op Op) folder {
	switch op {
	case Min:
		return each(func(a, b T) T { return min(a, b) })
	case Max:
		return each(func(a, b T) T { return max(a, b) })
	}
	return arithmetic[T](op)
}

func arithmetic[T realNumber | complex64 | complex128](op Op) folder {
	switch op {
	case Sum:
		return each(func(a, b T) T { return a + b })
	case Prod:
		return each(func(a, b T) T { return a * b })
	}
	return nil
}

func each[T any](combine func(a, b T) T) folder {
	return func(total, other unsafe.Pointer, count int) {
		totals := unsafe.Slice((*T)(total), count)
		for i, x := range unsafe.Slice((*T)(other), count) {
			totals[i] = combine(totals[i], x)
		}
	}
}
