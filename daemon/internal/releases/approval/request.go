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
	"oodrel/daemon/internal/releases/draft"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func rulesOf(app *apps.App) Rules { return app.Config.Approvals }

// requestFor finds the request for what a release changes, or opens it. It is nil if no rule applies.
func requestFor(op *apps.Operation, target release.Info, changes []release.Change) (*release.Approval, error) {
	covered := rulesOf(op.App).Covered(changes)
	if len(covered) == 0 {
		return nil, nil
	}
	id := release.ApprovalID(covered)
	request, known, err := op.App.Approval(id)
	if err != nil {
		return nil, err
	}
	// An approval is for one shipment. A rejection stands.
	spent := request.Shipped != "" && request.Shipped != target.ID && rulesOf(op.App).Count(request, time.Now()).State == release.Approved
	if !known || spent {
		request = release.Approval{ID: id, Operation: op.Snapshot().ID, Requested: time.Now().UTC(), Changes: covered, Votes: []release.Vote{}}
	}
	request, err = extend(op, request, target, changes)
	if err != nil {
		return nil, err
	}
	askers := []string{auth.Person(strings.TrimSpace(op.Snapshot().Meta[api.AuthorNote])), auth.Person(op.Snapshot().Meta[api.ByNote])}
	if op.Action() == release.ActionDeploy { // who has sent the bytes, even if another was first
		askers = append(askers, auth.Person(op.Caller.Name))
	}
	request, err = withAuthors(op.App, request, append(askers, target.AuthorsOf(covered)...))
	return &request, err
}

// checkRejections refuses what brings all that a rejected request did, whatever comes with it and whatever its base.
// Of a part, it only warns: a request of several jars does not say which was to blame.
func checkRejections(op *apps.Operation, id string, changes []release.Change) error {
	rejected, warnings, err := rejectedAmong(op.App, changes)
	op.Note(warnings...)
	if err != nil || len(rejected) == 0 {
		return err
	}
	return refuseRejected(op, id, rejected[0])
}

func refuseRejected(op *apps.Operation, id string, request release.Approval) error {
	noteRequest(op, request)
	return fault.New(codes.Rejected, "what %s changes was rejected with %s: %s", id, request.Release, rejections(request)).
		WithHint("ship a build that answers that; or whoever rejected it can still run `%s`", op.Command("approve --request "+request.ID))
}

// rejectedAmong returns the rejected requests whose changes are all among these, and a warning for each change of the others that is.
func rejectedAmong(app *apps.App, changes []release.Change) (rejected []release.Approval, warnings []fault.Finding, err error) {
	requests, err := app.Approvals()
	for _, request := range requests {
		request = rulesOf(app).Count(request, time.Now())
		if request.State != release.Rejected {
			continue
		}
		shared := slices.DeleteFunc(slices.Clone(request.Changes), func(change release.Change) bool {
			return !slices.ContainsFunc(changes, change.SameEffect)
		})
		if len(shared) == len(request.Changes) {
			rejected = append(rejected, request)
			continue
		}
		for _, change := range shared {
			warnings = append(warnings, rejectedBefore(change, request))
		}
	}
	return rejected, warnings, err
}

func rejectedBefore(change release.Change, request release.Approval) fault.Finding {
	return fault.Finding{
		Code: codes.RejectedBefore, Severity: fault.SeverityWarning, Path: change.Path(),
		Message: fmt.Sprintf("%s was part of %s, which was rejected %s", change.Path(), request.Release, rejections(request)),
	}
}

// CheckStands refuses an activation whose request was rejected after its plan was made.
func CheckStands(op *apps.Operation) error {
	planned := op.Snapshot()
	request, _, err := op.App.Approval(planned.Approval.ID)
	request = rulesOf(op.App).Count(request, time.Now())
	if err == nil && request.State == release.Rejected {
		return refuseRejected(op, planned.Release, request)
	}
	return err
}

// noteRequest shows the request in the operation, which lists its changes already.
func noteRequest(op *apps.Operation, request release.Approval) {
	request.Changes, request.Extent = []release.Change{}, nil
	op.Update(func(operation *release.Operation) { operation.Approval = &request })
}

// Plan returns a plan in place of the activation's own while an answer is missing. The draft may be nil.
func Plan(op *apps.Operation, target release.Info, d *draft.Draft, changes []release.Change) (instead apps.Plan, err error) {
	if len(rulesOf(op.App)) == 0 {
		return instead, nil
	}
	if err := checkRejections(op, target.ID, changes); err != nil {
		return instead, err
	}
	request, err := requestFor(op, target, changes)
	if err != nil || request == nil {
		return instead, err
	}
	noteRequest(op, *request)
	if request.State == release.Approved {
		return instead, nil
	}
	if request.Operation == op.Snapshot().ID { // it exists only once the plan has run
		noteRequest(op, release.Approval{State: release.Needed, Authors: request.Authors, Votes: request.Votes, Awaits: request.Awaits, Tallies: request.Tallies})
	}
	summary := "ask for approval of " + target.ID + ", from " + Awaited(*request)
	return apps.Plan{Asks: true, Summary: summary, Run: func() error { return ask(op, request, d) }}, nil
}

func ask(op *apps.Operation, request *release.Approval, d *draft.Draft) error {
	if d != nil {
		if err := d.Store(op); err != nil {
			return err
		}
	}
	noteRequest(op, *request)
	message := fmt.Sprintf("%s is stored, and awaits approval from %s: `%s`; after that, `%s`",
		request.Release, Awaited(*request), op.Command("approve "+request.Release), op.Command("activate "+request.Release))
	if len(request.Lapsed) > 0 {
		message += "; it brings more than was approved before"
	}
	return op.Finish(apps.Ending{Outcome: release.OutcomeAwaiting, Message: message, Effects: release.Record{Approval: request, Prepared: d.Prepared()}})
}

// Awaited names whose word is missing.
func Awaited(request release.Approval) string {
	return cmp.Or(strings.Join(request.Awaits, ", "),
		"nobody, since the approvers who are left are its authors: wait for escalate_to, or add an approver to the configuration")
}

func rejections(request release.Approval) string {
	var words []string
	for _, vote := range request.Votes {
		if !vote.Approve {
			words = append(words, fmt.Sprintf("by %s at %s (%s)", vote.Actor, vote.At.Format(time.RFC3339), cmp.Or(vote.Comment, "no comment")))
		}
	}
	return strings.Join(words, "; ")
}

// NoteAhead tells a prepare what its activation will meet.
func NoteAhead(op *apps.Operation, id string, changes []release.Change) {
	if len(rulesOf(op.App).Covered(changes)) > 0 {
		op.Note(fault.Finding{
			Code: codes.ApprovalNeeded, Severity: fault.SeverityInfo, Message: id + " needs approval before it goes into service",
			Hint: "activating it asks for that; an approver can also run `" + op.Command("approve "+id) + "` now",
		})
	}
}
