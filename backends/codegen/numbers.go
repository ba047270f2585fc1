package codegen

import (
	"fmt"
	"strconv"
)

// numbers is the strides, constants and bounds that are kept out of a source, so that one compiled object serves
// grids of any shape and spacing. They follow the program's scalars, with the two strides first.
// With nil they are spelled out, which lets a compiler address all of a stencil from one register.
type numbers struct {
	first  int
	values []float64
}

func (n *numbers) real(x float64) string {
	if n == nil || x == 0 { // 0 is also the index along an axis that a grid lacks
		return literal(x)
	}
	return n.place(x)
}

func (n *numbers) place(x float64) string {
	n.values = append(n.values, x)
	return fmt.Sprintf("scalar[%d]", n.first+len(n.values)-1)
}

func (n *numbers) index(i int) string {
	if n == nil {
		return strconv.Itoa(i)
	}
	return "(long)" + n.place(float64(i))
}

func (p *printer) declareStrides() {
	if n := p.numbers; n != nil {
		p.line("__attribute__((unused)) const long PLANE = scalar[%d], ROW = scalar[%d];", n.first, n.first+1)
	}
}
