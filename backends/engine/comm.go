package engine

// Message is bytes for, or from, another rank.
type Message struct {
	Peer int
	Data []byte
}

// Comm connects an engine to those of the other ranks. Every rank makes the same calls in the same order.
type Comm interface {
	Rank() int
	Size() int
	// Local returns this rank's place among those on its machine, and their number.
	Local() (rank, size int)
	// Start begins an exchange, with at most one message each way for a peer.
	Start(sends, receives []Message) error
	// Wait completes it.
	Wait() error
	// Max replaces each value by the greatest that any rank has.
	Max(values []int) error
}

// alone is the Comm of the only rank.
type alone struct{}

func (alone) Rank() int                  { return 0 }
func (alone) Size() int                  { return 1 }
func (alone) Local() (rank, size int)    { return 0, 1 }
func (alone) Start(_, _ []Message) error { return nil }
func (alone) Wait() error                { return nil }
func (alone) Max([]int) error            { return nil }

// agree returns an error on all ranks if any has one, so that none waits for a rank that has given up.
func (e *Engine) agree(own error) error {
	failed := []int{0}
	if own != nil {
		failed[0] = 1
	}
	switch err := e.comm.Max(failed); {
	case own != nil:
		return own
	case failed[0] != 0:
		return errOtherRank
	default:
		return err
	}
}

// shareOfCores returns this rank's threads. Ranks that the launcher did not bind to cores of their own divide the machine's.
func (e *Engine) shareOfCores(cores int) (int, error) {
	first := firstCore()
	extremes := []int{first, -first}
	err := e.comm.Max(extremes)
	if _, neighbours := e.comm.Local(); extremes[0] == -extremes[1] {
		cores /= neighbours
	}
	return max(1, cores), err
}
