package main

import (
	"github.com/spf13/cobra"

	"github.com/ripple-hpc/ripple/backends/engine"
)

// completeOne tells a shell how to complete a command's only argument.
func completeOne(directive cobra.ShellCompDirective, choices ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return choices, directive
	}
}

// addCompletions tells a shell the values of each command's flags. Where nothing is said, it offers nothing.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	values := map[string]cobra.CompletionFunc{
		"backend":         cobra.FixedCompletions(engine.Backends(), cobra.ShellCompDirectiveNoFileComp),
		"mpi":             cobra.FixedCompletions([]string{"openmpi", "mpich"}, cobra.ShellCompDirectiveNoFileComp),
		"output":          cobra.FixedCompletions([]string{"ipynb"}, cobra.ShellCompDirectiveFilterFileExt),
		"connection-file": cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		"figures":         folders,
		"prefix":          folders,
	}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		for flag, complete := range values {
			_ = command.RegisterFlagCompletionFunc(flag, complete) // It fails only where the command has no such flag.
		}
	}
}
