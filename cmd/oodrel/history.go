package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func historyCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	limit := flags.IntP("limit", "n", 50, "show the last `N` operations; 0 for all")
	return &cobra.Command{
		Use:     "history",
		Short:   "List who did what, oldest first",
		Long:    "`oodrel operation ID` shows one entry in full.",
		Example: examples("oodrel history", "oodrel history --limit 0 --json"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return query(c, api.History, api.HistoryInput{AppInput: c.appInput(), Limit: *limit}, printHistory)
		},
	}
}

func printHistory(p *printer, history api.HistoryOutput) {
	p.row("WHEN", "OPERATION", "WHO", "ACTION", "RELEASE", "OUTCOME", "ACTIVE AFTER", "NOTES")
	for _, entry := range history.Operations {
		p.row(when(entry.Started), entry.ID, entry.Actor, string(entry.Action),
			orDash(entry.Release), entry.Standing(), orDash(entry.Active), notes(&entry))
	}
}
