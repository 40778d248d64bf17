package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/config"
)

func serveCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long: "It serves the API and /metrics, and repeats the self-check. SIGHUP reloads its configuration.\n" +
			"Applications keep running when it stops.",
		Example: examples("oodrel serve --config /etc/oodrel/oodrel.yaml"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := config.Load(c.configFile())
			if err != nil {
				return err
			}
			return daemon.Serve(cfg)
		},
	}
}
