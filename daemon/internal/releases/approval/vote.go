package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// PlanVote gives the caller's word for a request, or against it.
func PlanVote(op *apps.Operation, in api.VoteInput) (apps.Plan, error) {
	now, err := look(op.App)
	if err != nil {
		return apps.Plan{}, err
	}
	request, err := votedOn(op, now, in)
	if err != nil {
		return apps.Plan{}, err
	}
	op.Aim(request.Release, request.Whole())
	request, err = withAuthors(op.App, request, nil)
	if err != nil {
		return apps.Plan{}, err
	}
	found, err := now.standing(request)
	if err != nil {
		return apps.Plan{}, err
	}
	if err := cmp.Or(mayVote(op, request), checkInTime(op, found), checkReviewed(op, found, in.Reviewed)); err != nil {
		return apps.Plan{}, err
	}
	request.Extent = found.Extent
	vote := release.Vote{Actor: op.Caller.Name, Approve: op.Action() == release.ActionApprove, Comment: in.Comment, At: time.Now().UTC()}
	request = rulesOf(op.App).Count(Cast(request, vote), time.Now())
	noteRequest(op, request)
	return apps.Plan{Summary: fmt.Sprintf("%s what %s changes (request %s)", op.Action(), request.Release, request.ID), Run: func() error {
		return op.Succeed(release.Record{Approval: &request}, "%s", result(op, request, found))
	}}, nil
}

func recorded(app *apps.App, id string) (release.Approval, error) {
	request, known, err := app.Approval(id)
	if err == nil && !known {
		err = fault.New(codes.NoSuchRequest, "there is no request %.80q", id).WithHint("`%s` lists them", app.Command("approvals"))
	}
	return request, err
}

// askedBy returns the last request of which the release has been the one to ask, or with which it has gone into service.
func askedBy(app *apps.App, id string) (request release.Approval, found bool, err error) {
	requests, err := app.Approvals()
	for _, request := range slices.Backward(requests) {
		if request.Release == id || request.Shipped == id {
			return request, true, err
		}
	}
	return request, false, err
}

func votedOn(op *apps.Operation, now present, in api.VoteInput) (release.Approval, error) {
	if in.Request != "" {
		return recorded(op.App, in.Request)
	}
	target, files, err := op.App.Release(in.Release)
	if err != nil {
		return release.Approval{}, err
	}
	// If others have shipped since it asked, the difference from the active release would undo their work.
	asked, hasAsked, err := askedBy(op.App, target.ID)
	if err != nil {
		return asked, err
	}
	if hasAsked {
		found, err := now.standing(asked)
		if err != nil || found.isOpen() || found.InService || (!target.WentLive && target.Base != "") {
			return asked, err
		}
	}
	before, err := now.baseOf(target)
	if err != nil {
		return release.Approval{}, err
	}
	request, err := requestFor(op, target, release.Diff(before, files))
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

// checkInTime refuses a vote that could change nothing. Rejecting what is overtaken still keeps its bytes out.
func checkInTime(op *apps.Operation, found standing) error {
	rejects, pending := op.Action() == release.ActionReject, op.Status.Pending
	switch {
	case rejects && pending != nil && pending.Operation.Approval != nil && pending.Operation.Approval.ID == found.ID:
		next := "once that has ended, `" + op.Command("rollback") + "` takes it back"
		if pending.Intent != nil && pending.Intent.Watch != nil {
			next = "`" + op.Command("abort") + "` takes it back"
		}
		return fault.New(codes.TooLate, "it is too late to reject %s: %s is putting it into service, and the rejection is not recorded",
			pending.Operation.Release, pending.Operation.Actor).WithHint("%s", next)
	case rejects && found.InService:
		return fault.New(codes.TooLate, "it is too late to reject %s: its changes are in service, and the rejection is not recorded", found.Release).
			WithHint("%s", wayBack(op, found))
	case found.InService:
		return fault.New(codes.NothingToDecide, "what %s changes is in service already", found.Release).WithHint("`%s` lists what waits", op.Command("approvals"))
	case !rejects && found.State == release.Overtaken:
		return overtaken(op.App, found)
	}
	return nil
}

// wayBack leaves alone what others have shipped since.
func wayBack(op *apps.Operation, found standing) string {
	switch previous := op.Status.Previous.ID; {
	case found.Extent != nil && found.Extent.Irreversible:
		return "it is irreversible: deploy a fix; or restore the data, then run `" + op.Command("rollback --allow "+api.AllowIrreversible) + "`"
	case found.Shipped == op.Status.Active.ID && previous != "":
		return "`" + op.Command("rollback "+previous) + "` takes it back, and needs the scope operate"
	}
	return "`" + op.Command("rollback --jar "+found.Changes[0].Path()) + "` takes that file back, and keeps what was shipped since; it needs the scope operate"
}

func checkReviewed(op *apps.Operation, found standing, reviewed string) error {
	if reviewed == "" || reviewed == found.Review {
		return nil
	}
	return fault.New(codes.ReviewOutdated, "the request has changed since it was reviewed, and is for %s now; the vote is not recorded", found.Release).
		WithHint("read it again, as `%s` shows it", op.Command("approvals"))
}

func result(op *apps.Operation, request release.Approval, before standing) string {
	switch {
	case request.State == release.Rejected:
		return request.Release + " is rejected " + rejections(request)
	case !before.isOpen() && before.Shipped == "":
		return "the vote on " + request.Release + " is recorded; its changes must be sent again to go into service"
	case request.State != release.Approved:
		return request.Release + " still awaits approval from " + Awaited(request)
	case before.MovedTo != "":
		return request.Release + " is approved. Since " + before.MovedTo + " has shipped meanwhile, `" + op.Command("ship "+request.Release) +
			"` puts the same changes on top of that; it needs no second vote"
	}
	return request.Release + " is approved; `" + op.Command("activate "+request.Release) + "` puts it into service"
}
