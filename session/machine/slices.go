package machine

import (
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// A Slice is any slice, seen from inside.
type Slice struct {
	data        unsafe.Pointer
	length, cap int
}

func (s *Slice) as(t reflect.Type) reflect.Value { return reflect.NewAt(t, unsafe.Pointer(s)).Elem() }

// Slices implements the operations on one slice type.
type Slices struct {
	Type reflect.Type
	Bounds
}

// Make is the built-in function.
func (t Slices) Make(length, capacity int) (s Slice) {
	size := t.Type.Elem().Size()
	if !addressable(length, size) {
		Fail("makeslice: len out of range")
	}
	if !addressable(capacity, size) || capacity < length {
		Fail("makeslice: cap out of range")
	}
	reserve(capacity * int(size))
	s.as(t.Type).Set(reflect.MakeSlice(t.Type, length, capacity))
	return s
}

// Extend returns s with n more elements, growing it as append does.
func (t Slices) Extend(s Slice, n int) Slice {
	if n > s.cap-s.length {
		s = t.grow(s, n)
	}
	s.length += n
	return s
}

func (t Slices) grow(s Slice, n int) Slice {
	size := t.Type.Elem().Size()
	if !addressable(s.length+n, size) {
		Fail("growslice: len out of range")
	}
	reserve(max(s.length+n, s.cap+s.cap/4) * int(size))
	s.as(t.Type).Grow(n)
	return s
}

// Append is append(s, more...).
func (t Slices) Append(s, more Slice) Slice {
	longer := t.Extend(s, more.length)
	t.Copy(t.Cut(longer, s.length, longer.length), more)
	return longer
}

// Copy is the built-in function.
func (t Slices) Copy(to, from Slice) int { return reflect.Copy(to.as(t.Type), from.as(t.Type)) }

// Cut is s[low:high].
func (t Slices) Cut(s Slice, low, high int) Slice {
	t.Check("capacity", s.cap, low, high)
	return t.part(s.data, low, high, s.cap)
}

// Cut3 is s[low:high:limit].
func (t Slices) Cut3(s Slice, low, high, limit int) Slice {
	t.Check("capacity", s.cap, low, high, limit)
	return t.part(s.data, low, high, limit)
}

// CutArray is array[low:high].
func (t Slices) CutArray(array unsafe.Pointer, length, low, high int) Slice {
	t.Check("length", length, low, high)
	return t.part(array, low, high, length)
}

// CutArray3 is array[low:high:limit].
func (t Slices) CutArray3(array unsafe.Pointer, length, low, high, limit int) Slice {
	t.Check("length", length, low, high, limit)
	return t.part(array, low, high, limit)
}

func (t Slices) part(data unsafe.Pointer, low, high, limit int) Slice {
	if low < limit { // a pointer just past the end would keep the next object alive
		data = unsafe.Add(data, low*int(t.Type.Elem().Size()))
	}
	return Slice{data, high - low, limit - low}
}

// Array converts s to a pointer to an array.
func (s Slice) Array(length int) unsafe.Pointer {
	if s.length < length {
		failf("cannot convert slice with length %d to array or pointer to array with length %d", s.length, length)
	}
	return s.data
}

// Element returns the address of an element whose index has been checked.
func (s Slice) Element(i, size int) unsafe.Pointer { return unsafe.Add(s.data, i*size) }

// At is unsafe.Slice.
func (t Slices) At(data unsafe.Pointer, length int) Slice {
	size := t.Type.Elem().Size()
	if !addressable(length, size) || data != nil && uintptr(length)*size > -uintptr(data) {
		Fail("unsafe.Slice: len out of range")
	}
	if data == nil && length > 0 {
		Fail("unsafe.Slice: ptr is nil and len is not zero")
	}
	return Slice{data, length, length}
}

// Concatenate is + on strings.
func Concatenate(a, b string) string {
	reserve(len(a) + len(b))
	return a + b
}

// NextRune returns the rune at byte i of s, and where the next one starts.
func NextRune(s string, i int) (rune, int) {
	r, size := utf8.DecodeRuneInString(s[i:])
	return r, i + size
}
