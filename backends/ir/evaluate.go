package ir

// Evaluate computes all of some code's values at one node, in float64. Leaf gives those that depend on the node.
func Evaluate(code []Instr, scalars []float64, leaf func(*Instr) float64) []float64 {
	values := make([]float64, len(code))
	for v := range code {
		switch in := &code[v]; in.Op {
		case Const:
			values[v] = in.Value
		case Scalar:
			values[v] = scalars[in.Ref]
		case Index, Within, Load:
			values[v] = leaf(in)
		default:
			values[v] = in.Op.Apply(values[in.Args[0]], values[in.Args[1]], values[in.Args[2]], in.Ref)
		}
	}
	return values
}

// WithinAt returns a Within's value at an index along its axis.
func (in *Instr) WithinAt(index int) float64 {
	return Truth(index >= in.Offset[0] && index < in.Offset[1])
}
