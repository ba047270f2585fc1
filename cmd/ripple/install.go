package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/kernel/jupyter"
)

func newInstall() *cobra.Command {
	var prefix string
	command := &cobra.Command{
		Use:   "install",
		Short: "Add Ripple to Jupyter's kernels",
		Long: "Install the kernelspec \"ripple\" for this user.\n" +
			"It names this program's path, so install again if you move it.",
		Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			data, err := jupyterDataDir(prefix)
			if err != nil {
				return fmt.Errorf("cannot find Jupyter's data folder: %w; use --prefix", err)
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			dir, err := jupyter.Install(data, []string{self, "kernel", "-f"})
			if err == nil {
				fmt.Println("Installed the kernel \"ripple\" in", dir)
			}
			return err
		},
	}
	command.Flags().StringVar(&prefix, "prefix", "", "install in the Python environment at `DIR`, under share/jupyter")
	return command
}

// jupyterDataDir follows the rules of `jupyter --data-dir`.
func jupyterDataDir(prefix string) (string, error) {
	switch {
	case prefix != "":
		return filepath.Abs(filepath.Join(prefix, "share", "jupyter"))
	case os.Getenv("JUPYTER_DATA_DIR") != "" || runtime.GOOS == "darwin":
		return userDir("JUPYTER_DATA_DIR", "Library/Jupyter")
	}
	data, err := userDir("XDG_DATA_HOME", ".local/share")
	return filepath.Join(data, "jupyter"), err
}
