package engine

import (
	"unsafe"

	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/ir"
	"github.com/ripple-hpc/ripple/backends/schedule"
)

// ID names a grid, a buffer or a program. The caller chooses it, and 0 means none.
type ID int

// Request is one thing for an engine to do. Free and Pokes come first, and may
// go with any other; of the rest, one is set.
type Request struct {
	Free  []ID
	Pokes []Poke

	Configure *Config
	Allocate  *Allocate
	Read      *Range
	Write     *Write
	Transfer  *Transfer
	Sample    *Sample
	Run       *Run
	Source    *Run
	Note      *Note
	Call      *Call
	CopyRate  int // bytes to copy within the device, for its bytes a second
	Info      bool
	Guest     []byte // not for the engine, but for what else its worker holds
}

// Reply is the answer to a request.
type Reply struct {
	Err    string
	Fatal  bool   // a device has failed, and only a new process can use it again
	Notice string // for the user
	Values Floats
	Text   string
	Raster *Raster
	Ran    *Ran
	Called *Called
	Info   *Info
	Guests [][]byte // the answer of each rank's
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
}

// Allocate makes buffers of zeros, all or none. It fails unless Later more would fit too.
type Allocate struct {
	Space   Space
	Buffers []ID
	Later   int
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

// Poke sets one node.
type Poke struct {
	Buffer ID
	Node   int
	Value  float64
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
	Kernels        []string // their names
	Tables         []Table  // by slot
	Ranks          []RankTime
	CompileSeconds float64
	Stride         int // the next batch should be a multiple of this many steps
	Schedule       string
}

// Table is samples, with a row for each step. One of several ranks sends only some Columns of the Width.
type Table struct {
	Values  Floats
	Width   int
	Columns []int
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

// Floats travels as raw bytes, which is many times faster than number by number.
type Floats []float64

func (f Floats) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(f))), 8*len(f))
}

// GobEncode implements gob.GobEncoder.
func (f Floats) GobEncode() ([]byte, error) { return f.bytes(), nil }

// GobDecode implements gob.GobDecoder.
func (f *Floats) GobDecode(data []byte) error {
	*f = make(Floats, len(data)/8)
	copy(f.bytes(), data)
	return nil
}
