package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
)

func versionCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the version of this program, or with --host that of a daemon",
		Example: examples("oodrel version"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if c.host != "" {
				return query(c, api.Version, struct{}{}, printVersion)
			}
			return show(c, daemon.Version(), printVersion)
		},
	}
}

func printVersion(p *printer, version api.VersionOutput) {
	p.line("oodrel %s (state format %d)", version.Version, version.Format)
}
