package array

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Kind is a way of writing a number in bytes.
type Kind int

// The kinds.
const (
	Float Kind = iota // IEEE 754
	Signed
	Unsigned
	IBM // System/360's hexadecimal floating point
)

// Number is the type of an array's elements. Its Size in bytes is 1, 2, 3, 4 or 8, as its Kind allows.
type Number struct {
	Kind      Kind
	Size      int
	BigEndian bool
}

func (n Number) String() string {
	return fmt.Sprint([...]string{"float", "int", "uint", "IBM float"}[n.Kind], 8*n.Size)
}

// Real is a type in which fields are stored.
type Real interface{ float32 | float64 }

type plain interface {
	Real | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// view reads bytes as numbers. Every processor that Ripple runs on is little-endian.
func view[T plain](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}

// swap turns numbers between n's byte order and the processor's.
func (n Number) swap(data []byte) {
	switch {
	case !n.BigEndian:
	case n.Size == 4:
		words := view[uint32](data)
		for i, word := range words {
			words[i] = bits.ReverseBytes32(word)
		}
	case n.Size == 8:
		words := view[uint64](data)
		for i, word := range words {
			words[i] = bits.ReverseBytes64(word)
		}
	default:
		for number := range slices.Chunk(data, n.Size) {
			slices.Reverse(number)
		}
	}
}

// decoder returns the function that fills a row with every step-th number of data, which has been swapped.
func decoder[T Real](n Number) func(row []T, data []byte, step int) {
	switch n.BigEndian = false; n {
	case Number{Kind: Float, Size: 8}:
		return gather[T, float64]
	case Number{Kind: Float, Size: 4}:
		return gather[T, float32]
	case Number{Kind: Signed, Size: 8}:
		return gather[T, int64]
	case Number{Kind: Signed, Size: 4}:
		return gather[T, int32]
	case Number{Kind: Signed, Size: 2}:
		return gather[T, int16]
	case Number{Kind: Signed, Size: 1}:
		return gather[T, int8]
	case Number{Kind: Unsigned, Size: 8}:
		return gather[T, uint64]
	case Number{Kind: Unsigned, Size: 4}:
		return gather[T, uint32]
	case Number{Kind: Unsigned, Size: 2}:
		return gather[T, uint16]
	case Number{Kind: Unsigned, Size: 1}:
		return gather[T, uint8]
	}
	return func(row []T, data []byte, step int) {
		for i := range row {
			var word uint32
			for k, b := range data[i*step*n.Size:][:n.Size] {
				word |= uint32(b) << (8 * k)
			}
			row[i] = T(n.value(word))
		}
	}
}

// value decodes the numbers that Go has no type for.
func (n Number) value(word uint32) float64 {
	power := func(exponent int) float64 { return math.Float64frombits(uint64(1023+exponent) << 52) }
	switch n.Kind {
	case Signed: // of three bytes
		return float64(int32(word<<8) >> 8)
	case Unsigned:
		return float64(word)
	case IBM: // a sign, a power of 16 in excess of 64, and a fraction of 24 bits
		return math.Copysign(float64(word&0xffffff)*power(4*(int(word>>24&0x7f)-64)-24), float64(int32(word)))
	}
	sign, exponent, fraction := float64(int16(word)), int(word>>10&0x1f), float64(word&0x3ff) // half precision
	switch {
	case exponent == 0:
		return math.Copysign(fraction*power(-24), sign)
	case exponent < 0x1f:
		return math.Copysign((1024+fraction)*power(exponent-25), sign)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func gather[T Real, From plain](row []T, data []byte, step int) {
	from := view[From](data)
	if same, ok := any(&row).(*[]From); ok && step == 1 {
		copy(*same, from)
		return
	}
	for i := range row {
		row[i] = T(from[i*step])
	}
}

// encoder is the reverse of decoder. Only floats of 4 and 8 bytes are written.
func encoder[T Real](n Number) func(row []T, data []byte, step int) {
	if n.Size == 4 {
		return scatter[T, float32]
	}
	return scatter[T, float64]
}

func scatter[T, To Real](row []T, data []byte, step int) {
	to := view[To](data)
	if same, ok := any(&row).(*[]To); ok && step == 1 {
		copy(to, *same)
		return
	}
	for i, x := range row {
		to[i*step] = To(x)
	}
}
