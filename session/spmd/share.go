package spmd

import (
	"context"
	"crypto/sha256"
	"fmt"
	"go/constant"
	"go/scanner"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"

	"github.com/ripple-hpc/ripple/dsl"
	sessioncell "github.com/ripple-hpc/ripple/session/cell"
	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/mpi"
	"github.com/ripple-hpc/ripple/session/mpi/pack"
	"github.com/ripple-hpc/ripple/session/symbols"
)

// maxShared is the most bytes of the session's variables that go to every rank with a cell.
const maxShared = 1 << 30

// mentions lists the names in a cell, apart from those after a dot.
func mentions(text string) (names []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for previous := token.ILLEGAL; previous != token.EOF; {
		_, kind, name := s.Scan()
		if kind == token.IDENT && previous != token.PERIOD {
			names = append(names, name)
		}
		previous = kind
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// share adds to a cell what it may use of the session's, and returns the fields for it to borrow. All fields are
// lent, since a function from an earlier cell may use any.
func (c *cell) share(in *interpreter.Interpreter) (lent []*dsl.Field, err error) {
	for _, name := range in.VariablesOf("*" + symbols.DSL + ".Field") {
		if _, v := in.Declared(name); !v.IsNil() {
			lent, c.LoanVariables = append(lent, v.Interface().(*dsl.Field)), append(c.LoanVariables, name)
		}
	}
	bytes := 0
	for _, name := range mentions(c.Source.Text) {
		object, v := in.Declared(name)
		s := shared{Name: name, Loan: slices.Index(c.LoanVariables, name) + 1}
		switch k, isConstant := object.(*types.Const); {
		case s.Loan > 0:
			s.Declaration = fmt.Sprintf("var %s *mpi.Field", name)
		case isConstant && plain(k.Type()):
			s.Declaration = declareConstant(k)
		case v.IsValid() && plain(object.Type()):
			s.Declaration = fmt.Sprintf("var %s %s", name, v.Type())
			if s.Value, err = pack.Bytes(v); err != nil {
				return nil, err
			}
			if bytes += len(s.Value); bytes > maxShared {
				return nil, fmt.Errorf("%s is too large to copy to every rank; put it in a field, or use another name in this cell", name)
			}
		default:
			continue
		}
		c.Shared = append(c.Shared, s)
	}
	return lent, nil
}

// plain reports whether a type is data that means the same in any interpreter.
func plain(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Slice, *types.Array, *types.Map:
		return !slices.ContainsFunc(sessioncell.Parts(t), func(part types.Type) bool { return !plain(part) })
	}
	return false
}

func declareConstant(k *types.Const) string {
	exact := func(v constant.Value) string { // as a floating-point constant, even if it is whole
		if numerator := constant.Num(v); numerator.Kind() == constant.Int {
			return fmt.Sprintf("%s.0/%s", numerator.ExactString(), constant.Denom(v).ExactString())
		}
		return v.ExactString()
	}
	t, value := types.Unalias(k.Type()).(*types.Basic), k.Val().ExactString()
	switch {
	case t.Info()&types.IsFloat != 0:
		value = exact(k.Val())
	case t.Info()&types.IsComplex != 0:
		value = fmt.Sprintf("complex(%s, %s)", exact(constant.Real(k.Val())), exact(constant.Imag(k.Val())))
	case t.Kind() == types.UntypedRune:
		value = strconv.QuoteRune(0) + " + " + value
	}
	if t.Info()&types.IsUntyped != 0 {
		return fmt.Sprintf("const %s = %s", k.Name(), value)
	}
	return fmt.Sprintf("const %s %s = %s", k.Name(), t, value)
}

// copied is what a rank last took from the session under a name.
type copied struct {
	object      types.Object
	declaration string
	digest      [sha256.Size]byte
}

// adopt takes over what has changed in the session. A name that %%spmd cells have declared themselves stays theirs.
func (r *rank) adopt(ctx context.Context, c *cell) error {
	for _, s := range c.Shared {
		last := r.copies[s.Name]
		object, v := r.in.Declared(s.Name)
		if object != last.object {
			continue
		}
		if s.Declaration != last.declaration {
			_, err := r.in.Run(ctx, interpreter.Source{Name: "the session's " + s.Name, Line: 1, Text: s.Declaration})
			object, v = r.in.Declared(s.Name)
			if last, r.copies[s.Name] = (copied{}), (copied{object: object}); err != nil {
				return err
			}
		}
		now := copied{object, s.Declaration, sha256.Sum256(s.Value)}
		switch {
		case s.Loan > 0:
			v.Set(reflect.ValueOf(mpi.NewField(borrowed{r.fields, s.Name, c.Loans[s.Loan-1]})))
		case v.IsValid() && now != last:
			value, err := pack.Value(v.Type(), slices.Clone(s.Value))
			if err != nil {
				return err
			}
			v.Set(value)
		}
		r.copies[s.Name] = now
	}
	return nil
}
