package approval

import (
	"reflect"
	"slices"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/release"
)

// extend makes the target the release that asks. If it brings what the approvers have not been shown, they are asked anew.
func extend(op *apps.Operation, request release.Approval, target release.Info, changes []release.Change) (release.Approval, error) {
	extent, err := extentOf(op.App, op.Status.Active, target, request.Changes, changes)
	if err != nil {
		return request, err
	}
	shown := request.Extent
	if shown != nil && request.Release == target.ID {
		extent.Waivers = shown.Waivers
	}
	waiver, overrides := waiverOf(op, target)
	if overrides && !slices.ContainsFunc(extent.Waivers, func(other release.Waiver) bool { return reflect.DeepEqual(waiver, other) }) {
		extent.Waivers = append(slices.Clip(extent.Waivers), waiver)
	}
	if shown != nil && !covers(*shown, *extent, target) {
		request = reopen(request, op.Snapshot().ID)
	}
	request.Release, request.Extent = target.ID, extent
	return request, nil
}

func extentOf(app *apps.App, active, target release.Info, covered, changes []release.Change) (*release.Extent, error) {
	extent := &release.Extent{Others: slices.DeleteFunc(slices.Clone(changes), func(change release.Change) bool { return among(covered, change) })}
	if len(target.Allowed)+len(target.PutBack) > 0 {
		extent.Waivers = []release.Waiver{{Actor: target.Actor, Allowed: target.Allowed, PutBack: target.PutBack, Reason: target.Reason}}
	}
	barrier, err := app.Crosses(target, active)
	extent.Irreversible = barrier != ""
	return extent, err
}

// waiverOf returns what the operation overrides beyond what the release was made with.
func waiverOf(op *apps.Operation, target release.Info) (waiver release.Waiver, exists bool) {
	waiver = release.Waiver{Actor: op.Caller.Name, Reason: op.Override.Reason}
	waiver.Allowed = draft.Union(slices.DeleteFunc(slices.Clone(op.Override.Allow), func(code string) bool { return slices.Contains(target.Allowed, code) }), nil)
	if len(target.PutBack) == 0 {
		waiver.PutBack = draft.Union(op.Override.PutBack, nil)
	}
	return waiver, len(waiver.Allowed)+len(waiver.PutBack) > 0
}

// covers leaves out how an operator activates: a vote is on what the release is.
func covers(shown, asked release.Extent, target release.Info) bool {
	unseenChange := func(change release.Change) bool { return !among(shown.Others, change) }
	unseenCode := func(code string) bool {
		return !slices.ContainsFunc(shown.Waivers, func(waiver release.Waiver) bool { return slices.Contains(waiver.Allowed, code) })
	}
	return shown.Irreversible == asked.Irreversible && !slices.ContainsFunc(asked.Others, unseenChange) && !slices.ContainsFunc(target.Allowed, unseenCode)
}

func among(changes []release.Change, change release.Change) bool {
	return slices.ContainsFunc(changes, func(other release.Change) bool {
		return other.Path() == change.Path() && release.ApprovalID([]release.Change{other}) == release.ApprovalID([]release.Change{change})
	})
}

// reopen keeps the rejections, and the time of asking, on which it depends whose rejection counts.
func reopen(request release.Approval, operation string) release.Approval {
	votes := request.Votes
	request.Operation, request.Shipped, request.Votes, request.Lapsed = operation, "", []release.Vote{}, slices.Clone(request.Lapsed)
	for _, vote := range votes {
		if vote.Approve {
			request.Lapsed = append(request.Lapsed, vote)
		} else {
			request.Votes = append(request.Votes, vote)
		}
	}
	return request
}
