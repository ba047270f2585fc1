package ir

import (
	"fmt"
	"strings"
)

// String prints the program, for people and for tests.
func (p *Program) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "program %q on %v\n", p.Name, p.Grid.Box())
	for i, s := range p.Slots {
		fmt.Fprintf(&b, "slot s%d %q\n", i, s.Name)
	}
	for i := range p.Kernels {
		fmt.Fprintf(&b, "kernel k%d %s", i, &p.Kernels[i])
	}
	for _, step := range p.Setup {
		fmt.Fprintf(&b, "once: %v\n", step)
	}
	for _, step := range p.Body {
		fmt.Fprintf(&b, "each step: %v\n", step)
	}
	for _, c := range p.Calls {
		fmt.Fprintf(&b, "each step, after %d of those: %v\n", c.After, c)
	}
	for i, from := range p.Rotate {
		if from != i {
			fmt.Fprintf(&b, "then: s%d takes s%d\n", i, from)
		}
	}
	return b.String()
}

func (c Call) String() string {
	if c.System == nil {
		return fmt.Sprintf("s%d = matrix %d times s%d", c.Out, c.Matrix, c.In)
	}
	s := *c.System
	s.Compact = nil // it follows from the rest
	return fmt.Sprintf("solve for s%d with right side s%d: %v", c.Out, c.In, s)
}

func (s Step) String() string {
	switch s.Kind {
	case Exchange:
		return fmt.Sprintf("exchange s%d %v", s.Slot, s.Box)
	case Reduce:
		return fmt.Sprintf("reduce k%d %v", s.Kernel, s.Box)
	default:
		return fmt.Sprintf("launch k%d %v", s.Kernel, s.Box)
	}
}

func (k *Kernel) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%q\n", k.Name)
	for i, in := range k.Code {
		fmt.Fprintf(&b, "\tv%d = %v\n", i, in)
	}
	for _, s := range k.Stores {
		fmt.Fprintf(&b, "\ts%d%v = v%d\n", s.Slot, s.Offset, s.Value)
	}
	if k.Reduces() {
		fmt.Fprintf(&b, "\tfold %v, squares %t\n", k.Fold, k.Squares)
	}
	return b.String()
}

func (in Instr) String() string {
	text := in.Op.String()
	switch in.Op {
	case Const:
		return fmt.Sprint(in.Value)
	case Load:
		return fmt.Sprintf("s%d%v", in.Ref, in.Offset)
	case Within:
		return fmt.Sprintf("within %d [%d:%d]", in.Ref, in.Offset[0], in.Offset[1])
	case Scalar, Index, PointColumn, SiteColumn, Noise:
		text += fmt.Sprint(" ", in.Ref)
	default:
	}
	for _, arg := range in.Operands() {
		text += fmt.Sprint(" v", arg)
	}
	return text
}
