package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func reloadCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.ReloadInput
	flags.BoolVar(&input.DryRun, "dry-run", false, "run the checks, say what would change, and change nothing")
	return &cobra.Command{
		Use:     "reload",
		Short:   "Have the daemon read its configuration, tokens and certificates again",
		Long:    "SIGHUP does the same. A bad file changes nothing. No JVM is restarted, and running operations go on.",
		Example: examples("oodrel reload", "oodrel reload --dry-run"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c.reportsBadConfig = true
			return query(c, api.ReloadConfig, input, func(p *printer, out api.ReloadOutput) {
				printReload(p, map[bool]string{false: "reloaded", true: "would reload"}[input.DryRun], out)
			})
		},
	}
}

func printReload(p *printer, done string, out api.ReloadOutput) {
	p.line("%s %s", done, out.Path)
	for _, change := range out.Changes {
		p.line("  %s", change)
	}
	if len(out.Changes) == 0 {
		p.line("  no changes")
	}
}
