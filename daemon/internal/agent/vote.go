package agent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Approvals lists an app's requests.
func (a *Agent) Approvals(caller Caller, in api.ApprovalsInput) (api.ApprovalsOutput, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return api.ApprovalsOutput{}, err
	}
	requests, err := app.requests(in.All)
	return api.ApprovalsOutput{Approvals: append([]release.Approval{}, requests...)}, err
}

// requests counts the votes. Unless all are wanted, it leaves out what is in service or can no longer be.
func (a *app) requests(all bool) (requests []release.Approval, err error) {
	if len(a.rules()) == 0 && !all {
		return nil, nil
	}
	if all {
		requests, err = a.Approvals()
	} else {
		requests, err = a.OpenApprovals()
	}
	for i, request := range requests {
		if len(a.rules().Covered(request.Changes)) > 0 { // else the rule is gone, and the record is all there is
			requests[i] = a.rules().Count(request, time.Now())
		}
	}
	return requests, err
}

func (a *app) unanswered() ([]release.Approval, error) {
	requests, err := a.requests(false)
	return slices.DeleteFunc(requests, func(request release.Approval) bool {
		return !approval.Unanswered(request) || len(a.rules().Covered(request.Changes)) == 0
	}), err
}

// Approve gives the caller's word for a request.
func (a *Agent) Approve(caller Caller, in api.VoteInput) (release.Operation, error) {
	return a.vote(caller, release.ActionApprove, in)
}

// Reject gives the caller's word against a request.
func (a *Agent) Reject(caller Caller, in api.VoteInput) (release.Operation, error) {
	return a.vote(caller, release.ActionReject, in)
}

func (a *Agent) vote(caller Caller, action release.Action, in api.VoteInput) (release.Operation, error) {
	if (in.Request == "") == (in.Release == "") {
		return release.Operation{}, api.BadRequest("name either the request or the release").WithHint("`oodrel approvals` lists both")
	}
	if !plainText(in.Comment, maxMetaValue) {
		return release.Operation{}, api.BadRequest("a comment is plain text of up to %d bytes", maxMetaValue)
	}
	return a.hold(caller, action, in.Change, []string{in.Request, in.Release, in.Comment}, func(j *job, status release.Status) (plan, error) {
		request, err := j.votedOn(status, in)
		if err != nil {
			return plan{}, err
		}
		j.aim(request.Release, request.Changes)
		if request, err = j.app.withAuthors(request, nil); err == nil {
			err = j.mayVote(request)
		}
		if err != nil {
			return plan{}, err
		}
		vote := release.Vote{Actor: caller.Name, Approve: action == release.ActionApprove, Comment: in.Comment, At: time.Now().UTC()}
		request = j.app.rules().Count(approval.Cast(request, vote), time.Now())
		j.noteRequest(request)
		return plan{summary: fmt.Sprintf("%s what %s changes (request %s)", action, request.Release, request.ID), run: func() error {
			return j.succeed(release.Record{Approval: &request}, "%s", j.standing(request, status.Active))
		}}, nil
	})
}

func (j *job) votedOn(status release.Status, in api.VoteInput) (release.Approval, error) {
	if in.Request != "" {
		request, known, err := j.app.Approval(in.Request)
		if err == nil && !known {
			err = fault.New(fault.Usage, "no_such_request", "there is no request %.80q", in.Request).WithHint("`%s` lists them", j.command("approvals"))
		}
		return request, err
	}
	target, files, err := j.app.Release(in.Release)
	if err != nil {
		return release.Approval{}, err
	}
	// If others have shipped since it asked, the difference from the active release would undo their work.
	open, err := j.app.requests(false)
	for _, request := range slices.Backward(open) {
		if request.Release == target.ID {
			return request, nil
		}
	}
	if err != nil {
		return release.Approval{}, err
	}
	activeFiles, _ := j.app.Manifest(status.Active) // as in planMove
	request, err := j.requestFor(target, release.Diff(activeFiles, files))
	if err != nil {
		return release.Approval{}, err
	}
	if request == nil {
		return release.Approval{}, fault.New(fault.Refused, "nothing_to_decide", "%s changes nothing that needs approval", target.ID).WithHint("`%s` lists what does", j.command("approvals"))
	}
	return *request, nil
}

func (j *job) mayVote(request release.Approval) error {
	person, deciders := approval.Person(j.caller.Name), j.app.rules().Deciders(request, time.Now())
	next := "ask " + strings.Join(deciders, " or ")
	if len(deciders) == 0 {
		next = "nobody may decide it now; see `approvals` in the host's configuration"
	}
	switch {
	case approval.IsAuthor(request, person):
		return fault.New(fault.Refused, "own_change", "%s is an author of what %s changes, and so may not decide it", person, request.Release).WithHint("%s", next)
	case !slices.Contains(deciders, person):
		return fault.New(fault.Refused, "not_approver", "%s is not among those who decide what %s changes", person, request.Release).WithHint("%s", next)
	}
	return j.caller.mayChange(request.Changes)
}

func (j *job) standing(request release.Approval, active release.Info) string {
	switch request.State {
	case release.Approved:
		if target, _, err := j.app.Find(request.Release); err == nil && target.Base != "" && j.checkBase(active, move{target: target}, nil) != nil {
			return request.Release + " is approved. Since " + active.ID + " has shipped meanwhile, deploy the same jars under a new id; that needs no second vote"
		}
		return request.Release + " is approved; `" + j.command("activate "+request.Release) + "` puts it into service"
	case release.Rejected:
		return request.Release + " is rejected " + rejections(request)
	default:
		return request.Release + " still awaits approval from " + awaited(request)
	}
}

// overdue returns a request whose escalation is not yet in the history, or nil.
func (a *app) overdue() (*release.Approval, error) {
	requests, err := a.unanswered()
	for _, request := range requests {
		if request.State == release.Escalated && !request.Announced {
			return &request, nil
		}
	}
	return nil, err
}

// escalate records one overdue request, which is what tells the webhooks.
func (a *Agent) escalate(app *app) error {
	change := api.Change{AppInput: api.AppInput{App: app.name}}
	_, err := a.hold(itself, release.ActionEscalate, change, nil, func(j *job, _ release.Status) (plan, error) {
		request, err := app.overdue()
		if err != nil || request == nil {
			return plan{summary: "no request is overdue"}, err
		}
		request.Announced = true
		j.aim(request.Release, request.Changes)
		j.noteRequest(*request)
		return plan{run: func() error {
			return j.succeed(release.Record{Approval: request}, "%s has had no answer since %s, and awaits %s", request.Release, request.Requested.Format(time.RFC3339), awaited(*request))
		}}, nil
	})
	return err
}
