package agent

import (
	"cmp"
	"math"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/audit/report"
	"oodrel/internal/fault"
	"oodrel/release"
)

const defaultAuditLimit = 100

// catchUp brings the log up to date for a reader. One that cannot be written can still be read.
func (a *Agent) catchUp() []fault.Finding {
	defer a.witness.wake()
	err := a.writeAudit(auditWait)
	if err == nil {
		return nil
	}
	return []fault.Finding{{
		Code: "audit_behind", Severity: fault.SeverityWarning, Path: a.witness.log.Path(),
		Message: "the audit log may lack the latest entries: " + err.Error(), Hint: "remove the cause; meanwhile `oodrel history` has every change",
	}}
}

// maySee keeps what concerns the whole host from a token that is limited to some apps or workspaces.
func (c Caller) maySee(entry api.AuditEntry) bool {
	if entry.Workspace != "" && c.RequireWorkspace(entry.Workspace) != nil {
		return false
	}
	if entry.App != "" {
		return c.sees(entry.App)
	}
	return c.RequireWholeHost() == nil || (entry.Workspace != "" && c.Token.Apps == nil)
}

func parseMoment(field, value string) (time.Time, error) {
	moment, err := time.Parse(time.RFC3339, value)
	if err != nil && value != "" {
		return moment, api.BadRequest("the field %s cannot be %.80q", field, value).WithHint("write it like 2026-05-22T08:00:00Z")
	}
	return moment, nil
}

// Audit lists entries of the audit log.
func (a *Agent) Audit(caller Caller, in api.AuditInput) (api.AuditOutput, error) {
	since, sinceErr := parseMoment("since", in.Since)
	until, untilErr := parseMoment("until", in.Until)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return api.AuditOutput{}, err
	}
	if in.Limit < 0 || in.Limit > api.MaxAuditLimit || in.Before < 0 {
		return api.AuditOutput{}, api.BadRequest("the limit must be from 1 to %d, and before cannot be negative", api.MaxAuditLimit).WithHint("page backwards with before")
	}
	if in.App != "" {
		if err := caller.RequireApp(in.App); err != nil {
			return api.AuditOutput{}, err
		}
	}
	if caller.RequireWholeHost() == nil {
		a.witness.summarise()
	}
	behind := a.catchUp()
	out, err := a.witness.log.Last(audit.Filter{
		App: in.App, Actor: in.Actor, Action: in.Action, Outcome: in.Outcome, Release: in.Release,
		Since: since, Until: until, Before: in.Before, Visible: caller.maySee,
	}, cmp.Or(in.Limit, defaultAuditLimit))
	if err == nil && in.App != "" && len(out.Entries) == 0 { // an app that has left the configuration keeps its entries
		_, err = a.app(caller, in.App)
	}
	out.Findings = append(out.Findings, behind...)
	return out, err
}

// VerifyAudit checks the audit log's chain.
func (a *Agent) VerifyAudit(caller Caller, in api.AuditVerifyInput) (api.AuditVerifyOutput, error) {
	if err := caller.RequireWholeHost(); err != nil {
		return api.AuditVerifyOutput{}, err
	}
	// Catching up would fill a cut end again, so with a head to go by, the log is first judged as it was found.
	if in.Head != "" {
		if out, err := a.witness.log.Verify(in.Head); err != nil || !out.OK {
			return out, err
		}
	}
	a.witness.summarise()
	behind := a.catchUp()
	out, err := a.witness.log.Verify(in.Head)
	out.Findings = append(out.Findings, behind...)
	return out, err
}

// Report tells all that is known of one release.
func (a *Agent) Report(caller Caller, in api.ReportInput) (api.ReportOutput, error) {
	app, err := a.app(caller, in.App)
	if err == nil {
		err = release.CheckID(in.Release)
	}
	if err != nil {
		return api.ReportOutput{}, err
	}
	info, known, err := app.Find(in.Release)
	if err != nil || !known {
		return api.ReportOutput{}, cmp.Or[error](err, fault.New(fault.Usage, "no_such_release", "%s has no release %s", app.name, in.Release).
			WithHint("`%s` shows the releases; `oodrel audit --release %s` shows one that was refused", a.command(app, "list --all"), in.Release))
	}
	logged, err := a.witness.log.Last(audit.Filter{App: app.name, Release: info.ID, OwnOnly: true, Visible: caller.maySee}, math.MaxInt)
	if err != nil {
		return api.ReportOutput{}, err
	}
	out, err := report.Make(app.name, app.App, info, logged)
	if err != nil {
		return out, err
	}
	a.describeFully(app, &out)
	if info.State == release.Active {
		live, err := a.SelfCheck(caller, api.CheckInput{AppInput: api.AppInput{App: app.name}})
		if err != nil {
			return out, err
		}
		out.Live = &live
	}
	if in.Markdown {
		out.Markdown = report.Markdown(out)
	}
	return out, nil
}

// describeFully gives every change with its classes while both releases are kept. Else the journal's list stands.
func (a *Agent) describeFully(app *app, out *api.ReportOutput) {
	_, to, err := app.Release(out.Release.ID)
	var from release.Manifest
	if err == nil && out.ComparedWith != "" {
		_, from, err = app.Release(out.ComparedWith)
	}
	if err != nil {
		if !fault.Is(err, "release_pruned") {
			out.Findings = append(out.Findings, findingOf(err, ""))
		}
		return
	}
	if out.Changes, out.Omitted = release.Diff(from, to), 0; from != nil {
		a.gate.Describe(app.gateInput(from, to, nil), out.Changes)
	}
}
