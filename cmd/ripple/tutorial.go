package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/notebooks"
)

func newTutorial() *cobra.Command {
	return &cobra.Command{
		Use:   "tutorial DIR",
		Short: "Write the course's notebooks to a folder",
		Long: "Write the course's notebooks to DIR, which is made if need be.\n" +
			"A file that is there already is never replaced. For a fresh copy of a lesson, rename yours and run this again.",
		Example: "  ripple tutorial lessons && jupyter lab lessons",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return usageError{errors.New("tutorial takes one folder, as in 'ripple tutorial lessons'")}
			}
			return nil
		},
		ValidArgsFunction: completeOne(cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := filepath.Clean(args[0])
			written, kept, err := notebooks.Write(dir)
			for _, name := range written {
				fmt.Println("wrote", filepath.Join(dir, name))
			}
			for _, name := range kept {
				fmt.Println("kept ", filepath.Join(dir, name))
			}
			if err != nil {
				return fmt.Errorf("cannot write the lessons: %w; name a folder that you may write to", err)
			}
			fmt.Println("To open them: ripple install && jupyter lab", shellquote.Join(dir))
			return nil
		},
	}
}
