package reference

import "github.com/ripple-hpc/ripple/backends/ir"

// apply computes an instruction for a piece of a row. The common ones have loops of their own.
func apply(in *ir.Instr, single bool, out, a, b, c []float64) {
	a, b, c = a[:len(out)], b[:len(out)], c[:len(out)]
	switch op := in.Op; {
	case op == ir.Add:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case op == ir.Sub:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case op == ir.Mul:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case op == ir.Quo:
		for i := range out {
			out[i] = a[i] / b[i]
		}
	case op == ir.MulAdd:
		for i := range out {
			out[i] = a[i]*b[i] + c[i]
		}
	case op == ir.Neg:
		for i := range out {
			out[i] = -a[i]
		}
	case op == ir.Narrow && single:
		for i := range out {
			out[i] = float64(float32(a[i]))
		}
	case op == ir.Narrow:
		copy(out, a)
	default:
		for i := range out {
			out[i] = op.Apply(a[i], b[i], c[i], in.Ref)
		}
	}
}

func fill(out []float64, x float64) {
	for i := range out {
		out[i] = x
	}
}

func widen(out []float64, in []float32) {
	for i, x := range in[:len(out)] {
		out[i] = float64(x)
	}
}

// store reports whether all that it stored is finite.
func store[T float32 | float64](out []T, in []float64) bool {
	finite := true
	for i, x := range in[:len(out)] {
		y := T(x)
		out[i] = y
		if y*0 != 0 {
			finite = false
		}
	}
	return finite
}

func fold(op ir.Op, squares bool, values []float64) float64 {
	total := 0.0
	switch {
	case squares:
		for _, x := range values {
			total += x * x
		}
	case op == ir.Add:
		for _, x := range values {
			total += x
		}
	case op == ir.Min:
		total = values[0]
		for _, x := range values {
			total = min(total, x)
		}
	default:
		total = values[0]
		for _, x := range values {
			total = max(total, x)
		}
	}
	return total
}
