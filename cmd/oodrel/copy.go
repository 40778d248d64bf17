package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
)

func copyCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.PrepareInput
	to := flags.String("to", "", "the `URL` of the host that gets it")
	tokenFile := flags.String("to-token-file", "", "`FILE` with the token for that host (else OODREL_TO_TOKEN)")
	app := flags.String("to-app", "", "the application's `NAME` there, if it is another")
	flags.BoolVar(&input.Activate, "activate", false, "also put it into service there")
	flags.StringArrayVar(&input.Remove, "remove", nil, "let the business jar with this `NAME` go, which only that host has")
	overrideFlags(flags, &input.Override)
	trialFlags(flags, &input.Trial)
	f := c.changeFlags(flags, "10m")
	return &cobra.Command{
		Use:   "copy ID --to URL",
		Short: "Take a release to another host, with the same id and digests",
		Long: "The whole tree is prepared there, through that host's own gate, signatures and approvals.\n" +
			"Only the files that it lacks are sent. --host names the source, if that is not this host.",
		Example: examples(
			"oodrel copy v12 --to https://prod1:7878 --to-token-file prod.token",
			"oodrel copy v12 --host https://test1:7878 --token-file test.token --to https://prod1:7878 --to-token-file prod.token --activate",
		),
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if *to == "" {
				return usageError("copy", "name the host with --to URL")
			}
			f.target, err = c.remote(*to, *tokenFile, "OODREL_TO_TOKEN")
			if err != nil {
				return err
			}
			source, err := c.connect()
			if err != nil {
				return err
			}
			return f.run(func(target *client.Client, change api.Change, key string) (api.Operation, error) {
				input.Change = change
				input.App = *app
				return source.Copy(api.ShowInput{AppInput: c.appInput(), Release: args[0]}, target, input, key, c.uploadBar)
			})
		},
	}
}
