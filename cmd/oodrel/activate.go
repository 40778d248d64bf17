package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func activateCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var override api.Override
	overrideFlags(flags, &override)
	var trial api.Trial
	trialFlags(flags, &trial)
	f := c.changeFlags(flags, "0")
	return &cobra.Command{
		Use:   "activate ID",
		Short: "Put a prepared release into service",
		Long: "If it does not come up healthy with the declared jars, the earlier release serves again.\n" +
			"A release that would undo what was shipped after it was prepared is refused.",
		Example: examples(
			"oodrel activate v12",
			"oodrel activate v12 --dry-run",
			"oodrel activate v12 --canary 10 --bake 5m",
			"oodrel activate v12 --allow stale_base",
		),
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return change(f, api.Activate, func(change api.Change) api.ActivateInput {
				return api.ActivateInput{Change: change, Release: args[0], Override: override, Trial: trial}
			})
		},
	}
}
