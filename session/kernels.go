package session

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/ripple-hpc/ripple/backends/native"
	"github.com/ripple-hpc/ripple/dsl"
)

// kernelMagic returns the magic that declares a hand-written kernel in a language.
func kernelMagic(language, title string) command {
	summary := "Compile the cell as " + title + ", and declare it as a Go function."
	return command{"%%" + language, "SIGNATURE", summary, nil, func(s *Session, ctx context.Context, c call) error {
		return s.declareKernel(ctx, language, c)
	}}
}

func (s *Session) declareKernel(ctx context.Context, language string, c call) error {
	k, err := native.Parse(language, c.args, c.body.Text)
	if err != nil {
		return err
	}
	// Compiling it here first lets an error point into the cell, and leaves an earlier function of that name as it was.
	err = dsl.Try(func() { s.space.runtime.NewKernel(language, c.args, c.body.Text) })
	if mistake, ok := errors.AsType[*native.Mistake](err); ok && mistake.Line > 0 {
		return locate(errors.New(mistake.Message), c.body, mistake.Line, mistake.Column)
	} else if err != nil {
		return err
	}
	// The package goes by a name of its own, since the user may have shadowed NewKernel or Field.
	_, rest, _ := strings.Cut(c.args, "(")
	declaration := fmt.Sprintf("import _dsl %q; var %s = _dsl.NewKernel(%q, %q, %q).(func(%s)",
		reflect.TypeFor[dsl.Runtime]().PkgPath(), k.Name, language, c.args, c.body.Text, strings.ReplaceAll(rest, "*Field", "*_dsl.Field"))
	return s.runGo(ctx, Source{Name: c.body.Name, Line: c.body.Line - 1, Text: declaration}, false)
}
