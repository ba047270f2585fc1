// Package engine is one rank: it holds buffers and runs programs on them.
//
// It answers one request at a time, and the requests are plain data, so it can
// live in a worker process or in the caller's. It knows nothing of equations.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ripple-hpc/ripple/backends/array"
	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/hardware"
	"github.com/ripple-hpc/ripple/backends/jit"
	"github.com/ripple-hpc/ripple/backends/openmp"
	"github.com/ripple-hpc/ripple/backends/reach"
)

// The back ends.
const (
	Auto   = "auto"
	Go     = "go"
	OpenMP = "openmp"
)

// Backends lists those that can be asked for, with Auto first.
func Backends() []string { return append([]string{Auto, Go, OpenMP}, device.Backends()...) }

// MaxThreads is the most threads that may be asked for.
const MaxThreads = 1024

// Engine is the state of one rank.
type Engine struct {
	comm     Comm
	config   Config
	cpu      hardware.CPU
	cache    *jit.Cache
	compiled *openmp.Backend // nil on the go back end
	missing  error           // why auto has no compiler, until the user has been told
	device   *device.Device  // nil unless the back end is one for devices
	desks    map[*device.Device]*desk
	prepared bool   // MPI started after Prepare
	notice   string // for the user, with the next reply

	// TakeOver, if set, lets an engine give up on a hand-written kernel that outlasts its request's context. It is
	// called on a new goroutine with the reply, and Handle never returns. The engine is then good only for reading.
	TakeOver func(*Reply)
	stuck    bool

	spaces   map[ID]*space
	buffers  map[ID]*buffer
	programs map[ID]*program
	self     *reach.Process
	mover    array.Mover
	spares   spares
	bytes    int
	checked  int // bytes that are known to fit

	products                     map[bool]openmp.Product // by whether they are for float32
	multiplied                   int                     // rows
	mailbag                      []byte                  // room for the messages of one exchange
	samples                      Floats                  // and for the tables of one batch
	stamps, exchanges, relayouts int
	uploads, downloads           Copies
}

// New returns an engine, which must be configured before anything else. With no comm it is the only rank.
func New(comm Comm) *Engine {
	if comm == nil {
		comm = alone{}
	}
	return &Engine{
		comm: comm, cpu: hardware.ThisCPU(), self: reach.Self(),
		spaces: map[ID]*space{}, buffers: map[ID]*buffer{}, programs: map[ID]*program{},
	}
}

// Check reports what is wrong with a configuration, without starting anything.
func (c Config) Check() error {
	if c.Threads < 0 || c.Threads > MaxThreads {
		return fmt.Errorf("cannot use %d threads; ask for 1 to %d", c.Threads, MaxThreads)
	}
	if err := c.Device.Check(); err != nil {
		return err
	}
	if c.OnDevice() {
		_, err := c.Device.Find(c.Backend)
		return err
	}
	switch c.Backend {
	case Auto, Go:
		return nil
	case OpenMP:
		if _, err := jit.FindToolchain(c.CC, c.CFlags); err != nil {
			return fmt.Errorf("the openmp back end needs a compiler, and the go back end does not: %w", err)
		}
		return nil
	}
	return fmt.Errorf("there is no back end %q; use one of %s", c.Backend, strings.Join(Backends(), ", "))
}

// Handle answers a request. Cancelling ctx stops a compiler, but never a batch that has begun.
func (e *Engine) Handle(ctx context.Context, r *Request) *Reply {
	e.pokeAll(r.Pokes)
	for _, id := range r.Free {
		e.free(id)
	}
	reply := &Reply{}
	var err error
	switch {
	case r.Configure != nil:
		before := e.device
		err = e.configure(ctx, *r.Configure)
		reply.Late = e.device != nil && e.device != before && e.desks[e.device].late
	case r.Allocate != nil:
		err = e.allocate(r.Allocate)
	case r.Expose != nil:
		reply.Shares = e.expose(r.Expose)
	case r.Read != nil:
		reply.Values = e.readRange(r.Read)
	case r.Write != nil:
		e.writeRange(r.Write)
	case r.Transfer != nil:
		reply.Values, err = e.transfer(ctx, r.Transfer)
	case r.Sample != nil:
		e.fetch(&e.buffers[r.Sample.Buffer].storage, r.Sample.Box)
		reply.Raster = e.buffers[r.Sample.Buffer].sample(r.Sample, e.config.Threads)
	case r.Run != nil:
		reply.Ran, err = e.run(ctx, r.Run)
		if e.missing != nil && r.Run.ID != 0 {
			reply.Notice, e.missing = fmt.Sprint("using the go back end, which is slower: ", e.missing), nil
		}
	case r.Source != nil:
		reply.Text, err = e.source(r.Source)
	case r.Note != nil:
		reply.Values = e.note(r.Note)
	case r.Call != nil:
		reply.Called, err = e.call(ctx, r.Call)
	case r.CopyRate > 0:
		reply.Values, err = e.copyRate(r.CopyRate)
	case r.Info:
		reply.Info = e.info()
	}
	if failure := e.DeviceFailure(); failure != nil && !e.stuck {
		err, reply.Fatal = failure, true
	}
	if r.Configure == nil && e.notice != "" {
		reply.Notice, e.notice = e.notice, ""
	}
	if err != nil {
		reply.Err = err.Error()
	}
	return reply
}

// Loaded returns the number of shared objects and modules that the engine has loaded.
func (e *Engine) Loaded() (count int) {
	if e.cache != nil {
		count = e.cache.Loaded()
	}
	for d := range e.desks {
		count += d.Modules()
	}
	return count
}

// Close frees all buffers.
func (e *Engine) Close() {
	for id := range e.buffers {
		e.free(id)
	}
	e.use(nil)
	e.spares.trim(0)
	if e.cache != nil {
		e.cache.Close()
	}
	for d, desk := range e.desks {
		desk.sweep(true)
		d.Close()
	}
}

func (e *Engine) configure(ctx context.Context, c Config) error {
	cores, err := e.shareOfCores(hardware.System().Threads())
	if err == nil {
		err = e.agree(c.Check())
	}
	if err != nil {
		return err
	}
	c.Threads = cmp.Or(c.Threads, cores)
	if e.cache == nil {
		e.cache = jit.NewCache(c.CacheDir, e.cpu.Features)
	}
	chosen, err := e.chooseDevice(ctx, c)
	if err != nil {
		return err
	}
	e.config, e.missing = c, nil
	e.use(nil)
	e.useDevice(chosen)
	if c.Backend != Go && chosen == nil {
		var toolchain *jit.Toolchain
		if toolchain, e.missing = jit.FindToolchain(c.CC, c.CFlags); toolchain != nil {
			_, ranks := e.comm.Local()
			e.use(&openmp.Backend{Toolchain: toolchain, Cache: e.cache, CPU: e.cpu, Threads: c.Threads, Ranks: ranks, Force: c.Tiling})
		}
	}
	return nil
}

func (e *Engine) use(backend *openmp.Backend) {
	e.compiled, e.products = backend, nil
	for _, p := range e.programs {
		p.dropCode()
		p.depth = 0
	}
}

func (e *Engine) backend() string {
	if e.device != nil {
		return string(e.device.Dialect)
	}
	if e.compiled == nil {
		return Go
	}
	return OpenMP
}

func (e *Engine) note(n *Note) (values Floats) {
	key := e.cache.Key(n.Name, e.backend(), fmt.Sprint(e.comm.Size(), e.config.Threads, e.config.CC, e.config.CFlags), e.deviceName())
	if len(n.Values) > 0 {
		e.cache.Remember(key, n.Values.Bytes())
	}
	_ = values.GobDecode(e.cache.Recall(key)) // it cannot fail
	return values
}

func (e *Engine) info() *Info {
	info := &Info{
		Backend: e.backend(), CPU: e.cpu.Name, Threads: e.config.Threads,
		Buffers: len(e.buffers), Bytes: e.bytes, Memory: e.memory(),
		Compiles: e.cache.Compiles, CacheHits: e.cache.Hits, Exchanges: e.exchanges, Relayouts: e.relayouts,
	}
	host, _ := os.Hostname() // it is only shown
	info.Hosts = []string{host}
	for _, s := range e.spaces {
		info.Grids = append(info.Grids, s.domain.String())
	}
	slices.Sort(info.Grids)
	if e.compiled != nil {
		info.Compiler = strings.Join(e.compiled.Toolchain.Command, " ")
	}
	if e.describeDevices(info); info.Compiler != "" {
		info.CacheDir, _ = e.cache.Dir() // with no folder, compiling says why
	}
	return info
}
