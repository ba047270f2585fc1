package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ripple-hpc/ripple/backends/codegen"
	"github.com/ripple-hpc/ripple/backends/device"
	"github.com/ripple-hpc/ripple/backends/jit"
	"github.com/ripple-hpc/ripple/backends/native"
	"github.com/ripple-hpc/ripple/internal/testtool"
)

var everyScript = flag.Bool("every-script", false, "also run the long scripts on the emulator, and on several ranks with devices")

func needCompiler(t *testing.T, settings device.Settings, backend string) *device.Compiler {
	t.Helper()
	compiler, err := settings.Find(backend)
	if err != nil {
		testtool.Missing(t, err.Error())
	}
	return compiler
}

// TestScriptsOnDevices runs the scripts with no GPU, and then has the vendors' compilers build the sources that ran.
func TestScriptsOnDevices(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(testtool.Root(t), "cmd", "ripple", "testdata", "scripts", "*.rpl"))
	cache := t.TempDir()
	with := func(t *testing.T, backend, kind string) *home {
		t.Parallel()
		needCompiler(t, device.Settings{Kind: kind}, backend)
		return newHome(t).with("RIPPLE_CACHE="+cache, "RIPPLE_DEVICE="+kind, "RIPPLE_THREADS=1")
	}
	t.Run("run", func(t *testing.T) {
		solvers := filepath.Join(testtool.Root(t), "cmd", "ripple", "testdata", "solvers.rpl")
		for _, path := range append([]string{solvers}, paths...) {
			script, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			ways := [][3]string{{"omptarget", "cpu", "1"}, {"omptarget", "cpu", "3"}, {"cuda", "emulator", "1"}}
			switch hip := [3]string{"hip", "emulator", "1"}; {
			case *everyScript:
				ways = append(ways, hip)
			case path == solvers: // it takes some 90 compiles
				ways = [][3]string{hip}
			case regexp.MustCompile(`Solve\(|Tol\(`).Match(script):
				ways = nil
			case regexp.MustCompile(`Run\(\d{5}`).Match(script):
				ways = ways[:1]
			}
			for _, c := range ways {
				t.Run(filepath.Base(path)+"/"+c[0]+"/"+c[2], func(t *testing.T) {
					h := with(t, c[0], c[1])
					if c[2] != "1" {
						testtool.Need(t, "mpiexec")
					}
					checkWants(string(script), h.ripple("run", "--backend", c[0], "--ranks", c[2], path))
				})
			}
		}
		t.Run("doctor", func(t *testing.T) {
			with(t, "cuda", "emulator").ripple("doctor", "--verify", "--backend", "cuda").
				want(0, `^cuda +ok .*emulated GPU\n +ok +3-D.*\n +ok +2-D.*copy.*acoustic.*heat.* of the copy\n$`, `^$`)
		})
	})
	t.Run("nvcc", func(t *testing.T) {
		t.Parallel()
		flags := []string{"-Xptxas", "-v", "-gencode", "arch=compute_80,code=sm_80", "-gencode", "arch=compute_90,code=sm_90"}
		checkRegisters(t, build(t, cache, codegen.CUDA, "sm_90", flags...))
	})
	t.Run("hipcc", func(t *testing.T) {
		t.Parallel()
		build(t, cache, codegen.HIP, "gfx90a")
	})
	t.Run("clang for NVIDIA", func(t *testing.T) {
		t.Parallel()
		needCompiler(t, device.Settings{}, "cuda")
		build(t, cache, codegen.Target, "sm_90")
	})
	t.Run("clang for AMD", func(t *testing.T) {
		t.Parallel()
		build(t, cache, codegen.Target, "gfx942", "--rocm-device-lib-path="+bitcodeFor942(t))
	})
}

// bitcodeFor942 returns AMD's device library. Debian's is older than gfx942, and lacks the file that only states its number.
func bitcodeFor942(t *testing.T) string {
	files, _ := filepath.Glob("/usr/lib/*/amdgcn/bitcode/*.bc")
	if len(files) == 0 {
		testtool.Missing(t, "rocm-device-libs")
	}
	h := newHome(t)
	for _, file := range files {
		if name := filepath.Base(file); !strings.Contains(name, "_942") {
			h.check(os.Symlink(file, filepath.Join(h.dir, strings.Replace(name, "_940", "_942", 1))))
		}
	}
	return h.dir
}

// build compiles all that a cache holds in a dialect, and returns the compiler's output. CUDA and HIP take each other's too.
// Programs of one precision go in one file, since a compiler spends most of its time on headers.
func build(t *testing.T, cache string, dialect codegen.Dialect, arch string, flags ...string) (output string) {
	compiler := needCompiler(t, device.Settings{Flags: map[string][]string{string(dialect): flags}}, string(dialect))
	from := map[string]codegen.Dialect{".c": codegen.Target, ".cu": codegen.CUDA, ".hip": codegen.HIP}
	h, toolchain := newHome(t), compiler.Toolchain(arch)
	paths, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
	joined, seen := map[string]string{}, map[string]bool{}
	for n, path := range paths {
		own, isSource := from[filepath.Ext(path)]
		if !isSource || own.HasBlocks() != dialect.HasBlocks() {
			continue
		}
		source, err := os.ReadFile(path)
		h.check(err)
		_, rest, ours := strings.Cut(string(source), own.Header())
		prelude, kernels, ok := strings.Cut(rest, "#define PLANE")
		// Other numbers of ranks change only the strides.
		if key := prelude + regexp.MustCompile(`\d+L\n`).ReplaceAllString(kernels, ""); ours && ok && !seen[key] {
			seen[key] = true
			kernels = regexp.MustCompile(`kernel\d+_|ripple_launch`).ReplaceAllString(kernels, fmt.Sprintf("${0}of%d_", n))
			joined[prelude] += "#undef PLANE\n#undef ROW\n#define PLANE" + kernels
		}
	}
	if len(joined) != 2 {
		testtool.Missing(t, "what runs the scripts and leaves their sources in both precisions")
	}
	kernel, err := native.Parse(string(dialect), "f(u *Field, a []float32) int", "long f(Field u, float *a) { return u.shape[0]; }")
	h.check(err)
	shims := device.RuntimeSource(dialect) + strings.TrimPrefix(device.MoversSource(dialect), dialect.Header()) + kernel.Wrapped()
	sources := []string{shims}
	for prelude, kernels := range joined {
		sources = append(sources, dialect.Header()+prelude+kernels)
	}
	compile := func(source string) (string, error) {
		name := "all" + toolchain.Recipe().Suffix
		h.write(name, source)
		return toolchain.Compile(t.Context(), "the scripts", filepath.Join(h.dir, name), filepath.Join(h.dir, "all.so"))
	}
	for _, source := range sources {
		printed, err := compile(source)
		h.check(err)
		output += printed
	}
	if dialect == codegen.CUDA {
		buildWithNVRTC(t, arch, sources[1:])
	}
	kernel.Source += "\nlong g(void) { return unknown; }"
	_, err = compile(kernel.Wrapped())
	if failure, ok := errors.AsType[*jit.CompileError](err); !ok || kernel.Mistake(failure.Output) == nil || kernel.Mistake(failure.Output).Line != 2 {
		t.Errorf("a mistake in line 2 was not found in %v", err)
	}
	return output
}

func buildWithNVRTC(t *testing.T, arch string, sources []string) {
	nvrtc := needCompiler(t, device.Settings{}, "cuda").NVRTC()
	if nvrtc == nil {
		testtool.Missing(t, "NVRTC beside nvcc")
	}
	for _, source := range sources {
		cubin, err := nvrtc.Compile(t.Context(), "the scripts", source, arch)
		if name := regexp.MustCompile(`KERNEL (kernel\w+)`).FindStringSubmatch(source)[1]; !strings.Contains(string(cubin), "\x00"+name+"\x00") {
			t.Errorf("NVRTC made no function %s: %v", name, err)
		}
	}
	if _, err := nvrtc.Compile(t.Context(), "a mistake", "int x = unknown;", arch); !strings.Contains(fmt.Sprint(err), `"unknown" is undefined`) {
		t.Errorf("NVRTC's failure is %v", err)
	}
}

// checkRegisters reads what ptxas says. The acoustic kernel is the streaming one with most shared memory in float32.
func checkRegisters(t *testing.T, output string) {
	if spill := regexp.MustCompile(`.*_stream.*\n.* [1-9]\d* bytes spill.*`).FindString(output); spill != "" {
		t.Errorf("a streaming kernel spills:\n%s", spill)
	}
	for _, arch := range []string{"sm_80", "sm_90"} {
		m := regexp.MustCompile(`_stream5framePKf\w*' for '` + arch + `'\n.*\n.*\n.*Used (\d+) registers.* 17408 bytes smem`).FindStringSubmatch(output)
		if m == nil {
			t.Fatalf("there is no acoustic kernel for %s in\n%s", arch, output)
		}
		if registers, _ := strconv.Atoi(m[1]); registers > 128 {
			t.Errorf("on %s the acoustic kernel takes %d registers, so two blocks no longer share a multiprocessor", arch, registers)
		}
	}
}

func TestMissingDevicesArePlainErrors(t *testing.T) {
	t.Parallel()
	h := newHome(t).with("CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=")
	const cells = "f := NewGrid(Shape(3)).Field(`f`).Set(2)\n%%backend %s\nf.Sum()\n%%backend\n"
	for _, backend := range device.Backends() {
		needCompiler(t, device.Settings{}, backend)
		h.pipe(fmt.Sprintf(cells, backend), "--backend", "go").want(1, `^6\ngo\n$`, `the `+backend+` back end finds no .*GPU.*RIPPLE_DEVICE=`)
	}
	h.with("RIPPLE_HIP_CC=nohipcc").pipe("1", "--backend", "hip").want(1, `^$`, `needs nohipcc, which was not found; .*RIPPLE_HIP_CC`)
	h.with("RIPPLE_DEVICE=tpu").pipe("1").want(2, `^$`, `no kind of device "tpu"`)

	h.write("nvcc", "#!/bin/sh\nprintf '<%s>' \"$@\"\nexit 1\n")
	h.with("RIPPLE_CUDA_CC=./nvcc", `RIPPLE_CUDA_FLAGS=-Xcompiler -O1 -Xcompiler '-DA=a b' -Xcompiler -O1`).pipe("%backend cuda").
		want(1, ``, `nvcc failed.*RIPPLE_CUDA_FLAGS.*<-Xcompiler><-O1><-Xcompiler><-DA=a b><-Xcompiler><-O1>`)
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("bin/nvidia-smi", "#!/bin/sh\necho '<nvidia_smi_log><gpu><product_name>T</product_name><product_architecture>Turing"+
		"</product_architecture><fb_memory_usage><total>2048 MiB</total><free>512 MiB</free></fb_memory_usage></gpu></nvidia_smi_log>'\n")
	h.write("bin/rocm-smi", "#!/bin/sh\necho 'Driver not initialized' >&2\nexit 1\n")
	h.write("bin/jupyter", "#!/bin/sh\n")
	h = h.with("PATH="+filepath.Join(h.dir, "bin"), "RIPPLE_CUDA_CC=none", "RIPPLE_HIP_CC=none", "RIPPLE_OMPTARGET_CC=none")
	const gpu = `NVIDIA T, Turing, 0.5 GiB free of 2.0\n`
	h.ripple("doctor").want(0, gpu+`.*rocm-smi is installed, and finds no GPU: Driver not.*\ngo +ok.*\nopenmp +no .*install gcc.*`+
		`\ncuda +no .*\nauto +ok +picks go\nmpi +no .*\njupyter +no .*run ripple install`, `^$`)
	h.ripple("install").want(0, ``, ``)
	h.ripple("doctor", "--verify").want(1, `FAILED there is a GPU, and no back end has run on it.*jupyter +ok`, `^$`)
	h.with("CUDA_VISIBLE_DEVICES=").ripple("doctor", "--verify").want(0, `CUDA_VISIBLE_DEVICES="" hides 1 of the 1`, `^$`)
	h.pipe("%info").want(0, gpu, `^$`)
}

// spyOnMPI has a rank note, as it starts MPI, which of the emulator's devices it has set.
const spyOnMPI = `#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdio.h>
static void spy(void) {
	int device = -1, *found;
	for (struct link_map *m = _r_debug.r_map; m; m = m->l_next) {
		void *library = dlopen(m->l_name, RTLD_LAZY | RTLD_NOLOAD);
		if (library && (found = dlsym(library, "emulated_device"))) device = *found;
	}
	FILE *log = fopen("starts", "a");
	fprintf(log, "%d\n", device), fclose(log);
}
#define MPI_Init_thread(...) (spy(), MPI_Init_thread(__VA_ARGS__))
`

func TestRanksSetTheirDevicesBeforeMPIStarts(t *testing.T) {
	t.Parallel()
	needCompiler(t, device.Settings{Kind: device.Emulator}, "cuda")
	home := newHome(t).with("RIPPLE_DEVICE=emulator")
	home.write("spy.h", spyOnMPI)
	const field, devices = "f := NewGrid(Shape(3)).Field(`f`).SetAt(6, 2)\n", `cuda 0 of 2.*rank 0.*cuda 1 of 2.*rank 1`
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		h := home.with("RIPPLE_MPI="+mpi, "RIPPLE_MPICC=mpicc."+mpi+" -include spy.h", "SLURM_LOCALID=0")
		h.T = t
		h.write("outer", "#!/bin/sh\nOMPI_COMM_WORLD_LOCAL_RANK=0 exec mpiexec."+mpi+` "$@"`)
		for _, c := range []struct{ mpi, flags, cells, starts string }{
			{"openmpi", "--backend cuda", "", "0 1"},
			{"mpich", "--backend auto", "", "0 1"},
			{"mpich", "--backend go", "%backend cuda\n%threads 1\n", "-1 -1 0 1"},
			// Ranks that hold variables stay, and so do those whose launcher misled them.
			{"mpich", "--backend go", "%%spmd\nx := 1\n\n%backend cuda\n%%spmd\nx++\n\n", "-1 -1"},
			{"mpich", "--backend cuda --launcher ./outer", "", "0 0"},
		} {
			if c.mpi != mpi {
				continue
			}
			h.write("starts", "")
			h.pipe(field+c.cells+"f.At(2)\n%info", strings.Fields("--ranks 2 "+c.flags)...).want(0, `^6\n.*`+devices, `^$`)
			if got := strings.Join(slices.Sorted(strings.FieldsSeq(h.read("starts"))), " "); got != c.starts {
				t.Errorf("with %s and %q, MPI started on the devices %s, want %s", c.flags, c.cells, got, c.starts)
			}
		}
	})
}

func TestTheCPUDeviceLeavesNoFiles(t *testing.T) {
	t.Parallel()
	needCompiler(t, device.Settings{Kind: device.CPU}, "omptarget")
	h := newHome(t).with("RIPPLE_DEVICE=cpu")
	s := h.live(h.rippleCommand("--backend", "omptarget"))
	s.want("fmt.Println(NewGrid(Shape(3)).Field(`f`).Set(2).Sum())", `^6$`)
	images := regexp.MustCompile(`r-xp.*(/tmp/tmpfile_\w+)`).FindAllStringSubmatch(procFile(s.family()[1], "maps"), -1)
	if len(images) == 0 {
		t.Log("this clang loads its images in another way")
	}
	for _, image := range images {
		if _, err := os.Stat(image[1]); err == nil {
			t.Errorf("%s is still there", image[1])
		}
	}
	s.end()
}

// ROCm's bin/amdclang leads to a driver among LLVM's own folders, with OpenMP's libraries beside it. Another clang plays it.
func TestAMDClangIsFoundInROCm(t *testing.T) {
	t.Parallel()
	clang := testtool.Need(t, "clang-19")
	real, err := filepath.EvalSymlinks(clang)
	h := newHome(t)
	h.check(err)
	h.write("rocm/lib/llvm/bin/amdllvm", "#!/bin/sh\necho \"${0##*/} $*\" >>commands\nexec "+clang+` "$@"`)
	h.write("rocm/bin/rocm-smi", "#!/bin/sh\nexit 1\n")
	h.check(os.Symlink(filepath.Join(real, "..", "..", "lib"), filepath.Join(h.dir, "rocm/lib/llvm/lib")))
	h.check(os.Symlink("../lib/llvm/bin/amdllvm", filepath.Join(h.dir, "rocm/bin/amdclang")))
	h = h.with("PATH=" + os.Getenv("PATH") + ":" + filepath.Join(h.dir, "rocm", "bin"))
	h.with("RIPPLE_DEVICE=cpu").pipe("NewGrid(Shape(3)).Field(`f`).Set(2).Sum()", "--backend", "omptarget").want(0, `^6\n$`, `^$`)
	h.with("RIPPLE_OMPTARGET_FLAGS=--offload-arch=gfx942 --rocm-device-lib-path="+bitcodeFor942(t)).
		pipe("%backend omptarget").want(1, `^$`, `finds no GPU \(its runtime counts no device`)
	for line := range strings.Lines(h.read("commands")) {
		if !regexp.MustCompile(`^amdclang .*-rpath -Xlinker \S*/rocm/lib/llvm/lib `).MatchString(line) {
			t.Errorf("the compiler was run as %s", line)
		}
	}
}
