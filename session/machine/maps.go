package machine

import (
	"reflect"
	"sync"
)

// lockMap serialises operations on a map. Go ends the whole process when goroutines race on one.
func (m *Machine) lockMap(v reflect.Value) *sync.Mutex {
	lock := &m.mapLocks[v.Pointer()/48%uintptr(len(m.mapLocks))]
	lock.Lock()
	return lock
}

// mapFunc returns a function whose first parameter is a map, and which runs with that map locked.
func (m *Machine) mapFunc(in, out typeList, body func(values) values) reflect.Value {
	return makeFunc(in, out, func(in values) values {
		defer m.lockMap(in[0]).Unlock()
		return body(in)
	})
}

// maxMapHint bounds the room that make sets aside. A map grows as it must, so a smaller hint changes no result.
const maxMapHint = 1 << 20

// MakeMap returns a func(hint int) t.
func MakeMap(t reflect.Type) reflect.Value {
	return makeFunc(typeList{intType}, typeList{t}, func(in values) values {
		return values{reflect.MakeMapWithSize(t, min(max(int(in[0].Int()), 0), maxMapHint))}
	})
}

// MapGet returns a func(t, key) (element, bool).
func (m *Machine) MapGet(t reflect.Type) reflect.Value {
	return m.mapFunc(typeList{t, t.Key()}, typeList{t.Elem(), boolType}, func(in values) values {
		if v := in[0].MapIndex(in[1]); v.IsValid() {
			return values{v, reflect.ValueOf(true)}
		}
		return values{reflect.Zero(t.Elem()), reflect.ValueOf(false)}
	})
}

// MapSet returns a func(t, key, element).
func (m *Machine) MapSet(t reflect.Type) reflect.Value {
	return m.mapFunc(typeList{t, t.Key(), t.Elem()}, nil, func(in values) values {
		in[0].SetMapIndex(in[1], in[2])
		return nil
	})
}

// MapDelete returns a func(t, key).
func (m *Machine) MapDelete(t reflect.Type) reflect.Value {
	return m.mapFunc(typeList{t, t.Key()}, nil, func(in values) values {
		in[0].SetMapIndex(in[1], reflect.Value{})
		return nil
	})
}

// Clear returns a func(t) for a map or slice type.
func (m *Machine) Clear(t reflect.Type) reflect.Value {
	return m.mapFunc(typeList{t}, nil, func(in values) values {
		in[0].Clear()
		return nil
	})
}

// Measure returns a func(t) int that applies reflect.Value's Len or Cap to a map or a channel.
func (m *Machine) Measure(t reflect.Type, measure func(reflect.Value) int) reflect.Value {
	return m.mapFunc(typeList{t}, typeList{intType}, func(in values) values {
		return values{reflect.ValueOf(measure(in[0]))}
	})
}

// MapRange returns a func(t) func() (key, element, bool), whose result steps through the map.
func (m *Machine) MapRange(t reflect.Type) reflect.Value {
	step := reflect.FuncOf(nil, typeList{t.Key(), t.Elem(), boolType}, false)
	return makeFunc(typeList{t}, typeList{step}, func(in values) values {
		entries := in[0].MapRange()
		return values{reflect.MakeFunc(step, func(values) values {
			defer m.lockMap(in[0]).Unlock()
			if entries.Next() {
				return values{entries.Key(), entries.Value(), reflect.ValueOf(true)}
			}
			return values{reflect.Zero(t.Key()), reflect.Zero(t.Elem()), reflect.ValueOf(false)}
		})}
	})
}
