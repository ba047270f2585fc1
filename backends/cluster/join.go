package cluster

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ripple-hpc/ripple/backends/cluster/shim"
	"github.com/ripple-hpc/ripple/backends/jit"
)

// rankCommand starts the arguments that a worker of a job gets.
const rankCommand = "rank"

var errByHand = errors.New("a worker is started by a session, not by hand")

// A shimOrder tells a rank where the shim is, and how to build it on a host that does not share the session's cache.
type shimOrder struct {
	Key, CacheDir string
	Compiler      []string
}

// args are encoded because some launchers pass them through a remote shell, unquoted.
func (o shimOrder) args() []string {
	text, _ := json.Marshal(o) // strings always can be
	return []string{rankCommand, base64.RawURLEncoding.EncodeToString(text)}
}

func (o shimOrder) library() (string, error) {
	cache := jit.NewCache(o.CacheDir, "")
	if path, ok := cache.Find(o.Key); ok {
		return path, nil
	}
	key, err := shim.Build(context.Background(), cache, o.Compiler)
	path, _ := cache.Find(key) // if it is gone again, loading it says so
	return path, err
}

// A summons is what rank 0 reads from its standard input.
type summons struct {
	Invitation invitation
	Ranks      int
}

// join starts MPI in a worker that Launch started, and calls the session.
func join(args []string) (*streams, error) {
	var order shimOrder
	if len(args) != 2 || args[0] != rankCommand {
		return nil, errByHand
	}
	if text, err := base64.RawURLEncoding.DecodeString(args[1]); err != nil || json.Unmarshal(text, &order) != nil {
		return nil, errByHand
	}
	for _, setting := range workerDefaults() { // launchers need not pass the environment on
		if name, value, _ := strings.Cut(setting, "="); os.Getenv(name) == "" {
			if err := os.Setenv(name, value); err != nil {
				return nil, err
			}
		}
	}
	library, err := order.library()
	if err != nil {
		return nil, err
	}
	world, err := shim.Join(library)
	if err != nil {
		return nil, err
	}
	if world.Size == 1 {
		return nil, fmt.Errorf("this rank is alone in its world: the launcher started one process, or belongs to another MPI than %s; "+
			"name its MPI with --mpi, or its compiler in RIPPLE_MPICC", order.Compiler[0])
	}
	s, err := hear(world)
	if err != nil {
		return nil, err
	}
	if world.Size != s.Ranks {
		return nil, fmt.Errorf("the launcher started %d ranks, not %d; write {ranks} for the number in its line", world.Size, s.Ranks)
	}
	talk, err := s.Invitation.call(seat(world.Rank))
	if err != nil {
		return nil, err
	}
	control, err := s.Invitation.call(seat(world.Size + world.Rank))
	return &streams{talk, talk, control, world}, err
}

// hear passes the summons from rank 0 to all.
func hear(world *shim.World) (s summons, err error) {
	var text []byte
	if world.Rank == 0 {
		text, _ = bufio.NewReader(os.Stdin).ReadBytes('\n') // what is cut short does not parse
	}
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(text)))
	if err := world.Broadcast(length); err != nil {
		return s, err
	}
	if world.Rank != 0 {
		text = make([]byte, binary.LittleEndian.Uint32(length))
	}
	if err := world.Broadcast(text); err != nil {
		return s, err
	}
	if json.Unmarshal(text, &s) != nil {
		return s, errors.New("the launcher did not pass its standard input to rank 0, which gets the session's address there; " +
			"remove the option that redirects it")
	}
	return s, nil
}
