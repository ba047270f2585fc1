package machine

import (
	"reflect"
	"slices"
	"time"
)

// MakeChan returns a func(size int) t.
func MakeChan(t reflect.Type) reflect.Value {
	bothWays := reflect.ChanOf(reflect.BothDir, t.Elem())
	return makeFunc(typeList{intType}, typeList{bothWays}, func(in values) values {
		size := int(in[0].Int())
		if !addressable(size, t.Elem().Size()) {
			panic(runtimeError("makechan: size out of range"))
		}
		reserve(size * int(t.Elem().Size()))
		return values{reflect.MakeChan(bothWays, size)}
	})
}

// Close returns a func(t) for a channel type.
func Close(t reflect.Type) reflect.Value {
	return makeFunc(typeList{t}, nil, func(in values) values {
		in[0].Close()
		return nil
	})
}

// A Case is one send or receive of a select statement.
type Case struct {
	Chan reflect.Type
	Send bool
}

// Select returns the function for a select statement. A lone send or receive is a select with one case.
//
// It takes the *Thread, and then each case's channel, followed by the value if it sends. It returns the index of the
// chosen case (-1 for none, unless it waits), whether a value was received, and a value for each receiving case.
func Select(cases []Case, waits bool) reflect.Value {
	in, out := typeList{threadType}, typeList{intType, boolType}
	zeros, resultOf := values{{}, {}}, make([]int, len(cases))
	for i, c := range cases {
		if in = append(in, c.Chan); c.Send {
			in = append(in, c.Chan.Elem())
		} else {
			resultOf[i] = len(out)
			out, zeros = append(out, c.Chan.Elem()), append(zeros, reflect.Zero(c.Chan.Elem()))
		}
	}
	return makeFunc(in, out, func(in values) values {
		th, operands := in[0].Interface().(*Thread), in[1:]
		list := make([]reflect.SelectCase, len(cases), len(cases)+1)
		for i, c := range cases {
			list[i], operands = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: operands[0]}, operands[1:]
			if c.Send {
				list[i].Dir, list[i].Send, operands = reflect.SelectSend, operands[0], operands[1:]
			}
		}
		chosen, value, ok := th.choose(list, waits)
		results := slices.Clone(zeros)
		results[0], results[1] = reflect.ValueOf(chosen), reflect.ValueOf(ok)
		if chosen >= 0 && !cases[chosen].Send {
			results[resultOf[chosen]] = value
		}
		return results
	})
}

func (th *Thread) choose(list []reflect.SelectCase, waits bool) (int, reflect.Value, bool) {
	// Trying first without waiting lets a deferred send get through while the thread is being stopped.
	chosen, value, ok := reflect.Select(append(list, reflect.SelectCase{Dir: reflect.SelectDefault}))
	if chosen < len(list) {
		return chosen, value, ok
	}
	if !waits {
		return -1, value, false
	}
	isTimer := func(c reflect.SelectCase) bool { return c.Chan.Type().Elem() == reflect.TypeFor[time.Time]() }
	if !slices.ContainsFunc(list, isTimer) {
		defer th.machine.waits.begin()()
	}
	stop := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(th.job.done)}
	chosen, value, ok = reflect.Select(append(list, stop))
	if chosen == len(list) {
		th.unwind()
	}
	return chosen, value, ok
}
