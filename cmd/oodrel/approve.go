package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
)

func approvalsCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	all := flags.Bool("all", false, "include those that are done with")
	return &cobra.Command{
		Use:     "approvals",
		Short:   "List the requests for approval, with their changes and votes",
		Example: examples("oodrel approvals", "oodrel approvals --all"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return query(c, api.Approvals, api.ApprovalsInput{AppInput: c.appInput(), All: *all}, printApprovals)
		},
	}
}

func approveCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "approve (ID | --request REQUEST)",
		Short:   "Approve what a release changes",
		Long:    "The vote is bound to the changed digests, and activates nothing. An author may not vote.",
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
	f := c.changeFlags(flags, "10m")
	return func(_ *cobra.Command, args []string) error {
		return change(f, endpoint, func(change api.Change) api.VoteInput {
			return api.VoteInput{Change: change, Release: optional(args, 0), Request: *request, Comment: *comment}
		})
	}
}

func printApprovals(p *printer, list api.ApprovalsOutput) {
	if len(list.Approvals) == 0 {
		p.line("there is no request for approval")
	}
	for _, request := range list.Approvals {
		p.line("%s", describeRequest(request))
		p.row("  request", request.ID)
		p.row("  authors", strings.Join(request.Authors, ", "))
		for _, change := range request.Changes {
			files := change.Files()
			p.row("  "+string(change.Kind), files[len(files)-1].Path+" ("+digest.Short(files[len(files)-1].SHA256)+")")
		}
		for _, vote := range request.Votes {
			word := "  rejected by"
			if vote.Approve {
				word = "  approved by"
			}
			p.row(word, strings.TrimSuffix(vote.Actor+", "+when(vote.At)+": "+vote.Comment, ": "))
		}
		p.evidence(request.Evidence)
	}
}

func describeRequest(request api.Approval) string {
	text := request.Release + ": " + string(request.State) + "; asked " + when(request.Requested)
	if len(request.Awaits) > 0 {
		text += "; awaits " + strings.Join(request.Awaits, ", ")
	}
	return text
}
