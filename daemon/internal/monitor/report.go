package monitor

import (
	"cmp"
	"math"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/audit/report"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Report tells all that is known of one release.
func (m *Monitor) Report(caller auth.Caller, in api.ReportInput) (api.ReportOutput, error) {
	app, err := m.apps.Find(caller, in.App)
	if err == nil {
		err = release.CheckID(in.Release)
	}
	if err != nil {
		return api.ReportOutput{}, err
	}
	info, known, err := app.Find(in.Release)
	if err != nil || !known {
		return api.ReportOutput{}, cmp.Or[error](err, fault.New(codes.NoSuchRelease, "%s has no release %s", app.Name, in.Release).
			WithHint("`%s` shows the releases; `oodrel audit --release %s` shows one that was refused", app.Command("list --all"), in.Release))
	}
	logged, err := m.audit.Log.Last(audit.Filter{App: app.Name, Release: info.ID, OwnOnly: true, Visible: caller.MaySee}, math.MaxInt)
	if err != nil {
		return api.ReportOutput{}, err
	}
	out, err := report.Make(app.Name, app.App, info, logged)
	if err != nil {
		return out, err
	}
	describeFully(app, &out)
	if err := approval.UpdateAll(app, out.Approvals); err != nil {
		return out, err
	}
	if out.Evidence, err = app.EvidenceOf(info); err != nil {
		return out, err
	}
	out.Spring, err = app.SpringOf(info.ID)
	if err != nil {
		out.Findings = append(out.Findings, fault.FindingOf(err, ""))
	}
	if info.State == release.Active {
		live, err := m.SelfCheck(caller, api.CheckInput{AppInput: api.AppInput{App: app.Name}})
		if err != nil {
			return out, err
		}
		out.Live = &live
		if live.ShowsRelease() && live.Release == info.ID {
			out.Spring = live.Spring
		}
	}
	if in.Markdown {
		out.Markdown = report.Markdown(out)
	}
	return out, nil
}

// describeFully gives every change with its classes while both releases are kept. Else the journal's list stands.
func describeFully(app *apps.App, out *api.ReportOutput) {
	_, to, err := app.Release(out.Release.ID)
	var from release.Manifest
	if err == nil && out.ComparedWith != "" {
		_, from, err = app.Release(out.ComparedWith)
	}
	if err != nil {
		if !fault.Is(err, codes.ReleasePruned) {
			out.Findings = append(out.Findings, fault.FindingOf(err, ""))
		}
		return
	}
	out.Changes, out.Omitted = app.Diff(from, to), 0
}
