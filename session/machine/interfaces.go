package machine

import (
	"fmt"
	"os"
	"reflect"

	"github.com/ripple-hpc/ripple/session/forge"
)

type values = []reflect.Value

type typeList = []reflect.Type

var (
	boolType   = reflect.TypeFor[bool]()
	intType    = reflect.TypeFor[int]()
	threadType = reflect.TypeFor[*Thread]()
)

func makeFunc(in, out typeList, body func(values) values) reflect.Value {
	return reflect.MakeFunc(reflect.FuncOf(in, out, false), body)
}

// Identity returns a func(t) t.
func Identity(t reflect.Type) reflect.Value {
	return makeFunc(typeList{t}, typeList{t}, func(in values) values { return in })
}

// Box returns a func(from) to, where to is an interface that from implements.
func (m *Machine) Box(from, to reflect.Type) reflect.Value {
	isFile := from == reflect.TypeFor[*os.File]()
	return makeFunc(typeList{from}, typeList{to}, func(in values) values {
		boxed := reflect.New(to).Elem()
		switch v := in[0]; {
		case isFile:
			boxed.Set(reflect.ValueOf(m.streams.redirect(v.Interface().(*os.File))))
		case from.Kind() != reflect.Interface:
			boxed.Set(v)
		case !v.IsNil():
			boxed.Set(v.Elem())
		}
		return values{boxed}
	})
}

// Assert returns a func(from) (to, bool) for a type assertion. Unless commaOK is set, it panics where that fails.
func (m *Machine) Assert(from, to reflect.Type, commaOK bool) reflect.Value {
	return makeFunc(typeList{from}, typeList{to, boolType}, func(in values) values {
		v := m.current(in[0].Interface())
		dynamic := reflect.TypeOf(v)
		switch {
		case v == nil:
		case to.Kind() != reflect.Interface:
			if dynamic == m.latest(to) {
				return values{reflect.ValueOf(forge.Retag(v, to)), reflect.ValueOf(true)}
			}
		case dynamic.Implements(to):
			if file, ok := v.(*os.File); ok {
				v = m.streams.redirect(file)
			}
			return values{reflect.ValueOf(v).Convert(to), reflect.ValueOf(true)}
		}
		if !commaOK {
			panic(runtimeError("interface conversion: " + mismatch(from, dynamic, to)))
		}
		return values{reflect.Zero(to), reflect.ValueOf(false)}
	})
}

func mismatch(from, dynamic, to reflect.Type) string {
	switch {
	case dynamic == nil && to.Kind() == reflect.Interface:
		return fmt.Sprintf("interface is nil, not %s", to)
	case dynamic == nil:
		return fmt.Sprintf("%s is nil, not %s", from, to)
	case to.Kind() == reflect.Interface:
		return fmt.Sprintf("%s is not %s: missing method %s", dynamic, to, missingMethod(dynamic, to))
	case dynamic.String() == to.String():
		return fmt.Sprintf("%s is %s, not %s (types from different scopes)", from, dynamic, to)
	}
	return fmt.Sprintf("%s is %s, not %s", from, dynamic, to)
}

func missingMethod(t, wanted reflect.Type) string {
	for m := range wanted.Methods() {
		if !t.Implements(forge.Interface([]forge.Method{{Name: m.Name, PkgPath: m.PkgPath, Type: m.Type}})) {
			return m.Name
		}
	}
	return ""
}

// Equal returns a func(t, t) bool for a struct, array or interface type.
func (m *Machine) Equal(t reflect.Type) reflect.Value {
	return makeFunc(typeList{t, t}, typeList{boolType}, func(in values) values {
		return values{reflect.ValueOf(m.current(in[0].Interface()) == m.current(in[1].Interface()))}
	})
}
