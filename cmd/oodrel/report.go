package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func reportCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "report ID",
		Short:   "Report on one release, in Markdown or JSON",
		Long:    "It gives the changes, the gate's findings and overrides, approvals, self-checks and what happened, also of a pruned release.",
		Example: examples("oodrel report v12 > v12.md", "oodrel report v12 --json"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			input := api.ReportInput{ShowInput: api.ShowInput{AppInput: c.appInput(), Release: args[0]}, Markdown: !c.json}
			return query(c, api.ReleaseReport, input, func(p *printer, report api.ReportOutput) { p.line("%s", strings.TrimSuffix(report.Markdown, "\n")) })
		},
	}
}
