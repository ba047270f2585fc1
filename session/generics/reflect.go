package generics

import "reflect"

func ReflectTypeFor[T any]() reflect.Type { return reflect.TypeOf([0]T{}).Elem() }

func ReflectTypeAssert[T any](v reflect.Value) (T, bool) {
	value, ok := v.Interface().(T)
	return value, ok
}
