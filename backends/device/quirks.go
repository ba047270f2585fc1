package device

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ripple-hpc/ripple/backends/codegen"
)

// quirk is something that a compiler needs and does not do by itself.
type quirk struct {
	dialect               codegen.Dialect
	applies               bool
	flags, libraries, env []string
}

// quirks is the one table of them.
func (c *Compiler) quirks(arch string) []quirk {
	cudart, omptarget := c.library("libcudart.so"), c.library("libomptarget.so")
	nvidia := !c.OnCPU && (strings.HasPrefix(arch, "sm_") || c.given("--offload-arch=sm_"))
	toolkit := folderWith(c.cuda, "include/cuda.h", ".", "targets/*")
	bitcode := folderWith("/usr/lib", "ocml.bc", "*/amdgcn/bitcode")
	return []quirk{
		// The static runtime would add a megabyte to each cell's library, and the shared one is not on the loader's path.
		{dialect: codegen.CUDA, applies: cudart != "" && !c.given("-cudart", "--cudart"),
			flags: []string{"-cudart", "shared", "-Xlinker", "-rpath", "-Xlinker", cudart}},
		// Generated code declares what only some kernels use.
		{dialect: codegen.CUDA, applies: true, flags: []string{"-Xcudafe", "--diag_suppress=177"}},
		// With nvcc on PATH, hipcc would compile for NVIDIA.
		{dialect: codegen.HIP, applies: true, env: []string{"HIP_PLATFORM=amd"}},
		// Else a region that cannot run on the device runs on the host, and says nothing.
		{dialect: codegen.Target, applies: true, flags: []string{"-fopenmp-offload-mandatory"}},
		// libomptarget is not on the loader's path.
		{dialect: codegen.Target, applies: omptarget != "", flags: []string{"-L" + omptarget, "-Xlinker", "-rpath", "-Xlinker", omptarget}},
		// A CPU is many times faster if each thread has whole rows.
		{dialect: codegen.Target, applies: c.OnCPU, flags: []string{"-DCOLLAPSE=2"}},
		// clang looks for CUDA only under /usr/local, and for ptxas and nvlink on PATH.
		{dialect: codegen.Target, applies: nvidia && toolkit != "" && !c.given("--cuda-path"), flags: []string{"--cuda-path=" + toolkit},
			env: []string{"PATH=" + filepath.Join(c.cuda, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")}},
		// Debian keeps the device's runtime where clang does not look.
		{dialect: codegen.Target, applies: nvidia && c.library("libomptarget-nvptx-*.bc") != "",
			flags: []string{"--libomptarget-nvptx-bc-path=" + omptarget}},
		// The same goes for AMD's mathematical library.
		{dialect: codegen.Target, applies: strings.HasPrefix(arch, "gfx") && bitcode != "" && !c.given("--rocm-", "-nogpulib") &&
			strings.HasPrefix(c.root, "/usr/"), flags: []string{"--rocm-device-lib-path=" + bitcode}},
		// -nogpulib, for a GPU that is newer than the installed ROCm, also leaves out OpenMP's own library.
		{dialect: codegen.Target, applies: c.given("-nogpulib"), libraries: []string{"-lomptarget.devicertl"}},
	}
}
