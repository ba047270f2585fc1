package spmd

import (
	"fmt"
	"io"
	"sync"
)

// spoolBytes is how much of a rank's output may wait for its turn. Holding the rank up instead could hang the others.
const spoolBytes = 64 << 20

// A spool keeps output in order.
type spool struct {
	mu         sync.Mutex
	limit      int
	chunks     []chunk
	held, lost int
}

func (s *spool) add(c chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost > 0 || s.held+len(c.Text) > s.limit && s.held > 0 {
		s.lost += len(c.Text)
		return
	}
	if last := len(s.chunks) - 1; last < 0 || s.chunks[last].Stderr != c.Stderr {
		s.chunks = append(s.chunks, chunk{Stderr: c.Stderr})
	}
	last := &s.chunks[len(s.chunks)-1]
	last.Text, s.held = append(last.Text, c.Text...), s.held+len(c.Text)
}

func (s *spool) take() []chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	chunks := s.chunks
	if s.lost > 0 {
		chunks = append(chunks, chunk{true, fmt.Appendf(nil, "\n[%d bytes of a rank's output left out; write that much to a file]\n", s.lost)})
	}
	s.chunks, s.held, s.lost = nil, 0, 0
	return chunks
}

func (s *spool) writer(stderr bool) io.Writer { return spoolWriter{s, stderr} }

type spoolWriter struct {
	spool  *spool
	stderr bool
}

func (w spoolWriter) Write(p []byte) (int, error) {
	w.spool.add(chunk{w.stderr, p})
	return len(p), nil
}
