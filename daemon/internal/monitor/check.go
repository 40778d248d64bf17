package monitor

import (
	"fmt"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/selfcheck"
)

// SelfCheck checks the application now.
func (m *Monitor) SelfCheck(caller auth.Caller, in api.CheckInput) (selfcheck.Report, error) {
	app, err := m.apps.Find(caller, in.App)
	if err != nil {
		return selfcheck.Report{}, err
	}
	if err := CheckExpect(in.Expect); err != nil {
		return selfcheck.Report{}, err
	}
	report, settled := m.check(app, in.Expect)
	if !settled {
		for i := range report.Findings {
			report.Findings[i].Hint = "check again when the operation has ended"
		}
		report.Add(fault.Finding{
			Code: codes.OperationInProgress, Severity: fault.SeverityWarning,
			Message: "an operation has not ended, so what this check saw may be passing", Hint: "`" + app.Command("status") + "` shows it",
		})
	}
	return report, nil
}

// CheckExpect refuses an expect list that cannot be read.
func CheckExpect(expect string) error {
	if _, err := selfcheck.ParseExpect(expect); err != nil {
		return fault.New(codes.BadExpect, "%w", err).WithHint("write a comma list such as \"tax >=2.1 <3, expenses-1.0.jar\"")
	}
	return nil
}

// check is the whole self-check: the JVM, the tree, the pointer and the links. The result is
// settled if no operation ran meanwhile; only then does it reach the metrics.
func (m *Monitor) check(app *apps.App, expect string) (report selfcheck.Report, settled bool) {
	status, err := app.PresentState()
	report = checkAt(app, status, expect)
	app.NameIn(report.Findings)
	if err != nil {
		report.Add(fault.FindingOf(err, ""))
	} else if now, err := app.Status(); err == nil && (now.Version != status.Version || now.Changing()) {
		return report, false
	}
	if m.observer != nil && expect == "" {
		m.seen[app.Name].noteCheck(report)
		m.observer.Check(app.Name, report, report.PID == 0 && apps.StoppedOnPurpose(status))
	}
	return report, true
}

func checkAt(app *apps.App, status release.Status, expect string) selfcheck.Report {
	active, err := app.WithManifest(status.Active)
	if err != nil {
		return selfcheck.Unseen(fault.FindingOf(err, ""))
	}
	var report selfcheck.Report
	switch process, err := app.Runner.Find(); {
	case err != nil:
		report = selfcheck.Unseen(fault.FindingOf(err, ""))
	case process.PID == 0:
		hint := fmt.Sprintf("`%s` has its last words; `%s` starts it", app.Command("logs"), app.Command("start"))
		if other := jvm.PassedOver(app.Config); other != nil {
			hint = other.Hint // a start might make a second JVM
		}
		report = selfcheck.Unseen(fault.Finding{Code: codes.NotRunning, Severity: fault.SeverityError, Message: apps.WhyNotRunning(status, process.Note), Hint: hint})
	default:
		report = app.Look(active, process, expect)
		report.Add(inspectReach(app, status, process)...)
	}
	report.Release = active.ID
	if active.ID == "" {
		report.Add(notAdopted(app))
		return report
	}
	report.Add(app.InspectLinks(status)...)
	report.Add(app.InspectTree(active.Info, active.Manifest)...)
	report.Add(app.ConfigDrift(status.Active, "put it back, or have the JVM take it with `"+app.Command("restart")+"`")...)
	report.Add(app.UnmatchedPatterns()...)
	return report
}

// inspectReach notices a healthy JVM that no client can reach.
func inspectReach(app *apps.App, status release.Status, process jvm.Process) []fault.Finding {
	if err := jvm.CheckFront(process); err != nil {
		return []fault.Finding{{
			Code: codes.FrontDown, Severity: fault.SeverityError, Message: err.Error(),
			Hint: "the daemon mends this by itself, and so does `" + app.Command("recover") + "`; " + app.RunDir() + "/keeper.log says why it cannot",
		}}
	}
	if err := app.CheckUpstream(status, process); err != nil {
		return []fault.Finding{{
			Code: codes.NginxAstray, Severity: fault.SeverityError, Message: err.Error(),
			Hint: "once nginx runs and `nginx -t` passes, `" + app.Command("start") + "` points it at the JVM",
		}}
	}
	return nil
}

func notAdopted(app *apps.App) fault.Finding {
	return fault.Finding{
		Code: codes.NotAdopted, Severity: fault.SeverityInfo, Path: app.Config.Home,
		Message: "oodrel only watches " + app.Name + ": it has no release to compare the JVM with",
		Hint:    "`" + app.AdoptCommand() + "` takes the present files in",
	}
}
