// Package dsl is what users of Ripple type: grids, fields, expressions and
// operators that advance them in time.
//
// In a cell its names are predeclared, and operators on an [Expr] stand for
// [Add], [Mul] and the rest. A compiled program calls those directly.
//
// A call that fails panics with an [*Error], so no failure can be dropped by
// accident. [Try] turns that into an error value.
//
// The package builds statements and keeps their clocks and records. Package
// lower makes programs of them, and an engine holds the data and does the work.
package dsl
