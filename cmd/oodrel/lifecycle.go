package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
)

func startCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "start",
		Short:   "Start the active release",
		Long:    "Under `run:` it stays running from then on, also across reboots.",
		Example: examples("oodrel start", "oodrel start --workspace /srv/workspaces/finance"),
		Args:    cobra.NoArgs,
		RunE:    runStartOrStop(c, flags, api.Start),
	}
}

func stopCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Stop the application",
		Long:    "Under `run:` it stays stopped, also across reboots, until it is started or a release is activated.",
		Example: examples("oodrel stop --meta reason=maintenance"),
		Args:    cobra.NoArgs,
		RunE:    runStartOrStop(c, flags, api.Stop),
	}
}

func restartCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "restart",
		Short:   "Replace the JVM by a new one of the active release",
		Long:    "The new JVM gets the present configuration. After a swap, this is what loads the release.\nUnder bluegreen there is no gap.",
		Example: examples("oodrel restart"),
		Args:    cobra.NoArgs,
		RunE:    plainChange(c.changeFlags(flags, "0"), api.Restart),
	}
}

// runStartOrStop acts on the application, or with --workspace on a development instance.
func runStartOrStop(c *cli, flags *pflag.FlagSet, endpoint api.Endpoint[api.RunInput, api.Job]) runFunc {
	workspace := flags.String("workspace", "", "mean the development instance of the project in `DIR`: the app in the sandbox, with its jars and mock=true")
	f := c.changeFlags(flags, "0")
	return func(*cobra.Command, []string) error {
		if *workspace == "" {
			return f.run(func(connection *client.Client, change api.Change, key string) (api.Operation, error) {
				job, err := client.Call(connection, endpoint, api.RunInput{Change: change}, key)
				return job.Operation, err
			})
		}
		change, err := f.input()
		if err != nil {
			return err
		}
		dir, err := c.workspace(*workspace)
		if err != nil {
			return err
		}
		return runJob(&jobFlags{cli: c, key: f.key}, endpoint, api.RunInput{Change: change, Workspace: dir})
	}
}
