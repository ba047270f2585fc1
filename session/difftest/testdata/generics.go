// Every generic function of the standard library that has a stand-in, on inputs drawn from a fixed seed.
package main

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
)

type row []int

var random = rand.New(rand.NewPCG(1, 2))

func draw() row {
	var r row
	for range random.IntN(4) * random.IntN(8) {
		r = append(r, random.IntN(9))
	}
	return slices.Clip(r)
}

func coarse(a, b int) int { return a/3 - b/3 }
func near(a, b int) bool  { return a/3 == b/3 }
func odd(a int) bool      { return a%2 == 1 }

// try prints a result, and what has become of a copy of the input that had room to spare.
func try(name string, input row, f func(s row) any) {
	s := append(make(row, 0, len(input)+2), input...)
	defer func() {
		if p := recover(); p != nil {
			fmt.Println(name, "panics:", p)
		}
	}()
	result := f(s)
	fmt.Printf("%s %#v %v\n", name, result, s[:cap(s)])
}

func main() {
	for range 12 {
		a, b, i, j := draw(), draw(), random.IntN(4), random.IntN(6)
		sorted := slices.Sorted(slices.Values(a))
		fmt.Println(sorted, slices.IsSorted(a), slices.IsSortedFunc(sorted, coarse), slices.Equal(a, b), slices.EqualFunc(a, a, near))
		fmt.Println(slices.Compare(a, b), slices.CompareFunc(a, b, coarse), slices.Index(a, i), slices.IndexFunc(a, odd))
		fmt.Println(slices.Contains(a, j), slices.ContainsFunc(a, odd), slices.Clone(a) == nil, slices.Concat(a, b), slices.Repeat(b, i))
		fmt.Println(slices.SortedFunc(slices.Values(a), coarse), slices.SortedStableFunc(slices.Values(a), coarse))
		fmt.Println(slices.BinarySearch(sorted, j))
		fmt.Println(slices.BinarySearchFunc(sorted, j, coarse))
		try("Insert", a, func(s row) any { return slices.Insert(s, min(i, len(s)), b...) })
		try("Insert itself", a, func(s row) any { return slices.Insert(s, 0, s[len(s)-min(2, len(s)):]...) })
		try("Delete", a, func(s row) any { return slices.Delete(s, i, j) })
		try("Replace", a, func(s row) any { return slices.Replace(s, min(i, j, len(s)), min(j, len(s)), b...) })
		try("DeleteFunc", a, func(s row) any { return slices.DeleteFunc(s, odd) })
		try("Compact", a, func(s row) any { return slices.Compact(s) })
		try("CompactFunc", a, func(s row) any { return slices.CompactFunc(s, func(x, y int) bool { return x == y+1 }) })
		try("Grow", a, func(s row) any { return cap(slices.Grow(s, j-1))-len(s) >= j-1 })
		try("Reverse", a, func(s row) any { slices.Reverse(s); return nil })
		try("Sort", a, func(s row) any { slices.Sort(s); return nil })
		try("SortFunc", a, func(s row) any { slices.SortFunc(s, coarse); return nil })
		try("SortStableFunc", a, func(s row) any { slices.SortStableFunc(s, coarse); return nil })
		try("Min", a, func(s row) any {
			return []int{slices.Min(s), slices.Max(s), slices.MinFunc(s, coarse), slices.MaxFunc(s, coarse)}
		})
		try("Chunk", a, func(s row) any { return slices.Collect(slices.Chunk(s, i)) })
		try("AppendSeq", a, func(s row) any { return slices.AppendSeq(s, slices.Values(b)) })

		m, n := maps.Collect(slices.All(a)), map[int]int{}
		maps.Insert(n, slices.Backward(b))
		fmt.Println(maps.Equal(m, maps.Clone(m)), maps.EqualFunc(m, n, near), slices.Sorted(maps.Keys(m)), slices.Sorted(maps.Values(n)))
		maps.Copy(m, n)
		maps.DeleteFunc(m, near)
		fmt.Println(maps.Collect(maps.All(m)), cmp.Or(0, i, j), cmp.Compare(i, j), rand.N(uint8(1)))
	}

	nan := math.NaN()
	floats := []float32{2, float32(nan), -1}
	fmt.Println(cmp.Less(nan, 0), cmp.Compare(nan, nan), cmp.Compare(0, nan), slices.Max(floats), slices.Sorted(slices.Values(floats)))

	next, stop := iter.Pull2(func(yield func(int, string) bool) {
		defer fmt.Println("ended")
		for yield(1, "a") {
		}
		fmt.Println(yield(2, "b"))
	})
	fmt.Println(next())
	stop()
	stop()
	fmt.Println(next())
	try("Pull", nil, func(row) any { next, _ := iter.Pull(func(func(int) bool) { panic("inside") }); next(); return nil })

	once := sync.OnceValue(func() int { fmt.Println("once"); return 1 })
	twice := sync.OnceValues(func() (int, row) { return once() + once(), nil })
	fmt.Println(twice())
	fmt.Println(reflect.TypeAssert[row](reflect.ValueOf(row{1})))
}
