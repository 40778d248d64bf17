package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func rollbackCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	jar := flags.String("jar", "", "take back only the jar with this `NAME`, and keep the rest")
	var override api.Override
	overrideFlags(flags, &override)
	f := c.changeFlags(flags, "0")
	return &cobra.Command{
		Use:     "rollback [ID | --jar NAME]",
		Short:   "Go back to an earlier release, or take back one jar",
		Long:    "Each rollback goes one step further back through the releases that went live with success.\nIt works with the daemon down.",
		Example: examples("oodrel rollback", "oodrel rollback v7", "oodrel rollback --jar tax"),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return change(f, api.Rollback, func(change api.Change) api.RollbackInput {
				return api.RollbackInput{Change: change, Override: override, Release: optional(args, 0), Jar: *jar}
			})
		},
	}
}
