package pack

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type record struct {
	Name   string
	Rows   [][]float32
	Index  map[string][2]int16
	Next   *int
	Empty  []struct{}
	Labels [2][]string
}

func roundTrip[T any](t *rapid.T, want T) {
	data, err := Bytes(reflect.ValueOf(want))
	if err != nil {
		t.Fatal(err)
	}
	got, err := Value(reflect.TypeFor[T](), slices.Clone(data))
	if err != nil || !reflect.DeepEqual(got.Interface(), want) {
		t.Fatalf("%#v came back as %#v: %v", want, got, err)
	}
}

func TestValuesComeBack(t *testing.T) {
	type hidden struct {
		inner record
		flag  bool
	}
	rapid.Check(t, func(t *rapid.T) {
		r := rapid.Make[record]().Draw(t, "record")
		roundTrip(t, []hidden{{r, true}, {}})
		roundTrip(t, rapid.SliceOfN(rapid.Float64(), 1, 9).Draw(t, "numbers"))
	})
}

func TestBytesOfAnotherTypeNeverPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		if _, err := Value(reflect.TypeFor[[]int32](), data); (err == nil) != (len(data)%4 == 0) {
			t.Fatalf("%d bytes as []int32: %v", len(data), err)
		}
		_, _ = Value(reflect.TypeFor[map[string][][]int](), data)
	})
}

func TestRefusals(t *testing.T) {
	type ring struct{ next *ring }
	cycle := &ring{}
	cycle.next = cycle
	for want, v := range map[string]any{"cycle": cycle, "chan int": []chan int{nil}, "interface": []any{1}} {
		if _, err := Bytes(reflect.ValueOf(v)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a %T gave %v", v, err)
		}
	}
}
