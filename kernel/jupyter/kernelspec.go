package jupyter

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ripple-hpc/ripple/internal/atomicfile"
	"github.com/ripple-hpc/ripple/kernel/notebook"
)

// Install writes Ripple's kernelspec under Jupyter's data folder, and returns the kernelspec's own folder.
// Jupyter will start the kernel with command, followed by the path of a connection file.
func Install(dataDir string, command []string) (string, error) {
	dir := filepath.Join(dataDir, "kernels", notebook.KernelName)
	spec, err := json.MarshalIndent(object{
		"argv":         append(command, "{connection_file}"),
		"display_name": notebook.KernelTitle,
		"language":     "go",
		"metadata":     object{"debugger": false},
	}, "", "  ")
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, "kernel.json"), append(spec, '\n'))
	}
	if err != nil {
		return "", fmt.Errorf("cannot install the kernel: %w; choose another place with --prefix", err)
	}
	return dir, nil
}
