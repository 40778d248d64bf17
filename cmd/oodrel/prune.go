package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func pruneCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "prune",
		Short: "Remove old releases, and the files that only they needed",
		Long: "The `keep` most recently used releases stay. So do the active release, the rollback target,\n" +
			"one that was recently prepared, and one that a JVM still runs from. Each activation prunes too.",
		Example: examples("oodrel prune --dry-run", "oodrel prune"),
		Args:    cobra.NoArgs,
		RunE:    plainChange(c.changeFlags(flags, "0"), api.Prune),
	}
}
