package native

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/codegen"
	"github.com/ripple-hpc/ripple/backends/ir"
)

// Entry is the wrapper's name. It takes a list of pointers, room for the result and a number of threads.
const Entry = "ripple_call"

// Field matches the struct of that name that a kernel sees.
type Field struct {
	data                         unsafe.Pointer
	shape, stride, first, global ir.Vec
}

// NewField describes a rank's block, given its first node. The user's axes start at the IR's axis skipped.
func NewField(data unsafe.Pointer, layout ir.Layout, skipped int) *Field {
	f := &Field{data: data, shape: ir.Vec{1, 1, 1}, global: ir.Vec{1, 1, 1}}
	for a := skipped; a < ir.Axes; a++ {
		f.shape[a-skipped], f.stride[a-skipped] = layout.Share.Len(a), layout.Stride[a]
		f.first[a-skipped], f.global[a-skipped] = layout.Share.Lo[a], layout.Shape[a]
	}
	if layout.Share.Empty() {
		f.shape[0] = 0
	}
	return f
}

const fieldDeclaration = `typedef %s real;
typedef struct {
	real *data;
	long shape[3], stride[3], first[3], global[3];
} Field;
#define AT(f, i, j, k) ((f).data[(i) * (f).stride[0] + (j) * (f).stride[1] + (k) * (f).stride[2]])
`

// C only warns of these, and the call would go wrong.
const strictC = `#include <stdbool.h>
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wreturn-type"
`

// Wrapped returns the source with its wrapper. Its lines count from the user's first, so the code does not depend on where the cell is.
func (k *Kernel) Wrapped() string {
	var b strings.Builder
	dialect := codegen.Dialect(k.Language)
	blocks := k.Language != C && dialect.HasBlocks()
	if blocks {
		b.WriteString(dialect.Include())
	} else {
		b.WriteString(codegen.Target.Include() + strictC)
	}
	b.WriteString("#include <math.h>\n#include <stdio.h>\n")
	if k.TakesFields() {
		fmt.Fprintf(&b, fieldDeclaration, map[bool]string{true: "float", false: "double"}[k.Single])
	}
	fmt.Fprintf(&b, "#line 1 \"ripple_cell\"\n%s\n\n#line 1 \"ripple_signature\"\n", k.Source)
	call := k.Name + "(" + strings.Join(k.arguments(), ", ") + ")"
	if k.Result.Element != "" {
		call = fmt.Sprintf("*(%s *)ripple_result = %s", numbers()[k.Result.Element].inC, call)
	}
	head := "const char *" + Entry + "(void *const *ripple_argument, void *ripple_result, long ripple_threads)"
	if blocks {
		fmt.Fprintf(&b, `extern "C" %s {
	%s;
	const %[3]sError_t launched = %[3]sGetLastError(), ran = %[3]sDeviceSynchronize();
	fflush(stdout);
	return ran != %[3]sSuccess ? %[3]sGetErrorString(ran) : launched != %[3]sSuccess ? %[3]sGetErrorString(launched) : 0;
}
`, head, call, k.Language)
	} else {
		fmt.Fprintf(&b, "%s {\n\tomp_set_num_threads(ripple_threads);\n\t%s;\n\tfflush(stdout);\n\treturn 0;\n}\n", head, call)
	}
	return b.String()
}

func (k *Kernel) arguments() (list []string) {
	for i, p := range k.Parameters {
		kind := numbers()[p.Element].inC
		if p.IsField() {
			kind = "Field"
		}
		argument := fmt.Sprintf("(%s *)ripple_argument[%d]", kind, i)
		if !p.Slice {
			argument = "*" + argument
		}
		list = append(list, argument)
	}
	return list
}

// prototype returns the declaration that the signature stands for.
func (k *Kernel) prototype() string {
	var list []string
	for _, p := range k.Parameters {
		switch kind := numbers()[p.Element].inC; {
		case p.IsField():
			list = append(list, "Field")
		case p.Slice:
			list = append(list, kind+" *")
		default:
			list = append(list, kind)
		}
	}
	result := "void"
	if k.Result.Element != "" {
		result = numbers()[k.Result.Element].inC
	}
	return fmt.Sprintf("%s %s(%s)", result, k.Name, strings.Join(list, ", "))
}

// Mistake is a compiler's error in a kernel. Line counts from the source's first, and is 0 for the signature.
type Mistake struct {
	Line, Column int
	Message      string
}

func (m *Mistake) Error() string {
	if m.Line == 0 {
		return m.Message
	}
	return fmt.Sprintf("line %d of the kernel: %s", m.Line, m.Message)
}

// Mistake returns the first error in a compiler's output that is the user's, or nil.
func (k *Kernel) Mistake(output string) *Mistake {
	// gcc and clang write FILE:LINE:COLUMN, and nvcc FILE(LINE).
	m := regexp.MustCompile(`(?m)^ripple_(cell|signature)[:(](\d+)\)?:(?:(\d+):)? (?:fatal |catastrophic )?error: (.*)$`).FindStringSubmatch(output)
	if m == nil {
		return nil
	}
	message := regexp.MustCompile(` \[-W[^]]*\]$`).ReplaceAllString(m[4], "")
	if m[1] == "cell" {
		line, _ := strconv.Atoi(m[2])
		column, _ := strconv.Atoi(m[3]) // nvcc gives none
		return &Mistake{line, max(column, 1), message}
	}
	if code := withoutComments(k.Source); strings.Count(code, "{") > strings.Count(code, "}") {
		return &Mistake{strings.Count(strings.TrimRight(k.Source, " \t\n"), "\n") + 1, 1, "a { is never closed; add its }"}
	}
	return &Mistake{0, 1, fmt.Sprintf("the source has no function that fits the signature (%s); define %s", message, k.prototype())}
}
