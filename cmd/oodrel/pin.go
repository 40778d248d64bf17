package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func pinCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "pin ID",
		Short:   "Keep a release from being pruned",
		Example: examples("oodrel pin v12"),
		Args:    cobra.ExactArgs(1),
		RunE:    runPin(c, flags, api.Pin),
	}
}

func unpinCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "unpin ID",
		Short:   "Let a pinned release be pruned again",
		Example: examples("oodrel unpin v12"),
		Args:    cobra.ExactArgs(1),
		RunE:    runPin(c, flags, api.Unpin),
	}
}

func runPin(c *cli, flags *pflag.FlagSet, endpoint api.Endpoint[api.PinInput, api.Operation]) runFunc {
	f := c.changeFlags(flags, "10m")
	return func(_ *cobra.Command, args []string) error {
		return change(f, endpoint, func(change api.Change) api.PinInput { return api.PinInput{Change: change, Release: args[0]} })
	}
}
