package engine

import (
	"cmp"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/domain"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/reach"
	"github.com/ripple-hpc/ripple/backends/schedule"
	"github.com/ripple-hpc/ripple/backends/sparse"
)

// ID names a grid, a buffer or a program. The caller chooses it, and 0 means none.
type ID int

// Request is one thing for an engine to do. Free and Pokes come first, and may
// go with any other; of the rest, one is set.
type Request struct {
	Free  []ID
	Pokes []Pokes

	Configure *Config
	Allocate  *Allocate
	Expose    *Expose
	Read      *Range
	Write     *Write
	Transfer  *Transfer
	Sample    *Sample
	Run       *Run
	Source    *Run
	Note      *Note
	Call      *Call
	CopyRate  int // bytes to copy within the device, for its bytes a second
	Rows      *Rows
	Resume    Resume
	Info      bool
	Guest     []byte // not for the engine, but for what else its worker holds
}

// Reply is the answer to a request.
type Reply struct {
	Err    string
	Fatal  bool   // a device has failed, and only a new process can use it again
	Late   bool   // the device was set after MPI had started, and new processes would set it before
	Notice string // for the user
	Loaded int    // shared objects in the process, which cannot be unloaded
	Values Floats
	Shares []reach.Share
	Text   string
	Raster *Raster
	Ran    *Ran
	Called *Called
	Info   *Info
	Guests [][]byte // the answer of each rank's
	// Progress comes from a solve that has stopped to report. It waits for a Resume.
	Progress *Solution
}

// Bulk returns the reply's lists of numbers that can be long.
func (r *Reply) Bulk() []*Floats {
	lists := []*Floats{&r.Values}
	if r.Raster != nil {
		lists = append(lists, &r.Raster.Values)
	}
	if r.Ran != nil {
		for i := range r.Ran.Tables {
			lists = append(lists, &r.Ran.Tables[i].Values)
		}
	}
	return lists
}

// A Loan lets a guest read and write a field.
type Loan struct {
	Name    string
	Grid    ir.Grid
	Dims    int
	Read    ID
	Write   []ID
	Refusal string // why Read or Write is empty
}

// Resume answers a report of progress.
type Resume int

// The answers. Any other request means Stop too.
const (
	GoOn Resume = iota + 1
	Stop
)

// Solution is what a linear solve did. Residuals are relative to the right side.
type Solution struct {
	Call       int // in the program
	Failed     bool
	Reason     string
	Method     string
	Iterations int
	Residual   float64
	Tol        float64
	History    Floats
	Seconds    float64
}

// Rows is the next rows of a square matrix. A rank gets those that it owns.
type Rows struct {
	ID      ID
	Grid    ir.Grid // of its vectors
	First   int
	Starts  ir.Raw[int]
	Columns ir.Raw[int32]
	Values  Floats
}

// NewRows returns the request for some rows that start at row first.
func NewRows(id ID, g ir.Grid, first int, m *sparse.CSR) *Rows {
	own := sparse.New(m.Cols, 0)
	own.Append(m)
	return &Rows{id, g, first, own.Starts, own.Columns, own.Values}
}

// CSR returns the rows.
func (r *Rows) CSR() *sparse.CSR {
	return &sparse.CSR{Cols: r.Grid.Box().Size(), Starts: r.Starts, Columns: r.Columns, Values: r.Values}
}

// Config says how programs are run.
type Config struct {
	Backend  string
	Threads  int // 0 for all that this process may use
	CacheDir string
	CC       []string
	CFlags   []string
	Device   device.Settings
	// Tiling, if set, replaces the tuned schedule, and everything is compiled however small it is.
	Tiling *schedule.Tiling
}

// Space is a grid, with the least halo that its buffers get.
type Space struct {
	ID   ID
	Grid ir.Grid
	Halo ir.Vec
	// Ranks, if set, is the most ranks that share it.
	Ranks int
}

// Domain returns how the grid is shared among some ranks.
func (s Space) Domain(ranks int) domain.Domain {
	return domain.New(s.Grid, min(ranks, cmp.Or(s.Ranks, ranks)))
}

// Allocate makes buffers of zeros, all or none. It fails unless Later more would fit too.
type Allocate struct {
	Space   Space
	Buffers []ID
	Later   int
	// Filled promises that every node will be written before any is read, so only the halos need be zeros.
	Filled bool
}

// Expose asks where some buffers lie, so that the session can read them there, or write all their nodes.
type Expose struct {
	Buffers []ID
	Write   bool
}

// Range is some of a buffer's nodes, counted with the last axis fastest.
type Range struct {
	Grid         ir.Grid
	Buffer       ID
	First, Count int
}

// Write sets a range in each of some buffers.
type Write struct {
	Grid         ir.Grid
	Buffers      []ID
	First, Count int
	Values       Floats // of the nodes that the rank owns
}

// Pokes sets single nodes of a buffer, in order. Those that follow each other form a run, since a loop mostly sets them so.
type Pokes struct {
	Buffer ID
	Runs   ir.Raw[struct{ First, Count int }]
	Values Floats
}

// Add appends a node.
func (p *Pokes) Add(node int, value float64) {
	if last := len(p.Runs) - 1; last >= 0 && p.Runs[last].First+p.Runs[last].Count == node {
		p.Runs[last].Count++
	} else {
		p.Runs = append(p.Runs, struct{ First, Count int }{node, 1})
	}
	p.Values = append(p.Values, value)
}

// Poke sets one node.
type Poke struct {
	Node  int
	Value float64
}

// Sample averages a box of a buffer down to at most Max values along each axis.
type Sample struct {
	Buffer ID
	Box    ir.Box
	Max    ir.Vec
}

// Raster is a sampled buffer. The extremes are those of the finite nodes, and NaN if there are none.
type Raster struct {
	Shape        ir.Vec
	Cells        ir.Box // those that Values covers
	Values       Floats
	Min, Max     float64
	MinAt, MaxAt ir.Vec
}

// Run runs a program for one step at each of Times.
type Run struct {
	Space Space
	// Program comes with the first run of an ID. With no ID it is run once and forgotten.
	ID      ID
	Program *ir.Program
	First   bool // batch of a run: its set-up is done, unless that is still fresh
	Slots   []Bound
	Scalars Floats
	Times   Floats

	Matrices []ID // for the program's calls
	Reports  bool // a solve stops now and then with its Progress
	// These go with Program. A stepwise one is always run a step at a time, and one to interpret is too small to compile.
	Stepwise, Interpret bool
	// Prepare says that a program to interpret will soon come again, to be compiled.
	Prepare bool
	// Queued lets a device answer before it has finished. The program must have no checks, and its kernels are not timed.
	Queued bool
}

// Bound is what goes in a slot.
type Bound struct {
	Buffer ID
	Frames []ID   // one for each step
	Table  Floats // a row for each step
}

// Ran is what a run did.
type Ran struct {
	ir.Outcome
	Steps          int       // fewer than were asked for, if a solve failed
	Solution       *Solution // of the last solve, or of the one that failed
	Iterations     int       // of all solves
	Kernels        []string  // their names
	Tables         []Table   // by slot
	Ranks          []RankTime
	CompileSeconds float64
	Stride         int // the next batch should be a multiple of this many steps
	Schedule       string
}

// RankTime is the seconds that a rank spent on its nodes, and on halos: packing them, and waiting for other ranks.
type RankTime struct{ Compute, Wait float64 }

// Note recalls a measurement of this machine and back end, or remembers Values if it has any.
type Note struct {
	Name   string
	Values Floats
}

// Info describes an engine.
type Info struct {
	Backend, Compiler, CPU, CacheDir string

	Hosts []string // of each rank
	Grids []string // how each is shared out

	Threads, Buffers, Bytes, Memory           int
	Compiles, CacheHits, Exchanges, Relayouts int

	Devices            []DeviceInfo
	Uploads, Downloads Copies
}

// Floats is numbers that travel as their bytes.
type Floats = ir.Raw[float64]
