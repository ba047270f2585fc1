package stability

import (
	"math"
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// Slope is how much a formula's value changes with one of the values that it loads.
type Slope struct {
	Level  int
	Offset ir.Vec
	Value  float64
}

// Slopes differentiates a formula at a node, with each level frozen at one value. Those that are zero are left out.
func Slopes(code []ir.Instr, node ir.Vec, levels, scalars []float64) []Slope {
	values := ir.Evaluate(code, scalars, func(in *ir.Instr) float64 {
		switch in.Op {
		case ir.Index:
			return float64(node[in.Ref])
		case ir.Load:
			return levels[in.Ref]
		default: // a Within: the node is taken to be far from any face
			return 1
		}
	})
	// In reverse, each value hands its influence on the result to its operands.
	influence := make([]float64, len(code))
	influence[len(code)-1] = 1
	var slopes []Slope
	for i, in := range slices.Backward(code) {

		if influence[i] == 0 {
			continue
		}
		if in.Op == ir.Load {
			slopes = append(slopes, Slope{in.Ref, in.Offset, influence[i]})
		}
		partial := partials(in.Op, values[i], values[in.Args[0]], values[in.Args[1]])
		for n, arg := range in.Operands() {
			// A root's endless slope at zero would hide what the other terms allow. It counts as flat, as Abs does there.
			cusp := values[i] == 0 && math.IsInf(partial[n], 0)
			if partial[n] != 0 && !cusp {
				influence[arg] += influence[i] * partial[n]
			}
		}
	}
	return slopes
}

// partials returns the derivatives of an operation by its operands, given its result.
func partials(op ir.Op, result, a, b float64) [3]float64 {
	switch op {
	case ir.Narrow:
		return [3]float64{1}
	case ir.Neg:
		return [3]float64{-1}
	case ir.Abs:
		return [3]float64{ir.Truth(a > 0) - ir.Truth(a < 0)}
	case ir.Sqrt:
		return [3]float64{0.5 / result}
	case ir.Sin:
		return [3]float64{math.Cos(a)}
	case ir.Cos:
		return [3]float64{-math.Sin(a)}
	case ir.Tan:
		return [3]float64{1 + result*result}
	case ir.Tanh:
		return [3]float64{1 - result*result}
	case ir.Exp:
		return [3]float64{result}
	case ir.Log:
		return [3]float64{1 / a}
	case ir.Add:
		return [3]float64{1, 1}
	case ir.Sub:
		return [3]float64{1, -1}
	case ir.Mul:
		return [3]float64{b, a}
	case ir.MulAdd:
		return [3]float64{b, a, 1}
	case ir.Quo:
		return [3]float64{1 / b, -result / b}
	case ir.Pow:
		return [3]float64{b * math.Pow(a, b-1), result * math.Log(a)}
	case ir.Min, ir.Max:
		return [3]float64{ir.Truth(result == a), ir.Truth(result != a)}
	case ir.Select:
		return [3]float64{0, ir.Truth(a != 0), ir.Truth(a == 0)}
	default:
		return [3]float64{}
	}
}
