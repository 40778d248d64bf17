package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
)

func initCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var request daemon.InitRequest
	flags.IntVar(&request.PID, "pid", 0, "describe the JVM with the process id `N`")
	flags.StringVar(&request.Home, "home", "", "describe the installation in `DIR`")
	flags.IntVar(&request.Port, "port", 0, "the `PORT` that it serves on, where that cannot be found out")
	flags.StringVar(&request.StateDir, "state-dir", "", "keep the releases in `DIR` (root: /var/lib/oodrel; others: beside the configuration)")
	flags.BoolVar(&request.DryRun, "dry-run", false, "print the configuration instead of writing it")
	return &cobra.Command{
		Use:     "init (--pid N | --home DIR)",
		Short:   "Write a configuration for an existing installation",
		Long:    "It never overwrites one. For a service, it also puts the runtime into the state directory. A running JVM tells it the most.",
		Example: examples("oodrel init --pid 4711", "oodrel init --home /opt/finance --dry-run"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if (request.PID > 0) == (request.Home != "") || request.PID < 0 || c.host != "" {
				return usageError("init", "name an installation on this host with either --pid or --home")
			}
			request.Path, request.App = c.configFile(), c.app
			result, err := daemon.Init(request)
			if err != nil {
				return err
			}
			return show(c, result, printInit)
		},
	}
}

func printInit(p *printer, result api.InitOutput) {
	if result.Written {
		p.findings(result.Findings)
		p.line("wrote %s; read it, then `oodrel adopt v1` takes the application over; with --dry-run, it only says what it would change", result.Path)
		return
	}
	p.line("%s", strings.TrimSpace(result.Config))
	for _, finding := range result.Findings {
		p.line("# %s %s: %s; %s", finding.Severity, finding.Code, strings.ReplaceAll(finding.Message, "\n", " "), finding.Hint)
	}
}
