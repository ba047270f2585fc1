package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
	"strconv"
	"strings"

	"github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/forge"
	"github.com/ripple-hpc/ripple/session/machine"
)

// An operand is a piece of lowered text that has no effects and cannot fail. It is read when it is used.
type operand struct {
	text    string
	typ     types.Type
	kind    operandKind
	pointer string         // for one in memory, a pointer to it, if there is one at hand
	global  bool           // that pointer is a slot, and not a local
	find    func() operand // its address, where yaegi cannot take that
	value   constant.Value // for a constant of the source
	inverse string         // for a comparison, its negation, if that is a comparison too
}

type operandKind int

const (
	fixed    operandKind = iota // a constant
	variable                    // a local of the lowered function
	memory                      // something reached through pointers, fields and indices
	computed                    // one operation on other operands, which may only be assigned to a variable
)

func (o operand) String() string { return o.text }

func (o operand) isNil() bool { return o.typ == types.Typ[types.UntypedNil] }

// as returns o with another type that has the same shape.
func (o operand) as(t types.Type) operand {
	o.typ = t
	return o
}

// pointee returns what a pointer that is known not to be nil points at.
func pointee(p operand) operand {
	return operand{text: "(*" + p.text + ")", typ: cell.Elem(p.typ), kind: memory, pointer: p.text}
}

func compute(t types.Type, format string, args ...any) operand {
	return operand{text: fmt.Sprintf(format, args...), typ: t, kind: computed}
}

// move assigns. The two must have the same shape.
func (f *function) move(to, from operand) {
	if to.kind != variable {
		from = f.simple(from)
	}
	f.emit("%s = %s", bare(to), bare(from))
}

func bare(o operand) string {
	if o.pointer != "" {
		return "*" + o.pointer
	}
	return o.text
}

// copy returns the value that o has now, safe from later assignments.
func (f *function) copy(o operand) operand {
	if o.kind == fixed {
		return o
	}
	return f.toTemp(o)
}

func (f *function) toTemp(o operand) operand {
	t := f.temp(o.typ)
	f.move(t, o)
	return t
}

// simple returns o in a form that can be part of an operation.
func (f *function) simple(o operand) operand {
	if o.kind == computed {
		return f.toTemp(o)
	}
	return o
}

func (f *function) inVariable(o operand) operand {
	if o.kind != variable {
		return f.toTemp(o)
	}
	return o
}

// reusable returns o in a form that is cheap to read several times, and that yaegi cannot take for a constant.
func (f *function) reusable(o operand) operand {
	if o.kind != memory || strings.ContainsAny(o.text, "[.") {
		return f.inVariable(o)
	}
	return o
}

func (f *function) address(o operand) operand {
	t := types.NewPointer(o.typ)
	if o.find != nil {
		return o.find()
	}
	if o.pointer != "" && !o.global {
		return operand{text: o.pointer, typ: t, kind: variable}
	}
	// Given the slot itself, yaegi would read it once, as it compiles.
	return f.toTemp(compute(t, "&%s", o))
}

func (f *function) dereference(p operand) operand {
	p = f.inVariable(p)
	f.guard(p.text+" == nil", machine.FailNil)
	return pointee(p)
}

// allocate returns a pointer to a new zero value.
func (f *function) allocate(t types.Type) operand {
	return f.toTemp(compute(types.NewPointer(t), "new(%s)", f.typeName(f.shape(t))))
}

func (f *function) zero(t types.Type) operand { return operand{text: f.zeroOf(f.shape(t)), typ: t} }

func (f *function) fixedValue(v reflect.Value, t types.Type) operand {
	return operand{text: f.symbol("K", v), typ: t}
}

func (f *function) funcValue(fn reflect.Value, t types.Type) operand {
	return f.fixedValue(forge.Retype(fn, f.shape(t)), t)
}

func integer(n int) operand {
	return operand{text: strconv.Itoa(n), typ: intType, value: constant.MakeInt64(int64(n))}
}

// constant rounds a value to its type here, so that yaegi never does arithmetic on constants.
func (f *function) constant(value constant.Value, t types.Type) operand {
	v := f.constantValue(value, t)
	if v.Kind() == reflect.Int && v.Int() >= 0 && v.Int() < 1<<31 {
		return integer(int(v.Int())).as(t)
	}
	o := f.fixedValue(v, t)
	o.value = value
	return o
}

func (f *function) constantValue(value constant.Value, t types.Type) reflect.Value {
	v := reflect.New(f.shape(t)).Elem()
	float := func(x constant.Value) float64 {
		if v.Kind() == reflect.Float32 || v.Kind() == reflect.Complex64 {
			rounded, _ := constant.Float32Val(x)
			return float64(rounded) + 0 // a constant is never minus zero
		}
		rounded, _ := constant.Float64Val(x)
		return rounded + 0
	}
	switch {
	case v.CanInt():
		n, _ := constant.Int64Val(constant.ToInt(value))
		v.SetInt(n)
	case v.CanUint():
		n, _ := constant.Uint64Val(constant.ToInt(value))
		v.SetUint(n)
	case v.CanFloat():
		v.SetFloat(float(constant.ToFloat(value)))
	case v.CanComplex():
		v.SetComplex(complex(float(constant.Real(value)), float(constant.Imag(value))))
	case v.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(value))
	default:
		v.SetString(constant.StringVal(value))
	}
	return reflect.ValueOf(v.Interface())
}

func (f *function) boolean(b bool) operand { return f.constant(constant.MakeBool(b), boolType) }

// callText returns a call of compiled code, which sees the operands as its own types.
func (f *function) callText(fn reflect.Value, results []types.Type, args []operand) string {
	args = cell.Each(args, f.simple)
	shape := f.signatureShape(cell.Each(args, func(o operand) types.Type { return o.typ }), results)
	if !sameLayout(fn.Type(), shape) {
		refuse(f.pos, "Ripple's description of this function does not match its code, %s; "+
			"run go generate ./session/symbols", fn.Type())
	}
	return f.symbol("H", forge.Retype(fn, shape)) + argumentList(args)
}

func argumentList(args []operand) string {
	return "(" + strings.Join(cell.Each(args, bare), ", ") + ")"
}

// emitCall writes a call, and returns its results.
func (f *function) emitCall(call string, results []types.Type) []operand {
	values := cell.Each(results, f.temp)
	if len(values) > 0 {
		call = strings.Join(cell.Each(values, operand.String), ", ") + " = " + call
	}
	f.emit("%s%s", f.locate(f.pos), call)
	return values
}

// helpers calls a function, given as itself or as a reflect.Value.
func (f *function) helpers(fn any, results []types.Type, args ...operand) []operand {
	v, ok := fn.(reflect.Value)
	if !ok {
		v = reflect.ValueOf(fn)
	}
	return f.emitCall(f.callText(v, results, args), results)
}

// helper calls a function that has one result, or none if result is nil.
func (f *function) helper(fn any, result types.Type, args ...operand) operand {
	if result == nil {
		f.helpers(fn, nil, args...)
		return operand{}
	}
	return f.helpers(fn, []types.Type{result}, args...)[0]
}

// poll lets an interrupt in.
func (f *function) poll() { f.guard("th.Stop", (*machine.Thread).Poll, thread) }
