package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// The implementations of MPI that need no launcher line. MPICH stands for its relatives too, such as Intel MPI.
const (
	OpenMPI = "openmpi"
	MPICH   = "mpich"
)

// A Plan is how a job would be started on this machine.
type Plan struct {
	MPI      string   // OpenMPI, MPICH, or empty for another
	Compiler []string // builds the shim
	Line     []string // the launcher and its options; the worker's command follows
	Env      []string // what the launcher gets where the user has set nothing else
	Remote   bool     // whether ranks may be on other hosts
}

// Plan finds the launcher and the compiler that belong together. It starts no rank.
func (j Job) Plan(ctx context.Context) (*Plan, error) {
	if err := j.Check(); err != nil {
		return nil, err
	}
	p := &Plan{MPI: j.MPI, Compiler: j.MPICC, Line: slices.Clone(j.Launcher), Remote: slices.ContainsFunc(j.Hosts, isRemote)}
	if len(p.Line) == 0 && j.Allocation != "" {
		p.Line = []string{"srun"}
	}
	mpiexec, launcherMPI := "", ""
	if len(p.Line) > 0 {
		path, err := exec.LookPath(p.Line[0])
		if err != nil {
			return nil, fmt.Errorf("the launcher %q was not found; correct it with --launcher or RIPPLE_LAUNCHER, or load its module", p.Line[0])
		}
		if launcherMPI = identify(ctx, path); launcherMPI != "" {
			mpiexec, p.MPI = path, cmp.Or(p.MPI, launcherMPI)
		}
	}
	if mpiexec == "" {
		mpiexec, p.MPI = findMpiexec(ctx, p.MPI)
	}
	if len(p.Line) == 0 {
		if mpiexec == "" {
			return nil, missing(p.MPI, "mpiexec")
		}
		p.Line, launcherMPI = []string{mpiexec}, p.MPI
	}
	if len(p.Compiler) == 0 {
		if p.Compiler = findMpicc(mpiexec, p.MPI); p.Compiler == nil {
			return nil, missing(p.MPI, "mpicc")
		}
	}
	p.addOptions(j, launcherMPI)
	p.addEnvironment()
	return p, nil
}

func missing(mpi, program string) error {
	name, packages := "MPI", "openmpi-bin libopenmpi-dev"
	switch mpi {
	case OpenMPI:
		name = "Open MPI"
	case MPICH:
		name, packages = "MPICH", "mpich libmpich-dev"
	}
	return fmt.Errorf("more than one rank needs %s, and its %s was not found; install it (apt install %s) or load its module",
		name, program, packages)
}

// findMpiexec prefers the plain name, which is the site's choice, to the names under which Debian keeps both.
func findMpiexec(ctx context.Context, wanted string) (path, mpi string) {
	for _, name := range []string{"mpiexec", "mpiexec." + OpenMPI, "mpiexec." + MPICH} {
		if path, err := exec.LookPath(name); err == nil {
			if mpi := identify(ctx, path); wanted == "" || mpi == wanted {
				return path, mpi
			}
		}
	}
	return "", wanted
}

// identify says whose launcher a program is. The name that its links lead to usually tells, which saves running it.
func identify(ctx context.Context, path string) string {
	text, _ := filepath.EvalSymlinks(path) // else the program is asked
	recognise := func(text string) string {
		switch {
		case regexp.MustCompile(`orterun|prterun|Open MPI|OpenRTE`).MatchString(text):
			return OpenMPI
		case regexp.MustCompile(`(?i)hydra|Intel\(R\) MPI`).MatchString(text):
			return MPICH
		}
		return ""
	}
	if mpi := recognise(filepath.Base(text)); mpi != "" || !regexp.MustCompile(`^mpi(exec|run)`).MatchString(filepath.Base(path)) {
		return mpi
	}
	version, _ := exec.CommandContext(ctx, path, "--version").CombinedOutput() // one that fails is not recognised
	return recognise(string(version))
}

// findMpicc looks beside the launcher first, since another MPI's shim would make each rank a world of its own.
func findMpicc(mpiexec, mpi string) []string {
	dir, _ := filepath.Split(mpiexec)
	for _, name := range []string{dir + "mpicc." + mpi, dir + "mpicc", "mpicc." + mpi, "mpicc"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path}
		}
	}
	return nil
}

// hostOption matches the options by which a line for mpiexec names hosts of its own.
var hostOption = regexp.MustCompile(`^(-H|-f|--?(default-)?(hosts?|hostlist|hostfile|machinefile|rankfile))(=|$)`)

func (p *Plan) addOptions(j Job, launcherMPI string) {
	srun, given := filepath.Base(p.Line[0]) == "srun", len(j.Launcher) > 0
	switch {
	case srun:
		p.Remote = p.Remote || j.Allocation == "" || isRemote(j.Allocation)
	case given:
		p.Remote = p.Remote || slices.ContainsFunc(p.Line, hostOption.MatchString) || j.Allocation != "" && isRemote(j.Allocation)
	}
	hosts := spread(j.Hosts, j.Ranks)
	switch {
	case given:
	case srun:
		pmi := map[string]string{OpenMPI: "pmix", MPICH: "pmi2"}[p.MPI]
		if _, chosen := os.LookupEnv("SLURM_MPI_TYPE"); pmi != "" && !chosen {
			p.Line = append(p.Line, "--mpi="+pmi)
		}
		// The session may be a step itself, and the ranks share all of the allocation's cores.
		p.Line = append(p.Line, "--overlap", "--whole", "--overcommit", "--cpu-bind=none", "--kill-on-bad-exit=1")
	case launcherMPI == MPICH && !p.Remote: // Hydra would look for a batch system's hosts
		p.Line = append(p.Line, "-launcher", "fork", "-rmk", "user")
	}
	if !p.fill("{hosts}", hosts) && hosts != "" && (p.Remote || given && launcherMPI == "") {
		switch {
		case srun:
			p.Line = append(p.Line, "--nodelist="+regexp.MustCompile(`:\d+`).ReplaceAllString(hosts, ""))
		case launcherMPI == MPICH:
			p.Line = append(p.Line, "-hosts", hosts)
		default:
			p.Line = append(p.Line, "-host", hosts)
		}
	}
	if !p.fill("{ranks}", strconv.Itoa(j.Ranks)) {
		p.Line = append(p.Line, "-n", strconv.Itoa(j.Ranks))
	}
}

// fill replaces a placeholder in the line, and reports whether there was one.
func (p *Plan) fill(placeholder, value string) (found bool) {
	for i, word := range p.Line {
		found = found || strings.Contains(word, placeholder)
		p.Line[i] = strings.ReplaceAll(word, placeholder, value)
	}
	return found
}

// addEnvironment uses variables, not options, so that they reach a user's own line too, and yield to what it says.
func (p *Plan) addEnvironment() {
	p.Env = []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		// A rank that is bound to one core has one thread. The PRTE names are those of Open MPI 5.
		"OMPI_MCA_hwloc_base_binding_policy=none", "PRTE_MCA_hwloc_default_binding_policy=none",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		// Otherwise a dead rank is reported a second late.
		"OMPI_MCA_odls_base_sigkill_timeout=0",
		// Such memory goes with its ranks, whereas files in /dev/shm outlast a killed job.
		"OMPI_MCA_shmem_sysv_priority=100",
	}
	if p.Remote {
		return
	}
	p.Env = append(p.Env,
		// With no search for networks, a job starts in half the time and opens no port on one. Paths between GPUs stay.
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=^tcp,openib,ofi,uct,usnic",
		// Otherwise a killed launcher leaves 8 MB of temporary files.
		"PMIX_MCA_gds=hash")
	if runtime.GOOS == "linux" {
		p.Env = append(p.Env, "HYDRA_IFACE=lo", "UCX_NET_DEVICES=lo", "FI_TCP_IFACE=lo", "FI_SOCKETS_IFACE=lo")
	}
}

// spread gives each host that has no count an even share of the ranks that are left, so that neighbours share a host.
func spread(hosts []string, ranks int) string {
	open := 0
	for _, host := range hosts {
		if _, count, given := strings.Cut(host, ":"); given {
			n, _ := strconv.Atoi(count) // Check has seen it
			ranks -= n
		} else {
			open++
		}
	}
	var counted []string
	for _, host := range hosts {
		if !strings.Contains(host, ":") {
			share := (max(ranks, 0) + open - 1) / open
			if ranks, open = ranks-share, open-1; share == 0 {
				continue
			}
			host += ":" + strconv.Itoa(share)
		}
		counted = append(counted, host)
	}
	return strings.Join(counted, ",")
}

// isRemote reports whether a name, perhaps with a count, is not known to be this machine's. It asks no name server.
func isRemote(host string) bool {
	host, _, _ = strings.Cut(strings.ToLower(host), ":")
	if ip := net.ParseIP(host); ip != nil {
		return !ip.IsLoopback() && !slices.ContainsFunc(ownAddresses(), ip.Equal)
	}
	own, _ := os.Hostname() // without one, only localhost is known
	own = strings.ToLower(own)
	short, _, _ := strings.Cut(own, ".")
	return host != "localhost" && host != own && host != short
}

// hostPattern leaves out whatever a launcher, or the shell at the other end of its ssh, could take for more than a name.
var hostPattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*(:[1-9][0-9]{0,5})?$`)

// Check reports what is wrong with the settings, without looking for any program.
func (s Site) Check() error {
	if s.MPI != "" && s.MPI != OpenMPI && s.MPI != MPICH {
		return fmt.Errorf("there is no MPI called %q; use %s or %s, or give a launcher line", s.MPI, OpenMPI, MPICH)
	}
	for _, host := range s.Hosts {
		if !hostPattern.MatchString(host) {
			return fmt.Errorf("%q is not a host; write NAME or NAME:RANKS, with commas between hosts", host)
		}
	}
	return nil
}
