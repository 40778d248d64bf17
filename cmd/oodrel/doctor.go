package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func doctorCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check the host's permissions, space, JDK and SELinux labels, and the runtime",
		Long:    "It exits with 3 if anything would make a release fail.",
		Example: examples("oodrel doctor"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return queryVerdict(c, api.Doctor, c.appInput(), func(result api.DoctorOutput) bool { return result.OK }, printDoctor)
		},
	}
}

func printDoctor(p *printer, result api.DoctorOutput) {
	for _, check := range result.Checks {
		p.row(check.App, check.Name, verdict(check.OK), check.Detail)
	}
	p.findings(result.Findings)
	p.line("doctor: %s", verdict(result.OK))
}
