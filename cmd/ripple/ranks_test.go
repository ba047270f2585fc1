package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

var allRanks = flag.Bool("all-ranks", false, "run every script and example on 2, 3 and 4 ranks under each MPI")

// runScript runs a script of the repository's, and checks what it wants.
func (h *home) runScript(path string, flags ...string) {
	h.Helper()
	script, err := os.ReadFile(path)
	h.check(err)
	h.write("s.rpl", string(script))
	if r := h.ripple(append([]string{"run", "s.rpl"}, flags...)...); bytes.Contains(script, []byte("// want ")) {
		checkWants(string(script), r)
	} else {
		r.want(0, ``, ``)
	}
}

// Without -all-ranks, a few scripts take the rank counts in turn.
func TestScriptsOnRanks(t *testing.T) {
	paths := []string{"testdata/ranks.rpl"}
	for _, name := range []string{"acoustic", "implicit", "poisson"} {
		paths = append(paths, "testdata/scripts/"+name+".rpl")
	}
	if *allRanks {
		scripts, _ := filepath.Glob("testdata/scripts/*.rpl")
		examples, _ := filepath.Glob(filepath.Join(testtool.Root(t), "examples", "*.rpl"))
		paths = slices.Concat(paths[:1], scripts, examples)
	}
	cache := "RIPPLE_CACHE=" + filepath.Join(t.TempDir(), "a cache")
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		for i, path := range paths {
			for ranks := 2; ranks <= 4; ranks++ {
				if *allRanks || ranks == 2+(i+len(mpi))%3 {
					t.Run(fmt.Sprint(filepath.Base(path), "/", ranks), func(t *testing.T) {
						newHome(t).with(cache).runScript(path, "--mpi", mpi, "--ranks", strconv.Itoa(ranks))
					})
				}
			}
		}
	})
}

func TestRanksThatDoNotStart(t *testing.T) {
	h := newHome(t)
	testtool.Need(t, "mpiexec.mpich")
	testtool.Need(t, "mpiexec.openmpi")
	h.write("a.rpl", "f := NewGrid(Shape(4)).Field(`f`).Set(2)\n// %%\n%ranks 2\n// %%\nfmt.Println(f.Sum())")
	h.write("refuses", "#!/bin/sh\necho the queue is closed >&2\nexit 4\n")
	h.write("deaf", "#!/bin/sh\nexec mpiexec.mpich \"$@\" </dev/null\n")
	h.write("three", "#!/bin/sh\nshift 2\nexec mpiexec.mpich -n 3 \"$@\"\n")
	for want, settings := range map[string][]string{
		`exit status 4.*the queue is closed`: {"RIPPLE_LAUNCHER=./refuses"},
		`unrecognized argument no-such`:      {"RIPPLE_LAUNCHER=mpiexec.mpich -no-such"},
		`alone in its world`:                 {"RIPPLE_LAUNCHER=mpiexec.openmpi", "RIPPLE_MPI=mpich"},
		`started 3 ranks, not 2`:             {"RIPPLE_LAUNCHER=./three", "RIPPLE_MPI=mpich"},
		`standard input`:                     {"RIPPLE_LAUNCHER=./deaf", "RIPPLE_MPI=mpich"},
		`cannot build the MPI shim.*mpi\.h`:  {"RIPPLE_MPICC=gcc -nostdinc"},
		`apt install mpich libmpich-dev`:     {"RIPPLE_MPI=MPICH", "PATH=" + h.dir},
	} {
		h.with(settings...).ripple("run", "a.rpl", "--keep-going", "--backend", "go").want(1, `^8\n$`, `^a.rpl:3:1: .*`+want)
	}
	h.ripple("run", "a.rpl", "--hosts", "a b;c").want(2, `^$`, `"b;c" is not a host`)
}

// processesOf returns the live processes that were started from a home, by their folders under /proc.
func processesOf(h *home) (dirs []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if cwd, _ := os.Readlink(dir + "/cwd"); cwd == h.dir {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// listeners returns the local addresses, in the kernel's hexadecimal, on which a process listens.
func listeners(h *home, dir string) (addresses []string) {
	var table []byte
	for _, name := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(dir + "/net/" + name) // there may be no IPv6
		table = append(table, text...)
	}
	files, err := filepath.Glob(dir + "/fd/*")
	h.check(err)
	for _, file := range files {
		target, _ := os.Readlink(file)
		for line := range strings.Lines(string(table)) {
			const listening = "0A"
			if f := strings.Fields(line); f[3] == listening && target == "socket:["+f[9]+"]" {
				addresses = append(addresses, f[1])
			}
		}
	}
	return addresses
}

func TestRanksStayOnThisMachineAndEndWithTheSession(t *testing.T) {
	if _, err := os.Stat("/proc/self/net/tcp"); err != nil {
		testtool.Missing(t, "Linux's /proc")
	}
	loopback := regexp.MustCompile(`^(0100007F|0{24}01000000):`)
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		h := newHome(t)
		h = h.with("RIPPLE_CACHE=" + filepath.Join(h.dir, "my cache"))
		h.write("a.rpl", "%%spmd\nmpi.Barrier()\nfmt.Println()\nfor mpi.Rank() == 0 {}\nmpi.Barrier()")
		cmd := h.rippleCommand("run", "a.rpl", "--ranks", "2", "--mpi", mpi)
		output, err := cmd.StdoutPipe()
		h.check(err)
		h.check(cmd.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		h.check(err)

		processes, ports := processesOf(h), 0
		for _, dir := range processes {
			for _, address := range listeners(h, dir) {
				if ports++; !loopback.MatchString(address) {
					t.Errorf("%s listens on %s", dir, address)
				}
			}
		}
		if len(processes) < 4 || ports == 0 {
			t.Errorf("found %d processes and %d ports, which cannot be all", len(processes), ports)
		}

		h.check(cmd.Process.Signal(syscall.SIGKILL))
		_ = cmd.Wait()
		h.eventually("no process is left", func() bool { return len(processesOf(h)) == 0 })
	})
}

func TestTheSecretIsInNoCommandLineOrVariable(t *testing.T) {
	h := newHome(t)
	h.write("launch", "#!/bin/sh\n{ echo \"$@\"; env; } >seen\ntee summons | "+testtool.Need(t, "mpiexec.mpich")+" \"$@\"\n")
	h.write("a.rpl", "%%spmd\nfmt.Println(os.Args, os.Environ())")
	r := h.ripple("run", "a.rpl", "--ranks", "2", "--mpi", "mpich", "--launcher", "./launch")
	r.want(0, `worker rank`, `^$`)
	secret := regexp.MustCompile(`"Secret":"([^"]{40,})"`).FindStringSubmatch(h.read("summons"))
	if secret == nil || strings.Contains(h.read("seen")+r.stdout, secret[1]) {
		t.Errorf("the secret %v shows in\n%s%s", secret, h.read("seen"), r.stdout)
	}
}
