package releases

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/text"
	"oodrel/release"
)

// Approve gives the caller's word for a request.
func (s *Service) Approve(caller auth.Caller, in api.VoteInput) (release.Operation, error) {
	return s.vote(caller, release.ActionApprove, in)
}

// Reject gives the caller's word against a request.
func (s *Service) Reject(caller auth.Caller, in api.VoteInput) (release.Operation, error) {
	return s.vote(caller, release.ActionReject, in)
}

func (s *Service) vote(caller auth.Caller, action release.Action, in api.VoteInput) (release.Operation, error) {
	if (in.Request == "") == (in.Release == "") {
		return release.Operation{}, api.BadRequest("name either the request or the release").WithHint("`oodrel approvals` lists both")
	}
	if !text.IsPlain(in.Comment, api.MaxNote) {
		return release.Operation{}, api.BadRequest("a comment is plain text of up to %d bytes", api.MaxNote)
	}
	r := request{caller: caller, action: action, change: in.Change, particulars: []string{in.Request, in.Release, in.Comment}}
	return s.hold(r, func(op *apps.Operation) (apps.Plan, error) { return approval.PlanVote(op, in) })
}

// Present returns an operation with its request for approval as that stands now.
func (c Catalog) Present(operation release.Operation) (release.Operation, error) {
	app := c.apps.ByName[operation.App]
	if app == nil {
		return operation, nil
	}
	err := approval.Update(app, &operation)
	return operation, err
}

// Escalate records one request for approval that is overdue.
func (s *Service) Escalate(app string) (release.Operation, error) {
	return s.hold(request{caller: auth.Itself, action: release.ActionEscalate, change: api.ChangeOf(app)}, approval.PlanEscalation)
}
