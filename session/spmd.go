package session

import (
	"context"

	"github.com/ripple-hpc/ripple/session/spmd"
	"github.com/ripple-hpc/ripple/viz/display"
)

func (s *Session) spmd(ctx context.Context, c call) error {
	if err := c.refuseMagics("the ranks run only Go; put this line before %%spmd, or in a cell of its own"); err != nil {
		return err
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
