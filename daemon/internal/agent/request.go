package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (a *app) rules() approval.Rules { return a.config.Approvals }

// requestFor finds the request for what a release changes, or opens it. It is nil if no rule applies.
func (j *job) requestFor(target release.Info, changes []release.Change) (*release.Approval, error) {
	covered := j.app.rules().Covered(changes)
	if len(covered) == 0 {
		return nil, nil
	}
	id := release.ApprovalID(covered)
	request, known, err := j.app.Approval(id)
	// An approval is for one shipment. A rejection stands.
	spent := request.Shipped != "" && request.Shipped != target.ID && j.app.rules().Count(request, time.Now()).State == release.Approved
	if !known || spent {
		request = release.Approval{ID: id, Operation: j.snapshot().ID, Requested: time.Now().UTC(), Changes: covered, Votes: []release.Vote{}}
	}
	if request.Release = target.ID; err != nil {
		return nil, err
	}
	askers := []string{approval.Person(strings.TrimSpace(j.snapshot().Meta[api.AuthorNote]))}
	if j.snapshot().Action == release.ActionDeploy { // who has sent the bytes, even if another was first
		askers = append(askers, approval.Person(j.caller.Name))
	}
	request, err = j.app.withAuthors(request, append(askers, target.AuthorsOf(covered)...))
	return &request, err
}

// checkRejections refuses what brings all that a rejected request did, whatever comes with it and whatever its base.
// Of a part, it only warns: a request of several jars does not say which was to blame.
func (j *job) checkRejections(id string, changes []release.Change) error {
	requests, err := j.app.Approvals()
	for _, request := range requests {
		if request = j.app.rules().Count(request, time.Now()); request.State != release.Rejected {
			continue
		}
		shared := slices.DeleteFunc(slices.Clone(request.Changes), func(rejected release.Change) bool { return !slices.ContainsFunc(changes, rejected.SameEffect) })
		if len(shared) == len(request.Changes) {
			j.noteRequest(request)
			return fault.New(fault.Refused, "rejected", "what %s changes was rejected with %s: %s", id, request.Release, rejections(request)).
				WithHint("ship a build that answers that; or whoever rejected it can still run `%s`", j.command("approve --request "+request.ID))
		}
		for _, change := range shared {
			path := change.Files()[len(change.Files())-1].Path
			j.note(fault.Finding{Code: "rejected_before", Severity: fault.SeverityWarning, Path: path, Message: fmt.Sprintf("%s was part of %s, which was rejected %s", path, request.Release, rejections(request))})
		}
	}
	return err
}

// noteRequest shows the request in the operation, which lists its changes already.
func (j *job) noteRequest(request release.Approval) {
	request.Changes = []release.Change{}
	j.update(func(operation *release.Operation) { operation.Approval = &request })
}

// planApproval returns a plan in place of the move's own while an answer is missing.
func (j *job) planApproval(m move, changes []release.Change) (instead plan, err error) {
	if m.retreats || len(j.app.rules()) == 0 {
		return plan{}, nil
	}
	if err := j.checkRejections(m.target.ID, changes); err != nil {
		return plan{}, err
	}
	request, err := j.requestFor(m.target, changes)
	if err != nil || request == nil {
		return plan{}, err
	}
	if j.noteRequest(*request); request.State == release.Approved {
		return plan{}, nil
	}
	return plan{asks: true, summary: "ask for approval of " + m.target.ID + ", from " + awaited(*request), run: func() (err error) {
		effects := release.Record{Approval: request}
		if m.draft != nil {
			if effects.Prepared, err = j.store(m.draft); err != nil {
				return err
			}
		}
		return j.finish(ending{outcome: release.OutcomeAwaiting, effects: effects, message: fmt.Sprintf(
			"%s is stored, and awaits approval from %s: `%s`; after that, `%s`", m.target.ID, awaited(*request), j.command("approve "+m.target.ID), j.command("activate "+m.target.ID),
		)})
	}}, nil
}

func awaited(request release.Approval) string {
	return cmp.Or(strings.Join(request.Awaits, ", "), "nobody, since the approvers who are left are its authors: wait for escalate_to, or add an approver to the configuration")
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

// noteAhead tells a prepare what its activation will meet.
func (j *job) noteAhead(id string, changes []release.Change) {
	if len(j.app.rules().Covered(changes)) > 0 {
		j.note(fault.Finding{
			Code: "approval_needed", Severity: fault.SeverityInfo, Message: id + " needs approval before it goes into service",
			Hint: "activating it asks for that; an approver can also run `" + j.command("approve "+id) + "` now",
		})
	}
}
