package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func adoptCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	f := c.changeFlags(flags, "0")
	return &cobra.Command{
		Use:   "adopt ID",
		Short: "Make a release of the files in the home directory, and manage it from then on",
		Long: "The application keeps running. The originals stay beside the links that take their place.\n" +
			"It is refused if the class path would not be the same afterwards.",
		Example: examples("oodrel adopt v1 --dry-run", "oodrel adopt v1"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return change(f, api.Adopt, func(change api.Change) api.AdoptInput { return api.AdoptInput{Change: change, Release: args[0]} })
		},
	}
}
