package audit

import (
	"cmp"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
)

const defaultAuditLimit = 100

// catchUp brings the log up to date for a reader. One that cannot be written can still be read.
func (r *Recorder) catchUp() []fault.Finding {
	defer wake.Up(r.grown)
	err := r.write(auditWait)
	if err == nil {
		return nil
	}
	return []fault.Finding{{
		Code: codes.AuditBehind, Severity: fault.SeverityWarning, Path: r.Log.Path(),
		Message: "the audit log may lack the latest entries: " + err.Error(), Hint: "remove the cause; meanwhile `oodrel history` has every change",
	}}
}

func parseMoment(field, value string) (time.Time, error) {
	moment, err := time.Parse(time.RFC3339, value)
	if err != nil && value != "" {
		return moment, api.BadRequest("the field %s cannot be %.80q", field, value).WithHint("write it like 2026-05-22T08:00:00Z")
	}
	return moment, nil
}

// List lists entries of the audit log.
func (r *Recorder) List(caller auth.Caller, in api.AuditInput) (api.AuditOutput, error) {
	since, sinceErr := parseMoment("since", in.Since)
	until, untilErr := parseMoment("until", in.Until)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return api.AuditOutput{}, err
	}
	if in.Limit < 0 || in.Limit > api.MaxAuditLimit || in.Before < 0 {
		return api.AuditOutput{}, api.BadRequest("the limit must be from 1 to %d, and before cannot be negative", api.MaxAuditLimit).
			WithHint("page backwards with before")
	}
	if in.App != "" {
		if err := caller.RequireApp(in.App); err != nil {
			return api.AuditOutput{}, err
		}
	}
	if caller.RequireWholeHost() == nil {
		r.summarise()
	}
	behind := r.catchUp()
	out, err := r.Log.Last(Filter{
		App: in.App, Actor: in.Actor, Action: in.Action, Outcome: in.Outcome, Release: in.Release,
		Since: since, Until: until, Before: in.Before, Visible: caller.MaySee,
	}, cmp.Or(in.Limit, defaultAuditLimit))
	if err == nil && in.App != "" && len(out.Entries) == 0 { // an app that has left the configuration keeps its entries
		_, err = r.apps.Find(caller, in.App)
	}
	out.Findings = append(out.Findings, behind...)
	return out, err
}

// Verify checks the audit log's chain.
func (r *Recorder) Verify(caller auth.Caller, in api.AuditVerifyInput) (api.AuditVerifyOutput, error) {
	if err := caller.RequireWholeHost(); err != nil {
		return api.AuditVerifyOutput{}, err
	}
	// Catching up would fill a cut end again, so with a head to go by, the log is first judged as it was found.
	if in.Head != "" {
		if out, err := r.Log.Verify(in.Head); err != nil || !out.OK {
			return out, err
		}
	}
	r.summarise()
	behind := r.catchUp()
	out, err := r.Log.Verify(in.Head)
	out.Findings = append(out.Findings, behind...)
	return out, err
}
