package machine

import (
	"reflect"
	"unsafe"

	"github.com/ripple-hpc/ripple/session/forge"
)

// Supersede records that a type has been declared again with the same layout and other methods. Values of the
// earlier one that are still held in interfaces then count as the later one.
func (m *Machine) Supersede(earlier, later reflect.Type) {
	m.successors.Delete(later)
	m.successors.Delete(reflect.PointerTo(later))
	m.successors.Store(earlier, later)
	m.successors.Store(reflect.PointerTo(earlier), reflect.PointerTo(later))
}

// latest follows Supersede to its end.
func (m *Machine) latest(t reflect.Type) reflect.Type {
	for {
		next, ok := m.successors.Load(t)
		if !ok {
			return t
		}
		t = next.(reflect.Type)
	}
}

// current returns the content of an interface as today's cells know it.
func (m *Machine) current(v any) any {
	switch v := v.(type) {
	case nil:
		return nil
	case *standardFile:
		return v.File
	}
	return forge.Retag(v, m.latest(reflect.TypeOf(v)))
}

// Upgrade gives the superseded values that some variables hold in interfaces their latest types, so that compiled
// code sees the new methods too. It only looks inside the named types for which ours is true.
func (m *Machine) Upgrade(variables []reflect.Value, ours func(reflect.Type) bool) {
	u := upgrade{Machine: m, ours: ours, seen: map[visit]bool{}, pending: variables}
	for len(u.pending) > 0 { // a list, since data may be linked more deeply than any stack allows
		v := u.pending[len(u.pending)-1]
		u.pending = u.pending[:len(u.pending)-1]
		u.value(v)
	}
}

type upgrade struct {
	*Machine
	ours    func(reflect.Type) bool
	seen    map[visit]bool
	pending []reflect.Value
}

type visit struct {
	at     unsafe.Pointer
	length int
	typ    reflect.Type
}

// first reports whether a pointer, slice or map is met for the first time.
func (u *upgrade) first(v reflect.Value) bool {
	key := visit{v.UnsafePointer(), 0, v.Type()}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	defer func() { u.seen[key] = true }()
	return !v.IsNil() && !u.seen[key]
}

// value upgrades a variable in place, and reports whether that has changed it.
func (u *upgrade) value(v reflect.Value) (changed bool) {
	t := v.Type()
	if flat(t) || t.Kind() != reflect.Interface && t.Name() != "" && !u.ours(t) {
		return false
	}
	v = reflect.NewAt(t, v.Addr().UnsafePointer()).Elem() // it may be an unexported field
	switch t.Kind() {
	case reflect.Interface:
		if v.IsNil() {
			return false
		}
		content, inner := u.copyOf(v.Elem())
		latest := u.latest(content.Type())
		if changed = (inner || latest != content.Type()) && latest.Implements(t); changed {
			v.Set(reflect.ValueOf(forge.Retag(content.Interface(), latest)))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			changed = u.value(v.Field(i)) || changed
		}
	case reflect.Array:
		for i := 0; i < v.Len() && !flat(t.Elem()); i++ {
			changed = u.value(v.Index(i)) || changed
		}
	case reflect.Pointer:
		if u.first(v) {
			u.pending = append(u.pending, v.Elem())
		}
	case reflect.Slice:
		for i, wanted := 0, !flat(t.Elem()) && u.first(v); wanted && i < v.Len(); i++ {
			u.pending = append(u.pending, v.Index(i))
		}
	case reflect.Map:
		if (!flat(t.Key()) || !flat(t.Elem())) && u.first(v) {
			u.entries(v)
		}
	}
	return changed
}

func (u *upgrade) copyOf(v reflect.Value) (upgraded reflect.Value, changed bool) {
	upgraded = reflect.New(v.Type()).Elem()
	upgraded.Set(v)
	return upgraded, u.value(upgraded)
}

func (u *upgrade) entries(v reflect.Value) {
	var entries [][2]reflect.Value
	lock := u.lockMap(v)
	for key, element := range v.Seq2() {
		entries = append(entries, [2]reflect.Value{key, element})
	}
	lock.Unlock()
	for _, entry := range entries {
		key, newKey := u.copyOf(entry[0])
		if element, newElement := u.copyOf(entry[1]); newKey || newElement {
			lock.Lock()
			v.SetMapIndex(entry[0], reflect.Value{})
			v.SetMapIndex(key, element)
			lock.Unlock()
		}
	}
}
