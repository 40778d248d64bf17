package audit

import (
	"fmt"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Anonymous is the actor of a call that has no valid token.
const Anonymous = "anonymous"

// The actions that are no operation's.
const (
	ActionBuild  release.Action = "build"
	ActionRead   release.Action = "read"
	ActionDrift  release.Action = "drift"
	ActionNotify release.Action = "notify"
	ActionCall   release.Action = "call"
	actionGap    release.Action = "gap"
)

// The outcomes of a drift.
const (
	OutcomeBegan release.Outcome = "began"
	OutcomeEnded release.Outcome = "ended"
)

const maxChanges, maxFindings = 20, 5

// Of describes an operation that has ended.
func Of(operation release.Operation) api.AuditEntry {
	entry := api.AuditEntry{
		Time: operation.Finished, App: operation.App, Actor: operation.Actor, Action: operation.Action, Outcome: operation.Outcome,
		Message: operation.Message, Operation: operation.ID, Release: operation.Release, From: operation.From, Active: operation.Active,
		Meta: operation.Meta, Allowed: operation.Allowed, Reason: operation.Reason, Pruned: operation.Pruned, Omitted: operation.Omitted,
	}
	for _, change := range operation.Changes {
		files := change.Files()
		if len(entry.Changes) == maxChanges || len(files) == 0 {
			entry.Omitted++
			continue
		}
		file := files[len(files)-1]
		entry.Changes = append(entry.Changes, api.AuditChange{Kind: change.Kind, Path: file.Path, SHA256: file.SHA256})
	}
	if request := operation.Approval; request != nil {
		entry.Approval = &api.AuditApproval{ID: request.ID, State: request.State, Opened: request.Operation == operation.ID, Awaits: request.Awaits}
		voted := operation.Action == release.ActionApprove || operation.Action == release.ActionReject
		if own := slices.IndexFunc(request.Votes, func(vote release.Vote) bool { return vote.Actor == operation.Actor }); voted && own >= 0 {
			entry.Reason = request.Votes[own].Comment
		}
	}
	if failure := operation.Error; failure != nil {
		entry.Code, entry.Message, entry.Findings = failure.Code, failure.Message, fault.Errors(failure.Findings)
	}
	return bounded(entry)
}

// Failed gives an entry the outcome of an error.
func Failed(entry api.AuditEntry, err error) api.AuditEntry {
	failure := fault.From(err)
	entry.Outcome, entry.Code, entry.Message, entry.Findings = release.OutcomeFailed, failure.Code, failure.Message, fault.Errors(failure.Findings)
	if slices.Contains([]fault.Exit{fault.Usage, fault.Refused, fault.Busy}, failure.Exit) {
		entry.Outcome = release.OutcomeRefused
	}
	return entry
}

func bounded(entry api.AuditEntry) api.AuditEntry {
	entry.Message, entry.Release = clip(entry.Message, 2000), clip(entry.Release, 300)
	entry.Workspace, entry.Path = clip(entry.Workspace, 4096), clip(entry.Path, 4096)
	entry.Findings = slices.Clone(entry.Findings[:min(len(entry.Findings), maxFindings)])
	for i, finding := range entry.Findings {
		entry.Findings[i] = fault.Finding{Code: finding.Code, Severity: finding.Severity, Path: clip(finding.Path, 300), Message: clip(finding.Message, 300)}
	}
	return entry
}

func clip(text string, runes int) string {
	if clipped := fmt.Sprintf("%.*s", runes, text); clipped != text {
		return clipped + "…"
	}
	return text
}
