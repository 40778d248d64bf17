package approval

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// PlanVote gives the caller's word for a request, or against it.
func PlanVote(op *apps.Operation, in api.VoteInput) (apps.Plan, error) {
	request, err := votedOn(op, in)
	if err != nil {
		return apps.Plan{}, err
	}
	op.Aim(request.Release, request.Changes)
	if request, err = withAuthors(op.App, request, nil); err != nil {
		return apps.Plan{}, err
	}
	if err := mayVote(op, request); err != nil {
		return apps.Plan{}, err
	}
	vote := release.Vote{Actor: op.Caller.Name, Approve: op.Action() == release.ActionApprove, Comment: in.Comment, At: time.Now().UTC()}
	request = rulesOf(op.App).Count(Cast(request, vote), time.Now())
	noteRequest(op, request)
	return apps.Plan{Summary: fmt.Sprintf("%s what %s changes (request %s)", op.Action(), request.Release, request.ID), Run: func() error {
		return op.Succeed(release.Record{Approval: &request}, "%s", standing(op, request))
	}}, nil
}

func votedOn(op *apps.Operation, in api.VoteInput) (release.Approval, error) {
	if in.Request != "" {
		request, known, err := op.App.Approval(in.Request)
		if err == nil && !known {
			err = fault.New(codes.NoSuchRequest, "there is no request %.80q", in.Request).WithHint("`%s` lists them", op.Command("approvals"))
		}
		return request, err
	}
	target, files, err := op.App.Release(in.Release)
	if err != nil {
		return release.Approval{}, err
	}
	// If others have shipped since it asked, the difference from the active release would undo their work.
	open, err := Requests(op.App, false)
	for _, request := range slices.Backward(open) {
		if request.Release == target.ID {
			return request, nil
		}
	}
	if err != nil {
		return release.Approval{}, err
	}
	activeFiles, _ := op.App.Manifest(op.Status.Active) // if it is damaged, every file counts as changed
	request, err := requestFor(op, target, release.Diff(activeFiles, files))
	if err != nil {
		return release.Approval{}, err
	}
	if request == nil {
		return release.Approval{}, fault.New(codes.NothingToDecide, "%s changes nothing that needs approval", target.ID).
			WithHint("`%s` lists what does", op.Command("approvals"))
	}
	return *request, nil
}

func mayVote(op *apps.Operation, request release.Approval) error {
	person := auth.Person(op.Caller.Name)
	deciders := rulesOf(op.App).Deciders(request, time.Now())
	next := "ask " + strings.Join(deciders, " or ")
	if len(deciders) == 0 {
		next = "nobody may decide it now; see `approvals` in the host's configuration"
	}
	switch {
	case IsAuthor(request, person):
		return fault.New(codes.OwnChange, "%s is an author of what %s changes, and so may not decide it", person, request.Release).WithHint("%s", next)
	case !slices.Contains(deciders, person):
		return fault.New(codes.NotApprover, "%s is not among those who decide what %s changes", person, request.Release).WithHint("%s", next)
	}
	return op.Caller.MayChange(request.Changes)
}

func standing(op *apps.Operation, request release.Approval) string {
	switch {
	case request.State == release.Rejected:
		return request.Release + " is rejected " + rejections(request)
	case request.State != release.Approved:
		return request.Release + " still awaits approval from " + Awaited(request)
	}
	target, _, _ := op.App.Find(request.Release) // this only picks the advice
	if stale, _ := policy.IsStale(op.App, op.Status.Active, target); stale && target.Base != "" {
		return request.Release + " is approved. Since " + op.Status.Active.ID +
			" has shipped meanwhile, deploy the same jars under a new id; that needs no second vote"
	}
	return request.Release + " is approved; `" + op.Command("activate "+request.Release) + "` puts it into service"
}
