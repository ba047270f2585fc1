package session

import (
	"context"
	"errors"

	"github.com/ripple-hpc/ripple/session/magic"
	"github.com/ripple-hpc/ripple/session/spmd"
	"github.com/ripple-hpc/ripple/viz/display"
)

func (s *Session) spmd(ctx context.Context, c call) error {
	for _, part := range magic.Split(c.body.Text) {
		if part.Kind != magic.Go {
			return locate(errors.New("the ranks run only Go; put this line before %%spmd, or in a cell of its own"), c.body, part.Line, part.Column)
		}
	}
	in, err := s.space.interpreter()
	if err != nil {
		return err
	}
	result, err := spmd.Session{
		Runtime: s.space.runtime, Interpreter: in, Stdout: s.board.writer(Stdout), Stderr: s.board.writer(Stderr),
		Dir: s.config.Dir, Deadlock: s.config.Deadlock, Native: s.native(),
	}.Run(ctx, c.body)
	if result != "" {
		s.board.use(func(sink Sink) { sink.Result(display.Text(result)) })
	}
	return err
}
