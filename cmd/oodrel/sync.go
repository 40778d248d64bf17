package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
)

func workspacePushCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var options client.Sync
	flags.BoolVar(&options.Unguarded, "unguarded", false, "pass the guardrails; it needs the scope approve")
	return &cobra.Command{
		Use:               "push WS [DIR]",
		Short:             "Send the sources that have changed in DIR, or here",
		Long:              "If both sides have changed a file, nothing is sent, and it exits with 3.",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeDirectories,
		RunE:              runSync(c, flags, &options, (*client.Client).Push),
	}
}

func workspacePullCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var options client.Sync
	flags.BoolVar(&options.Sources, "sources", false, "the sources too")
	return &cobra.Command{
		Use:               "pull WS [DIR]",
		Short:             "Fetch the jars that have changed into DIR, or here",
		Long:              "If both sides have changed a file, nothing is sent, and it exits with 3.",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeDirectories,
		RunE:              runSync(c, flags, &options, (*client.Client).Pull),
	}
}

func runSync(c *cli, flags *pflag.FlagSet, options *client.Sync, sync func(*client.Client, client.Sync) (client.Synced, error)) runFunc {
	flags.BoolVar(&options.Force, "force", false, "overwrite what the other side has changed too")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only say what would change")
	return c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
		connection, err := c.connect()
		if err != nil {
			return err
		}
		options.Workspace = in.Workspace
		options.Dir = cmp.Or(optional(args, 0), ".")
		result, err := sync(connection, *options)
		if err != nil {
			return err
		}
		return show(c, result, func(p *printer, result client.Synced) {
			for _, file := range result.Files {
				p.row(file.Outcome, file.Path)
			}
			for _, name := range result.Skipped {
				p.row("skipped", name, "(a link, a backup, no regular file, or a name that is not UTF-8)")
			}
			p.line("files that %s: %d", map[bool]string{true: "would change", false: "have changed"}[options.DryRun], len(result.Files))
		})
	})
}
