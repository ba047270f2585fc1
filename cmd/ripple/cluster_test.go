package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

// These tests make their own hosts out of network namespaces, which reach nothing else.
var onCluster = flag.Bool("cluster", false, "run across network namespaces and under Slurm, which takes root")

// newHost makes a network namespace, and returns its name.
func (h *home) newHost(role string) string {
	h.Helper()
	if !*onCluster {
		h.Skip("needs -cluster; see make test-cluster")
	}
	ip, name := testtool.Need(h, "ip"), fmt.Sprintf("ripple-%d-%s", os.Getpid(), role)
	h.shell("ip netns add " + name)
	h.Cleanup(func() {
		if out, err := exec.Command(ip, "netns", "delete", name).CombinedOutput(); err != nil {
			h.Errorf("%v: %s", err, out)
		}
	})
	h.shell("ip -n " + name + " link set lo up")
	return name
}

func (h *home) shell(script string) string {
	h.Helper()
	r := h.run(h.command("sh", "-ec", script))
	if r.status != 0 {
		h.Fatalf("%s\n%s", script, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

// rippleOn runs the command on a host, after the words of any wrapper.
func (h *home) rippleOn(host string, wrapper []string, args ...string) result {
	line := append([]string{"netns", "exec", host}, wrapper...)
	return h.run(h.command("ip", append(line, h.rippleCommand(args...).Args...)...))
}

func (h *home) eventually(what string, holds func() bool) {
	h.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			h.Fatalf("gave up waiting until %s", what)
		}
	}
}

// tour shows where the ranks are, moves 8 MB between them, survives an error and a lost rank, and computes again.
const tour = `%%spmd
host, _ := os.Hostname()
fmt.Println(host, mpi.Node().Size(), len(mpi.Bcast(make([]float64, 1<<20), 0)))
// %%
%%spmd
if mpi.Rank() == 3 { panic("oh") }
mpi.Barrier()
// %%
%%spmd
if mpi.Rank() == 2 { syscall.Kill(os.Getpid(), 9) }
mpi.Barrier()
// %%
fmt.Println(NewGrid(Shape(9, 9)).Field("f").Set(1).Sum())
`

const tourErrors = `on rank 3: panic: oh.*rank 2 ended`

// checkCluster runs the tour and a wave with some way of running the command.
func (h *home) checkCluster(hosts string, ripple func(args ...string) result) {
	h.write("tour.rpl", tour)
	ripple("run", "tour.rpl", "--keep-going").want(1, hosts+`81\n$`, tourErrors)
	wave, err := os.ReadFile("testdata/scripts/acoustic.rpl")
	h.check(err)
	h.write("wave.rpl", string(wave))
	checkWants(string(wave), ripple("run", "wave.rpl"))
}

func TestClusterOfTwoHosts(t *testing.T) {
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		h := newHome(t)
		a, b := h.newHost("a"), h.newHost("b")
		h.shell(fmt.Sprintf(`ip link add v0 netns %[1]s type veth peer name v0 netns %[2]s
			ip -n %[1]s address add 10.77.0.1/24 dev v0; ip -n %[1]s link set v0 up
			ip -n %[2]s address add 10.77.0.2/24 dev v0; ip -n %[2]s link set v0 up`, a, b))
		for _, host := range []string{a, b} {
			h.eventually("the link is up", func() bool { return strings.Contains(h.shell("ip -n "+host+" link show v0"), "state UP") })
		}
		// This ssh passes no environment on, like the real one, and gives the far host a cache of its own.
		h.write("bin/ssh", fmt.Sprintf(`#!/bin/sh
			while [ "${1#-}" != "$1" ]; do shift; done
			[ "$1" = 10.77.0.2 ] || exit 255
			shift
			exec ip netns exec %s unshare --uts env -i PATH="$PATH" HOME="$HOME/far" %s=1 sh -c "hostname far; $*"`, b, asRipple))
		h = h.with("PATH="+filepath.Join(h.dir, "bin")+":"+os.Getenv("PATH"), "RIPPLE_RANKS=4", "RIPPLE_MPI="+mpi,
			"RIPPLE_HOSTS=10.77.0.1,10.77.0.2", "HYDRA_IFACE=v0",
			"UCX_TLS=tcp,self") // UCX would see that the hosts share their memory
		h.checkCluster(`^(near 2 1048576\n){2}(far 2 1048576\n){2}`, func(args ...string) result {
			return h.rippleOn(a, []string{"unshare", "--uts", "sh", "-c", `hostname near; exec "$@"`, "sh"}, args...)
		})
		if crossed, _ := strconv.Atoi(h.shell("ip netns exec " + b + " cat /sys/class/net/v0/statistics/rx_bytes")); crossed < 8<<20 {
			t.Errorf("only %d bytes crossed the link", crossed)
		}
		h.eventually("no rank is left", func() bool { return h.shell("ip netns pids "+a+"; ip netns pids "+b) == "" })
	})
}

const slurmConfig = `ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
`

// daemon runs a program on a host until the test ends.
func (h *home) daemon(host, line string) {
	h.Helper()
	words := strings.Fields(line)
	testtool.Need(h, words[0])
	cmd := h.command("ip", append([]string{"netns", "exec", host}, words...)...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	h.check(cmd.Start())
	h.Cleanup(func() { _ = cmd.Wait() })
}

func TestClusterUnderSlurm(t *testing.T) {
	h := newHome(t)
	node := h.newHost("slurm")
	h = h.with("SLURM_CONF=" + filepath.Join(h.dir, "slurm.conf"))
	h.write("slurm.conf", strings.ReplaceAll(slurmConfig, "DIR", h.dir))
	h.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")
	// Slurm resolves no name while a host has only the loopback's address.
	h.shell("ip -n " + node + " address add 10.77.1.1/32 dev lo; mkdir state spool; " + testtool.Need(t, "mungekey") + " -c -k munge.key")
	h.daemon(node, strings.ReplaceAll(
		"munged -F -f --key-file DIR/munge.key --socket DIR/munge.socket --pid-file DIR/munge.pid --seed-file DIR/munge.seed", "DIR", h.dir))
	h.eventually("munge is up", func() bool { _, err := os.Stat(filepath.Join(h.dir, "munge.socket")); return err == nil })
	h.daemon(node, "slurmctld -D")
	h.daemon(node, "slurmd -D -N localhost")
	h.eventually("the node is idle", func() bool { return h.shell("ip netns exec "+node+" sinfo -h -o %t || true") == "idle" })

	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		h := &home{t, h.dir, h.with("RIPPLE_RANKS=4", "RIPPLE_MPI="+mpi).env}
		h.checkCluster(`^(\S+ 4 1048576\n){4}`, func(args ...string) result { return h.rippleOn(node, []string{"salloc", "-n", "2"}, args...) })
		// Jupyter is often started as a step, which holds the allocation's cores already.
		h.write("step.rpl", "%%spmd\nfmt.Print(os.Getenv(`SLURM_PROCID`))")
		h.rippleOn(node, []string{"salloc", "-n", "2", "srun", "-n", "1", "-c", "2"}, "run", "step.rpl").want(0, `^0123$`, ``)
	})
}
