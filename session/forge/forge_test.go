package forge

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

// The type is: type node struct { label string; next *node }, with a String method.
func TestRecursiveTypeWithAMethod(t *testing.T) {
	type twin struct {
		label string
		next  *twin
	}
	node := Declare(Spec{Text: "p.node", PkgPath: "p", Named: true, Model: reflect.TypeFor[twin](), Methods: 1, PointerMethods: 1})
	node.Define(Struct([]reflect.StructField{
		{Name: "label", PkgPath: "p", Type: reflect.TypeFor[string]()},
		{Name: "next", PkgPath: "p", Type: reflect.PointerTo(node.Reflect())},
	}))
	onValue := Closure(reflect.ValueOf(func(v twin) string { return v.label + v.next.label }))
	onPointer := Closure(reflect.ValueOf(func(p *twin) string { return p.label + p.next.label }))
	var entries Entries
	method := Method{Name: "String", Type: reflect.TypeFor[func() string]()}
	var err error
	for range 1000 { // more than one page of them
		if method.Value, err = entries.New(&onValue); err != nil {
			t.Fatal(err)
		}
	}
	if method.Pointer, err = entries.New(&onPointer); err != nil {
		t.Fatal(err)
	}
	node.SetMethods([]Method{method})

	v := Retype(reflect.ValueOf(twin{"a", &twin{label: "b"}}), node.Reflect())
	runtime.GC()
	got := fmt.Sprintf("%v %[1]T %v", v.Interface(), v.Type().Method(0).Func.Call([]reflect.Value{v})[0])
	if want := "ab p.node ab"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	onPointer = Closure(reflect.ValueOf(func(*twin) string { return "replaced" }))
	if got := fmt.Sprint(v.Interface()); got != "replaced" {
		t.Errorf("after the method was replaced, got %q", got)
	}
}

func TestGoroutines(t *testing.T) {
	other := make(chan *Goroutine)
	go func() { other <- Current(); <-other }()
	here := Current()
	if here == <-other || here != Current() {
		t.Error("goroutines are not told apart")
	}
	close(other)
	var deeper func(n int) uintptr
	deeper = func(n int) uintptr {
		if n == 0 {
			return here.StackInUse()
		}
		return deeper(n-1) + 0*uintptr(n)
	}
	if shallow, deep := deeper(0), deeper(10000); deep < shallow+10000*word || deep > 10000*1000 {
		t.Errorf("the stack went from %d to %d bytes", shallow, deep)
	}
}
