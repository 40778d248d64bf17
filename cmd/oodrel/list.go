package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func listCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	all := flags.Bool("all", false, "include pruned releases")
	return &cobra.Command{
		Use:     "list",
		Short:   "List the releases, oldest first",
		Example: examples("oodrel list", "oodrel list --all"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return query(c, api.List, api.ListInput{AppInput: c.appInput(), All: *all}, printList)
		},
	}
}

func printList(p *printer, list api.ListOutput) {
	if len(list.Releases) == 0 {
		p.line("%s has no release yet; `oodrel deploy v1 --dir TREE` makes the first", list.App)
		return
	}
	p.row("ID", "STATE", "BASE", "PREPARED", "BY")
	for _, release := range list.Releases {
		state := string(release.State)
		if release.Irreversible {
			state += ", irreversible"
		}
		if release.Pinned {
			state += ", pinned"
		}
		p.row(release.ID, state, orDash(release.Base), when(release.Created), release.Actor)
	}
}
