package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The plans are only made, never run, so their hosts and programs need not be real.
func TestPlans(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, name := range []string{"orterun", "mpiexec.hydra", "mpicc.openmpi", "mpicc.mpich", "srun", "aprun"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"mpiexec": "orterun", "mpiexec.mpich": "mpiexec.hydra"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	const step = "--overlap --whole --overcommit --cpu-bind=none --kill-on-bad-exit=1"
	words := strings.Fields
	for want, site := range map[string]Site{
		"mpicc.openmpi: mpiexec -n 5":                              {Hosts: words("localhost 127.0.0.1:2")},
		"mpicc.mpich: mpiexec.mpich -launcher fork -rmk user -n 5": {MPI: MPICH},
		"mpicc.openmpi: mpiexec -host a:2,b:2,c:1 -n 5 (remote)":   {Hosts: words("a b c")},
		"mpicc.mpich: mpiexec.mpich -hosts a:4,b:1 -n 5 (remote)":  {MPI: MPICH, Hosts: words("a:4 b c")},
		"mpicc.mpich: mpiexec.mpich -v -n 5":                       {Launcher: words("mpiexec.mpich -v")},
		"mpicc.openmpi: mpiexec --hostfile f -n 5 (remote)":        {Launcher: words("mpiexec --hostfile f")},
		"cc: aprun -L a:5 -n5 (remote)":                            {Launcher: words("aprun -L {hosts} -n{ranks}"), Hosts: words("a"), MPICC: words("cc")},
		"mpicc.openmpi: srun --mpi=pmix " + step + " -n 5":         {Allocation: "localhost"},
		"mpicc.mpich: srun --mpi=pmi2 " + step + " -n 5 (remote)":  {Allocation: "n[1-4]", MPI: MPICH},
		`"-oProxy" is not a host`:                                  {Hosts: words("-oProxy")},
		`"a;b" is not a host`:                                      {Hosts: words("a;b")},
		`there is no MPI called "lam"`:                             {MPI: "lam"},
		`the launcher "jsrun" was not found`:                       {Launcher: words("jsrun")},
	} {
		plan, err := Job{Ranks: 5, Site: site}.Plan(t.Context())
		if err != nil {
			if !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
			continue
		}
		got := strings.ReplaceAll(plan.Compiler[0]+": "+strings.Join(plan.Line, " "), dir+"/", "")
		if plan.Remote {
			got += " (remote)"
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
