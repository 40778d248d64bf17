package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
)

func mcpCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer the operations to a coding agent, as an MCP server on standard input and output",
		Long: "With --host, the agent has the tools, the limits and the budget of its token. Without, it has this user's\n" +
			"rights on this host, and every tool but those of an approver.",
		Example: examples("oodrel mcp --host https://dev1:7878 --token-file agent.token"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			connection, err := c.connect()
			if err != nil {
				return err
			}
			return daemon.ServeMCP(connection, c.remoteHost() != "")
		},
	}
}
