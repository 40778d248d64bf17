package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// reviewedRequest has what would go into service, as long as the request is open.
type reviewedRequest struct {
	api.Approval
	Details *api.ReviewOutput `json:"details,omitempty"`
}

type reviewedRequests struct {
	Approvals []reviewedRequest `json:"approvals"`
}

func approvalsCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	all := flags.Bool("all", false, "include those that are done with")
	path := flags.String("path", "", "show only the change of this `FILE` of the release, with nothing omitted")
	return &cobra.Command{
		Use:     "approvals",
		Short:   "List the requests for approval, with all that would go into service, and the votes",
		Example: examples("oodrel approvals", "oodrel approvals --all", "oodrel approvals --path lib/netty-4.2.jar"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			list, err := call(c, api.Approvals, api.ApprovalsInput{AppInput: c.appInput(), All: *all})
			if err != nil {
				return err
			}
			reviewed := reviewedRequests{Approvals: make([]reviewedRequest, len(list.Approvals))}
			for i, request := range list.Approvals {
				reviewed.Approvals[i], err = review(c, request, *path)
				if err != nil {
					return err
				}
			}
			return show(c, reviewed, printApprovals)
		},
	}
}

func review(c *cli, request api.Approval, path string) (reviewedRequest, error) {
	if request.Review == "" {
		return reviewedRequest{Approval: request}, nil
	}
	details, err := call(c, api.Review, api.ReviewInput{AppInput: c.appInput(), Request: request.ID, Path: path})
	if err == nil && details.Review != request.Review {
		err = fault.New(codes.ReviewOutdated, "the request of %s has changed while it was read", request.Release).WithHint("run this again")
	}
	return reviewedRequest{request, &details}, err
}

func printApprovals(p *printer, list reviewedRequests) {
	if len(list.Approvals) == 0 {
		p.line("there is no request for approval")
	}
	for i, request := range list.Approvals {
		if i > 0 {
			p.line("")
		}
		p.line("%s", describeRequest(request.Approval))
		p.row("  request", request.ID)
		if request.Review != "" {
			p.row("  review", request.Review)
		}
		p.row("  authors", strings.Join(request.Authors, ", "))
		p.votes(request.Approval)
		p.risks(request.Approval)
		p.endTable()
		if details := request.Details; details != nil {
			p.findings(details.Findings)
			p.allChanges(details.Changes)
		} else {
			p.allChanges(request.Whole())
		}
		p.evidence(request.Evidence)
	}
}

func (p *printer) votes(request api.Approval) {
	for _, tally := range request.Tallies {
		p.row("  votes", fmt.Sprintf("%d of %d for %s, from %s",
			tally.Approvals, tally.Needed, cmp.Or(strings.Join(tally.Layers, ", "), "any change"), orDash(strings.Join(tally.Deciders, ", "))))
	}
	for _, vote := range request.Votes {
		word := "  rejected by"
		if vote.Approve {
			word = "  approved by"
		}
		p.row(word, strings.TrimSuffix(vote.Actor+", "+when(vote.At)+": "+vote.Comment, ": "))
	}
	for _, vote := range request.Lapsed {
		p.row("  lapsed", vote.Actor+" approved at "+when(vote.At)+", before more was asked for")
	}
}

func (p *printer) risks(request api.Approval) {
	if request.Extent == nil {
		return
	}
	if request.Extent.Irreversible {
		p.row("  IRREVERSIBLE", "earlier releases cannot run once this one has")
	}
	for _, waiver := range request.Extent.Waivers {
		overridden := slices.Clone(waiver.Allowed)
		for _, jar := range waiver.PutBack {
			overridden = append(overridden, "put back "+jar)
		}
		p.row("  OVERRIDE", strings.Join(overridden, ", ")+", by "+waiver.Actor+": "+cmp.Or(waiver.Reason, "no reason was given"))
	}
}

func describeRequest(request api.Approval) string {
	text := request.Release + ": " + string(request.State) + "; asked " + when(request.Requested)
	if len(request.Awaits) > 0 {
		text += "; awaits " + strings.Join(request.Awaits, ", ")
	}
	switch {
	case request.Why != "":
		text += "; " + request.Why
	case request.MovedTo != "" && request.State != "rejected":
		text += "; its base has moved to " + request.MovedTo + ", and `oodrel ship " + request.Release + "` builds on that once it is approved"
	case request.Shipped != "":
		text += "; went into service as " + request.Shipped
	}
	return text
}
