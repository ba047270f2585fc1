package main

import (
	"fmt"
	"slices"
	"strings"
)

// problem is an equation on a grid. Its kind names a script here, and a function in devito_driver.py.
type problem struct {
	Kind         string
	Shape        []int
	Order, Steps int
	Bits         int
}

type rateSet struct {
	name, title string
	problems    []problem
}

func cube(n int) []int { return []int{n, n, n} }

func rateSets() []rateSet {
	return []rateSet{
		{"main", "Target: each at least 2x, and a geometric mean of 3x", []problem{
			{"acoustic", cube(512), 8, 24, 32},
			{"acoustic", cube(512), 4, 24, 32},
			{"acoustic", []int{4096, 4096}, 8, 60, 32},
			{"acoustic", []int{301, 301}, 8, 2000, 32},
			{"heat", cube(512), 2, 24, 32},
			{"variable", cube(384), 4, 24, 64},
			{"elastic", cube(256), 4, 12, 32},
		}},
		{"other", "Other sizes and orders, with the same targets", []problem{
			{"acoustic", []int{451, 387, 333}, 12, 20, 32},
			{"acoustic", []int{300, 420, 350}, 6, 30, 64},
			{"acoustic", []int{5003, 2311}, 16, 50, 32},
			{"heat", []int{6001, 5001}, 4, 50, 64},
			{"variable", []int{700, 900}, 2, 1000, 32},
			{"elastic", []int{201, 230, 187}, 8, 10, 32},
		}},
		{"cache", "A grid that fits in cache", []problem{{"acoustic", cube(96), 8, 400, 32}}},
	}
}

// Sides lists the shape with a separator.
func (p problem) Sides(separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Shape), "[]"), " ", separator)
}

func (p problem) String() string {
	return fmt.Sprintf("%s %s order %d float%d", p.Kind, p.Sides("x"), p.Order, p.Bits)
}

func (p problem) shrunk(by int) problem {
	p.Shape = slices.Clone(p.Shape)
	for i, n := range p.Shape {
		p.Shape[i] = max(n/by, 2*p.Order)
	}
	return p
}

// fieldBytes is what the equation's coefficients and time levels take. A wave
// can write its next level over its previous one, and a leapfrog system over its current one.
func (p problem) fieldBytes() float64 {
	bytes := map[string]int{"acoustic": 4, "heat": 2, "variable": 3, "elastic": 12}[p.Kind] * p.Bits / 8
	for _, n := range p.Shape {
		bytes *= n
	}
	return float64(bytes)
}
