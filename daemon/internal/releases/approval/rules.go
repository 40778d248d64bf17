// Package approval opens the requests for approval, and counts the votes on them by an app's rules.
package approval

import (
	"slices"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/release"
)

// Rules are one app's.
type Rules []config.ApprovalRule

// Covered keeps the changes that need somebody's word.
func (rules Rules) Covered(changes []release.Change) []release.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change release.Change) bool { return len(rules.about(change)) == 0 })
}

func (rules Rules) about(changes ...release.Change) Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(rule config.ApprovalRule) bool {
		return !slices.ContainsFunc(changes, func(change release.Change) bool { return rule.Covers(change.Layer) || inEveryLayer(change) })
	})
}

// inEveryLayer is true of a boot jar, which has the teams' code, and of configuration, which can do what any code can.
func inEveryLayer(change release.Change) bool {
	return slices.ContainsFunc(change.Files(), func(file release.File) bool { return file.BootJar != "" || file.Shipped() })
}

// IsAuthor ignores case, since a name from CI may be written otherwise than the token's.
func IsAuthor(request release.Approval, person string) bool {
	return slices.ContainsFunc(request.Authors, func(author string) bool { return strings.EqualFold(author, person) })
}

func deciders(rule config.ApprovalRule, request release.Approval, now time.Time) []string {
	names := slices.Clone(rule.Approvers)
	if !now.Before(request.Requested.Add(rule.EscalateAfter)) {
		names = append(names, rule.EscalateTo...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return IsAuthor(request, name) })
}

// Deciders lists who may vote now.
func (rules Rules) Deciders(request release.Approval, now time.Time) (names []string) {
	for _, rule := range rules.about(request.Changes...) {
		names = append(names, deciders(rule, request, now)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Count fills in where the request stands. Votes count by today's rules, so taking an approver out
// of the configuration voids theirs. Time only ever adds people who may vote.
func (rules Rules) Count(request release.Approval, now time.Time) release.Approval {
	request.State, request.Awaits, request.Escalates = release.Approved, []string{}, time.Time{}
	request.Tallies = nil
	rejected := false
	for _, rule := range rules.about(request.Changes...) {
		approvals, silent, names := 0, []string{}, append([]string{}, deciders(rule, request, now)...)
		for _, name := range names {
			switch i := slices.IndexFunc(request.Votes, func(vote release.Vote) bool { return auth.Person(vote.Actor) == name }); {
			case i < 0:
				silent = append(silent, name)
			case request.Votes[i].Approve:
				approvals++
			default:
				rejected = true
			}
		}
		request.Tallies = append(request.Tallies, release.Tally{Layers: rule.Layers, Needed: rule.Needed, Approvals: approvals, Deciders: names})
		if approvals >= rule.Needed {
			continue
		}
		request.State, request.Awaits = release.Waiting, append(request.Awaits, silent...)
		if due := request.Requested.Add(rule.EscalateAfter); request.Escalates.IsZero() || due.Before(request.Escalates) {
			request.Escalates = due
		}
	}
	request.Awaits = append([]string{}, slices.Compact(slices.Sorted(slices.Values(request.Awaits)))...)
	switch {
	case rejected:
		request.State, request.Awaits, request.Escalates = release.Rejected, []string{}, time.Time{}
	case request.State == release.Waiting && !now.Before(request.Escalates):
		request.State = release.Escalated
	}
	return request
}

// Cast returns the request with the vote in place of that person's earlier one.
func Cast(request release.Approval, vote release.Vote) release.Approval {
	samePerson := func(other release.Vote) bool { return auth.Person(other.Actor) == auth.Person(vote.Actor) }
	request.Votes = append(slices.DeleteFunc(slices.Clone(request.Votes), samePerson), vote)
	request.Lapsed = slices.DeleteFunc(slices.Clone(request.Lapsed), samePerson)
	return request
}
