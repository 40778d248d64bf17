// Package report gathers what the journal and the audit log know of one release, and writes it as Markdown.
package report

import (
	"cmp"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/audit"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Make needs no file of the release, so it serves a pruned one too. logged is what only the audit log has of it.
func Make(app string, journal *release.App, info release.Info, logged api.AuditOutput) (api.ReportOutput, error) {
	g := gathering{requests: map[string]bool{}, ReportOutput: api.ReportOutput{
		App: app, Release: info, Generated: time.Now().UTC(), Changes: []api.FileChange{}, Gate: []fault.Finding{},
		Overrides: []api.ReportWaiver{}, Approvals: []api.Approval{}, SelfChecks: []api.ReportCheck{}, Timeline: logged.Entries, Findings: logged.Findings,
	}}
	if err := audit.Walk(app, journal, g.take); err != nil {
		return api.ReportOutput{}, err
	}
	slices.SortStableFunc(g.Timeline, func(a, b api.AuditEntry) int { return a.Time.Compare(b.Time) })
	approvals, err := journal.Approvals()
	for _, approval := range approvals {
		if g.requests[approval.ID] || approval.Release == info.ID {
			g.Approvals = append(g.Approvals, approval)
		}
	}
	return g.ReportOutput, err
}

type gathering struct {
	api.ReportOutput
	requests map[string]bool
}

func (g *gathering) take(h audit.JournalEntry) {
	if !audit.Concerns(h.Entry, g.Release.ID) {
		return
	}
	g.Timeline = append(g.Timeline, h.Entry)
	operation := h.Operation
	if operation == nil || operation.Release != g.Release.ID {
		return
	}
	if len(g.Changes) == 0 && len(operation.Changes) > 0 {
		g.Changes, g.Omitted, g.ComparedWith = operation.Changes, operation.Omitted, operation.From
		if operation.Action == release.ActionPrepare {
			g.ComparedWith = cmp.Or(g.Release.Base, g.Release.JudgedAgainst)
		}
	}
	for _, finding := range operation.Findings {
		if (finding.Rule != "" || finding.Code == codes.OverrideInherited) && !slices.Contains(g.Gate, finding) {
			g.Gate = append(g.Gate, finding)
		}
	}
	if len(operation.Allowed) > 0 {
		g.Overrides = append(g.Overrides, api.ReportWaiver{
			Override: api.Override{Allow: operation.Allowed, Reason: operation.Reason}, Time: operation.Finished, Actor: operation.Actor,
		})
	}
	if operation.Approval != nil {
		g.requests[operation.Approval.ID] = true
	}
	if check, ran := checkOf(*operation); ran {
		g.SelfChecks = append(g.SelfChecks, check)
	}
}

// checkOf reads the self-check of the release from an operation's steps. That of the release which it went back to is another matter.
func checkOf(operation release.Operation) (check api.ReportCheck, ran bool) {
	for _, step := range operation.Steps {
		ran = step.Name == "self-check"
		if ran || (operation.From != operation.Release && step.Name == "flip to "+operation.From) {
			break
		}
	}
	check = api.ReportCheck{Time: operation.Finished, Operation: operation.ID, Action: operation.Action, OK: true, Findings: []fault.Finding{}}
	// Of all that can fail an activation once its JVM is up, only a mismatch has findings that are errors.
	if failure := operation.Error; failure != nil && len(fault.Errors(failure.Findings)) > 0 {
		check.OK, check.Findings = false, fault.Errors(failure.Findings)
		return check, ran
	}
	for _, finding := range operation.Findings {
		if finding.Rule == "" && finding.Severity != fault.SeverityInfo {
			check.Findings = append(check.Findings, finding)
		}
	}
	return check, ran
}
