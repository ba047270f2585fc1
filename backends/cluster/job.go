package cluster

import (
	"context"
	"errors"
)

// Job describes the workers of a session with more than one rank.
type Job struct {
	Ranks    int
	Command  []string // a worker; it gets further arguments, which it must pass to Serve
	Launcher []string // replaces the mpiexec that is found
	Hosts    []string // none means this machine
	CacheDir string
}

// Launch starts a job, and returns a link to each rank, in order. Closing one ends the whole job.
func Launch(context.Context, Job) ([]Link, error) {
	return nil, errors.New("this version runs on 1 rank; use threads for more cores")
}
