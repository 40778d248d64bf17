package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func verifyCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	repair := flags.Bool("repair", false, "mend what is damaged from the intact copies; the flags below go with it")
	f := c.changeFlags(flags, "0")
	return &cobra.Command{
		Use:     "verify [--repair]",
		Short:   "Read every stored byte and compare it with its digest",
		Long:    "It exits with 3 if anything is damaged. A repair keeps foreign bytes aside, and never touches a running JVM.",
		Example: examples("oodrel verify", "oodrel verify --repair"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if *repair {
				return change(f, api.Repair, plainInput)
			}
			return queryVerdict(c, api.Verify, c.appInput(), func(result api.VerifyOutput) bool { return result.OK }, printVerify)
		},
	}
}

func printVerify(p *printer, result api.VerifyOutput) {
	p.findings(result.Findings)
	p.line("verify: %s (releases: %d, stored files: %d)", verdict(result.OK), result.Releases, result.Objects)
}
