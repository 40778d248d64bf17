package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func approveCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "approve (ID | --request REQUEST)",
		Short:   "Approve what a release changes",
		Long:    "The vote is for all that the release changes, and activates nothing. An author may not vote.",
		Example: examples("oodrel approve v12 --comment 'checked on the test host'", "oodrel approve v12 --dry-run"),
		Args:    cobra.MaximumNArgs(1),
		RunE:    runVote(c, flags, api.Approve),
	}
}

func rejectCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "reject (ID | --request REQUEST)",
		Short:   "Reject what a release changes",
		Example: examples("oodrel reject v12 --comment 'the rate is wrong'"),
		Args:    cobra.MaximumNArgs(1),
		RunE:    runVote(c, flags, api.Reject),
	}
}

func runVote(c *cli, flags *pflag.FlagSet, endpoint api.Endpoint[api.VoteInput, api.Operation]) runFunc {
	request := flags.String("request", "", "the `REQUEST` as `oodrel approvals` lists it")
	comment := flags.String("comment", "", "a `TEXT` that is kept with the vote")
	reviewed := flags.String("reviewed", "", "refuse unless the request still has this `REVIEW`, as `oodrel approvals` lists it")
	f := c.changeFlags(flags, "10m")
	return func(_ *cobra.Command, args []string) error {
		return change(f, endpoint, func(change api.Change) api.VoteInput {
			return api.VoteInput{Change: change, Release: optional(args, 0), Request: *request, Comment: *comment, Reviewed: *reviewed}
		})
	}
}

func shipCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var override api.Override
	overrideFlags(flags, &override)
	var trial api.Trial
	trialFlags(flags, &trial)
	f := c.changeFlags(flags, "0")
	return &cobra.Command{
		Use:     "ship ID",
		Short:   "Put an approved release's changes into service, on top of what is active now",
		Long:    "If others have shipped since it asked, this makes the release ID-on-ACTIVE, which the gate judges anew. Else it is `oodrel activate`.",
		Example: examples("oodrel ship v12", "oodrel ship v12 --dry-run"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return change(f, api.Ship, func(change api.Change) api.ShipInput {
				return api.ShipInput{Change: change, Release: args[0], Override: override, Trial: trial}
			})
		},
	}
}
