package interpreter

import (
	"context"
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"time"

	"github.com/ripple-hpc/ripple/session/machine"
)

// Variable describes a variable of the session.
type Variable struct{ Name, Type, Value string }

// Variables lists the session's variables by name. It waits for a running cell.
func (in *Interpreter) Variables() []Variable {
	var list []Variable
	var values []reflect.Value
	in.mu.Lock()
	for _, v := range in.session.Variables() {
		list = append(list, Variable{Name: v.Name(), Type: types.TypeString(v.Type(), qualifier)})
		values = append(values, in.linker.Value(v))
	}
	in.mu.Unlock()
	for i, value := range values {
		list[i].Value = in.summary(value)
	}
	return list
}

func qualifier(pkg *types.Package) string {
	if pkg.Path() == "main" {
		return ""
	}
	return pkg.Name()
}

// summary runs as a cell does, since the user's String methods may do anything.
func (in *Interpreter) summary(value reflect.Value) string {
	const width = 60
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	texts := make(chan string, 1)
	if in.Do(ctx, func() { texts <- abridged(value.Interface(), 6) }) != nil || len(texts) == 0 {
		return "?"
	}
	text := <-texts
	short := []rune(strings.Join(strings.Fields(text[:min(len(text), 8*width)]), " "))
	if len(short) > width {
		return string(short[:width-1]) + "…"
	}
	return string(short)
}

// plain returns the text of a trailing expression.
func plain(values []any) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = abridged(value, 1000)
	}
	return strings.Join(texts, " ")
}

// abridged prints as fmt does, but shows only the two ends of a slice or array that is longer than limit.
func abridged(value any, limit int) string {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Map && v.Len() > limit && v.NumMethod() == 0 {
		return fmt.Sprintf("map[…] (%d entries)", v.Len())
	}
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array || v.NumMethod() > 0 {
		return machine.Sprint(value)
	}
	const ends = 3
	nested := v.Type().Elem().Kind() == reflect.Slice && v.Type().Elem().Name() == ""
	if v.Len() <= limit && !nested {
		return machine.Sprint(value)
	}
	var texts []string
	for i := 0; i < v.Len(); i++ {
		if v.Len() > limit && i == ends {
			texts, i = append(texts, "…"), v.Len()-ends
		}
		texts = append(texts, abridged(v.Index(i).Interface(), max(limit/v.Len(), 2*ends)))
	}
	if v.Len() > limit {
		return fmt.Sprintf("[%s] (%d elements)", strings.Join(texts, " "), v.Len())
	}
	return "[" + strings.Join(texts, " ") + "]"
}
