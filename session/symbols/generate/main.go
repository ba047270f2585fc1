// Command generate writes the bindings, type data and doc comments of package symbols. Run it with go generate.
//
// It makes two sets. Ripple's own packages are few and change often, so they are written every time. The standard
// library and gonum are written only when their versions, or the list of packages, have changed.
package main

import (
	"bytes"
	"fmt"
	"go/version"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const module = "github.com/ripple-hpc/ripple/"

// A set is a group of packages that share one archive and one file of bindings.
type set struct {
	dir, pkg, function string
	paths, documented  []string
	stamp              string
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("generate: ", err)
	}
}

func run() error {
	library, err := librarySet()
	if err != nil {
		return err
	}
	if !library.current() {
		if err := library.write(); err != nil {
			return err
		}
	}
	return projectSet().write()
}

func projectSet() set {
	paths := []string{module + "dsl", module + "viz", module + "viz/display", module + "session/mpi"}
	return set{dir: ".", pkg: "symbols", function: "projectTable", paths: paths}
}

// leftOut matches the standard packages that cells do without: private ones, those that only work through the
// compiler or the test runner, and those that change the whole process just by being linked.
var leftOut = regexp.MustCompile(`(^|/)(internal|vendor)(/|$)|^(unsafe|embed|plugin|expvar|time/tzdata|net/http/pprof|` +
	`runtime/(cgo|race|coverage)|testing/(quick|synctest|cryptotest)|go/importer)$`)

func librarySet() (set, error) {
	s := set{dir: "library", pkg: "library", function: "Table", documented: []string{"builtin", "unsafe"}}
	standard, err := goList("std")
	if err != nil {
		return s, err
	}
	s.paths = slices.DeleteFunc(standard, leftOut.MatchString)
	for name := range strings.FieldsSeq(`blas blas/blas64 cmplxs diff/fd dsp/fourier dsp/window floats floats/scalar
		integrate integrate/quad interp mat mathext optimize optimize/functions stat stat/combin stat/distmv stat/distuv`) {
		s.paths = append(s.paths, "gonum.org/v1/gonum/"+name)
	}
	s.paths = append(s.paths, "gonum.org/v1/plot")
	for name := range strings.FieldsSeq(`font palette palette/brewer palette/moreland plotter plotutil text
		vg vg/draw vg/vgimg vg/vgsvg`) {
		s.paths = append(s.paths, "gonum.org/v1/plot/"+name)
	}
	versions, err := goList("-m", "-f", "{{.Path}}@{{.Version}}", "gonum.org/v1/gonum", "gonum.org/v1/plot")
	s.stamp = fmt.Sprintf("// From %d packages of %s, %s.\n",
		len(s.paths)+len(s.documented), version.Lang(runtime.Version()), strings.Join(versions, ", "))
	return s, err
}

func (s set) current() bool {
	text, err := os.ReadFile(filepath.Join(s.dir, bindingsFile))
	return err == nil && bytes.Contains(text, []byte(s.stamp))
}

func goList(args ...string) ([]string, error) {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.Fields(string(out)), err
}
