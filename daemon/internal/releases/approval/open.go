package approval

import (
	"slices"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/release"
)

// Requests lists them as they stand. Unless all are wanted, it leaves out what is in service or can no longer be.
func Requests(app *apps.App, all bool) ([]release.Approval, error) {
	if len(rulesOf(app)) == 0 && !all {
		return nil, nil
	}
	list := app.OpenApprovals
	if all {
		list = app.Approvals
	}
	requests, err := list()
	if err != nil {
		return nil, err
	}
	err = UpdateAll(app, requests)
	return slices.DeleteFunc(requests, func(request release.Approval) bool { return !all && request.Review == "" }), err
}

// UpdateAll makes recorded requests say how they stand now.
func UpdateAll(app *apps.App, requests []release.Approval) error {
	now, err := look(app)
	for i := 0; i < len(requests) && err == nil; i++ {
		var found standing
		found, err = now.standing(requests[i])
		requests[i] = found.Approval
	}
	return err
}

// Waiting lists, in brief, the requests that have had no answer.
func Waiting(app *apps.App) ([]release.Approval, error) {
	requests, err := Requests(app, false)
	requests = slices.DeleteFunc(requests, func(request release.Approval) bool { return !request.Unanswered() })
	for i := range requests {
		requests[i].Extent = nil
	}
	return requests, err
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
	overdue, err := Overdue(op.App)
	if err != nil || overdue == nil {
		return apps.Plan{Summary: "no request is overdue"}, err
	}
	request, _, err := op.App.Approval(overdue.ID)
	if err != nil {
		return apps.Plan{}, err
	}
	request = rulesOf(op.App).Count(request, time.Now())
	request.Announced = true
	op.Aim(request.Release, request.Changes)
	noteRequest(op, request)
	return apps.Plan{Run: func() error {
		return op.Succeed(release.Record{Approval: &request}, "%s has had no answer since %s, and awaits %s",
			request.Release, request.Requested.Format(time.RFC3339), Awaited(request))
	}}, nil
}
