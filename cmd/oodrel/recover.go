package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func recoverCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "recover",
		Short: "Clear up after a crash or a reboot",
		Long: "It undoes an activation that was never verified, removes debris, and starts the application if it\n" +
			"should be running. The daemon does this when it starts.",
		Example: examples("oodrel recover"),
		Args:    cobra.NoArgs,
		RunE:    plainChange(c.changeFlags(flags, "0"), api.Recover),
	}
}
