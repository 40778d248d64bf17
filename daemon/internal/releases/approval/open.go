package approval

import (
	"slices"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/release"
)

// Requests counts the votes. Unless all are wanted, it leaves out what is in service or can no longer be.
func Requests(app *apps.App, all bool) (requests []release.Approval, err error) {
	if len(rulesOf(app)) == 0 && !all {
		return nil, nil
	}
	if all {
		requests, err = app.Approvals()
	} else {
		requests, err = app.OpenApprovals()
	}
	for i, request := range requests {
		if len(rulesOf(app).Covered(request.Changes)) > 0 { // else the rule is gone, and the record is all there is
			requests[i] = rulesOf(app).Count(request, time.Now())
		}
	}
	return requests, err
}

// Waiting lists the requests that have had no answer.
func Waiting(app *apps.App) ([]release.Approval, error) {
	requests, err := Requests(app, false)
	return slices.DeleteFunc(requests, func(request release.Approval) bool {
		return !Unanswered(request) || len(rulesOf(app).Covered(request.Changes)) == 0
	}), err
}

// Overdue returns a request whose escalation is not yet in the history, or nil.
func Overdue(app *apps.App) (*release.Approval, error) {
	requests, err := Waiting(app)
	for _, request := range requests {
		if request.State == release.Escalated && !request.Announced {
			return &request, nil
		}
	}
	return nil, err
}

// PlanEscalation records one overdue request, which is what tells the webhooks.
func PlanEscalation(op *apps.Operation) (apps.Plan, error) {
	request, err := Overdue(op.App)
	if err != nil || request == nil {
		return apps.Plan{Summary: "no request is overdue"}, err
	}
	request.Announced = true
	op.Aim(request.Release, request.Changes)
	noteRequest(op, *request)
	return apps.Plan{Run: func() error {
		return op.Succeed(release.Record{Approval: request}, "%s has had no answer since %s, and awaits %s",
			request.Release, request.Requested.Format(time.RFC3339), Awaited(*request))
	}}, nil
}
