package monitor

import (
	"fmt"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/selfcheck"
)

// driftOf returns the findings that say "this is not what was released". An application that is down
// or out of reach has not drifted, and a check that could not look proves nothing.
func driftOf(report selfcheck.Report) (drift []fault.Finding, known bool) {
	known = true
	for _, finding := range report.Mismatches() {
		switch finding.Code {
		case codes.NotRunning, codes.FrontDown, codes.NginxAstray:
		case codes.NoProcess, codes.NotAJVM, codes.PermissionDenied, codes.CannotLook, codes.JournalDamaged, codes.Failed:
			known = false
		default:
			drift = append(drift, finding)
		}
	}
	changed := slices.DeleteFunc(slices.Clone(report.Findings), func(f fault.Finding) bool { return f.Code != codes.ConfigChanged })
	drift = append(drift, changed...)
	return drift, known || len(drift) > 0
}

// recordDrift hears of each periodic self-check, and records a drift as it begins and as it ends.
func (m *Monitor) recordDrift(app *apps.App, report selfcheck.Report) {
	drift, known := driftOf(report)
	if !known || !m.audit.DriftChanges(app.Name, len(drift) > 0) {
		return
	}
	entry := api.AuditEntry{
		App: app.Name, Actor: auth.Itself.Name, Action: audit.ActionDrift, Release: report.Release,
		Outcome: audit.OutcomeEnded, Message: "the self-check finds no drift any more",
	}
	if len(drift) > 0 {
		entry.Outcome, entry.Findings = audit.OutcomeBegan, drift
		entry.Code, entry.Message = drift[0].Code, drift[0].Message
	}
	if len(drift) > 1 {
		entry.Message += fmt.Sprintf(" (and %d more)", len(drift)-1)
	}
	m.audit.Record(entry)
}
