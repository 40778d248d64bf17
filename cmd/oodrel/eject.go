package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func ejectCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "eject",
		Short:   "Put real files back into the home directory, and only watch it from then on",
		Long:    "They are the active release's. The application keeps running, and the releases stay in the store.",
		Example: examples("oodrel eject --dry-run", "oodrel eject"),
		Args:    cobra.NoArgs,
		RunE:    plainChange(c.changeFlags(flags, "0"), api.Eject),
	}
}
