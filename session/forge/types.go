package forge

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Spec describes a type before its parts exist, so that they can refer to it.
type Spec struct {
	Text    string // as %T prints it
	PkgPath string
	Named   bool
	// Model is any type with the same kind, memory layout and equality.
	Model reflect.Type
	// Params is the number of parameters and results of a function type.
	Params int
	// Methods and PointerMethods are the sizes of the method sets of the type and of a pointer to it.
	Methods, PointerMethods int
}

// A Type is a type under construction. It can be part of other types at once, and have values after Define.
type Type struct{ value, pointer *header }

// Declare starts a type.
func Declare(s Spec) Type {
	flags := uint8(hasUncommon)
	if s.Named {
		flags |= hasName
	}
	t := Type{value: allocate(s.Model, s.Params, s.Methods, s.PkgPath)}
	t.value.respell(s.Text, flags)
	t.pointer = allocate(reflect.TypeFor[*byte](), 0, s.PointerMethods, s.PkgPath)
	t.pointer.respell("*"+s.Text, hasUncommon)
	(*pointerType)(unsafe.Pointer(t.pointer)).elem = t.value
	t.value.pointerTo = pin(t.pointer)
	return t
}

// allocate copies model into a block with room for what follows a descriptor. The collector does not look inside
// the block, which is safe because it only ever points at other types, and those live for good.
func allocate(model reflect.Type, params, methods int, pkgPath string) *header {
	size := descriptorSize(model.Kind())
	offset := unsafe.Sizeof(uncommon{}) + uintptr(params)*word
	block := make([]uintptr, (size+offset+uintptr(methods+1)*unsafe.Sizeof(method{}))/word)
	h := (*header)(unsafe.Pointer(&block[0]))
	copyBytes(unsafe.Pointer(h), unsafe.Pointer(headerOf(model)), size)
	if model.Kind() == reflect.Func {
		f := (*funcType)(unsafe.Pointer(h))
		f.in, f.out = 0, 0
	}
	*h.uncommon() = uncommon{pkgPath: name{text: pkgPath}.offset(), offset: uint32(offset)}
	return h
}

// Reflect returns the type itself.
func (t Type) Reflect() reflect.Type { return t.value.reflected() }

// Define gives the type its fields, elements or parameters.
func (t Type) Define(underlying reflect.Type) {
	const start = unsafe.Sizeof(header{})
	copyBytes(unsafe.Add(unsafe.Pointer(t.value), start), unsafe.Add(unsafe.Pointer(headerOf(underlying)), start),
		descriptorSize(underlying.Kind())-start)
	if underlying.Kind() != reflect.Func {
		return
	}
	params := unsafe.Add(unsafe.Pointer(t.value.uncommon()), unsafe.Sizeof(uncommon{}))
	for i, param := range slices.AppendSeq(slices.Collect(underlying.Ins()), underlying.Outs()) {
		*(**header)(unsafe.Add(params, uintptr(i)*word)) = headerOf(param)
	}
}

// Method is a method of a type or of an interface.
type Method struct {
	Name    string
	PkgPath string       // empty if it is exported
	Type    reflect.Type // without the receiver
	// Value and Pointer are entry points that take the receiver in these forms. Value is nil if only
	// pointers have the method.
	Value, Pointer Entry
}

func (m Method) nameOffset() int32 { return name{text: m.Name, pkgPath: m.PkgPath}.offset() }

// inTableOrder sorts as the compiler does, because the run time walks two tables side by side to match them.
func inTableOrder(methods []Method) []Method {
	return slices.SortedFunc(slices.Values(methods), func(a, b Method) int {
		return cmp.Or(min(len(a.PkgPath), 1)-min(len(b.PkgPath), 1),
			strings.Compare(a.Name, b.Name), strings.Compare(a.PkgPath, b.PkgPath))
	})
}

// SetMethods fills the method tables. It is called once, before the type has values.
func (t Type) SetMethods(methods []Method) {
	for _, m := range inTableOrder(methods) {
		t.pointer.addMethod(m, m.Pointer, m.Pointer)
		switch {
		case m.Value == nil:
		case t.value.size == word && t.value.pointerBytes == word: // an interface holds such a value itself
			t.value.addMethod(m, m.Value, m.Value)
		default:
			t.value.addMethod(m, m.Pointer, m.Value)
		}
	}
}

func (h *header) addMethod(m Method, viaInterface, direct Entry) {
	u := h.uncommon()
	*(*method)(unsafe.Add(unsafe.Pointer(u), uintptr(u.offset)+uintptr(u.count)*unsafe.Sizeof(method{}))) = method{
		m.nameOffset(), pin(headerOf(m.Type)),
		register(unsafe.Pointer(viaInterface)), register(unsafe.Pointer(direct)),
	}
	u.count++
	if m.PkgPath == "" {
		u.exported++
	}
}

// Struct is reflect.StructOf with no limits on embedded and unexported fields. It promotes no methods.
func Struct(fields []reflect.StructField) reflect.Type {
	if !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Anonymous }) {
		return skipBlanks(reflect.StructOf(fields))
	}
	plain := make([]reflect.StructField, len(fields))
	texts := make([]string, len(fields))
	for i, f := range fields {
		plain[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type}
		if texts[i] = f.Type.String(); !f.Anonymous {
			texts[i] = f.Name + " " + texts[i]
		}
		if f.Tag != "" {
			texts[i] += " " + strconv.Quote(string(f.Tag))
		}
	}
	t := new(*(*structType)(unsafe.Pointer(headerOf(reflect.StructOf(plain)))))
	t.respell("struct { "+strings.Join(texts, "; ")+" }", 0)
	t.fields = slices.Clone(t.fields)
	for i, f := range fields {
		t.fields[i].name = name{f.Name, string(f.Tag), f.PkgPath, f.Anonymous}.encode()
		if f.PkgPath != "" {
			t.pkgPath = name{text: f.PkgPath}.encode()
		}
	}
	return skipBlanks(t.reflected())
}

// skipBlanks corrects the equality of a struct that reflect has made, which compares even blank fields.
func skipBlanks(t reflect.Type) reflect.Type {
	compared := slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Name == "_" })
	h := headerOf(t)
	if len(compared) == t.NumField() || h.equal == nil || h.flags&hasExtraStar != 0 { // only the compiler's have the star
		return t
	}
	h.equal = func(a, b unsafe.Pointer) bool {
		return !slices.ContainsFunc(compared, func(f reflect.StructField) bool {
			return !headerOf(f.Type).equal(unsafe.Add(a, f.Offset), unsafe.Add(b, f.Offset))
		})
	}
	pin(new(h.equal)) // copies of the header are not seen by the collector
	return t
}

// Interface returns a new interface type with no name.
func Interface(methods []Method) reflect.Type {
	if len(methods) == 0 {
		return reflect.TypeFor[any]()
	}
	t := &interfaceType{header: *headerOf(reflect.TypeFor[error]())}
	var texts []string
	for _, m := range inTableOrder(methods) {
		t.methods = append(t.methods, interfaceMethod{m.nameOffset(), pin(headerOf(m.Type))})
		text := m.Name + strings.TrimPrefix(m.Type.String(), "func")
		if m.PkgPath != "" {
			text = m.PkgPath[strings.LastIndex(m.PkgPath, "/")+1:] + "." + text
		}
		texts = append(texts, text)
	}
	t.respell("interface { "+strings.Join(texts, "; ")+" }", 0)
	return t.reflected()
}
