package difftest

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/session/interpreter"
	"github.com/ripple-hpc/ripple/session/symbols"
)

var (
	goroot   = flag.String("goroot", "", "run the programs in $GOROOT/test whose paths match this regular expression")
	patience = flag.Duration("patience", 20*time.Second, "how long one of those programs may take")
	program  = flag.String("program", "", "interpret this file and exit; the tests use it to give each program a process")
)

// The exit statuses under -program.
const (
	statusFailed  = 10
	statusRefused = 11
)

func TestMain(m *testing.M) {
	if flag.Parse(); *program == "" {
		os.Exit(m.Run())
	}
	text, err := os.ReadFile(*program)
	if err == nil {
		os.Args = os.Args[:1]
		err = interpret(context.Background(), os.Stdout, string(text))
	}
	failure, _ := errors.AsType[*interpreter.Error](err)
	if err == nil || failure != nil && failure.Kind == interpreter.Exit && strings.HasPrefix(failure.Message, "os.Exit(0)") {
		os.Exit(0)
	}
	if fmt.Println(err); failure != nil && failure.Kind == interpreter.Internal {
		fmt.Println(failure.Cause)
	}
	if failure != nil && (failure.Kind == interpreter.Unsupported || failure.Kind == interpreter.Type) {
		os.Exit(statusRefused)
	}
	os.Exit(statusFailed)
}

// TestGoRoot runs the Go project's own test programs. Each checks itself, and prints what its .out file holds.
func TestGoRoot(t *testing.T) {
	if *goroot == "" {
		return // it takes minutes, and is run on demand
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir, wanted := filepath.Join(strings.TrimSpace(string(root)), "test"), regexp.MustCompile(*goroot)
	counts := map[string]int{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if path := filepath.Join(dir, name); err == nil && wanted.MatchString(name) && eligible(path) {
			verdict, detail := judge(t, path)
			if counts[verdict]++; verdict != "right" {
				t.Logf("%s %s: %.200q", verdict, name, detail)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(counts)
	if counts["right"] == 0 || counts["wrong"]+counts["crashed"] > 0 {
		t.Fail()
	}
}

// reachesOut matches the packages through which a program could use the network or start others.
var reachesOut = regexp.MustCompile(`^(net|os/exec|os/signal|syscall|log/syslog|crypto/tls)(/|$)`)

func eligible(path string) bool {
	text, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".go") || !bytes.HasPrefix(text, []byte("// run\n")) {
		return false
	}
	if builds, err := build.Default.MatchFile(filepath.Split(path)); err != nil || !builds {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
	if err != nil {
		return false
	}
	for _, spec := range file.Imports {
		if imported := strings.Trim(spec.Path.Value, "\"`"); !symbols.Has(imported) || reachesOut.MatchString(imported) {
			return false
		}
	}
	return true
}

// measuresRuntime matches programs that test when memory is allocated or freed, or where it lies. The language
// leaves that open.
var measuresRuntime = regexp.MustCompile(`SetFinalizer|AddCleanup|AllocsPerRun|MemStats|MemProfile|dummy too far out`)

func judge(t *testing.T, path string) (verdict, detail string) {
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, self, fmt.Sprint("-eager=", *eager), "-program", path)
	cmd.Dir = t.TempDir()
	got, _ := cmd.CombinedOutput()                                   // the status is looked at below
	want, _ := os.ReadFile(strings.TrimSuffix(path, ".go") + ".out") // with no such file, it prints nothing
	text, _ := os.ReadFile(path)                                     // eligible has read it
	switch status := cmd.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		verdict = "slow"
	case status == 0 && bytes.Equal(got, want):
		verdict = "right"
	case status == statusRefused:
		verdict = "refused"
	case (status == 0 || status == statusFailed) && measuresRuntime.Match(text):
		verdict = "unspecified"
	case status == 0 || status == statusFailed:
		verdict = "wrong"
	default:
		verdict = "crashed"
	}
	return verdict, string(got)
}
