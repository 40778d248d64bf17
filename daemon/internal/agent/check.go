package agent

import (
	"cmp"
	"fmt"

	"oodrel/daemon/api"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/selfcheck"
)

// look compares one JVM with one release.
func (a *Agent) look(app *app, info release.Info, manifest release.Manifest, jvm runner.Process, expect string) selfcheck.Report {
	if info.ID == "" {
		return a.checker.Check(selfcheck.Target{PID: jvm.PID, Expect: expect})
	}
	declared := &selfcheck.Declared{Release: info.ID, Tree: app.TreePath(info), Jar: app.JarPath(info)}
	if jvm.Reloads() {
		declared.Tree, declared.Handed = jvm.Spec.Tree, &selfcheck.Handed{Tree: app.TreePath(info)}
	}
	for _, file := range manifest {
		files := &declared.Files
		if jvm.Reloads() && file.Layer() == release.Biz {
			files = &declared.Handed.Files
		}
		*files = append(*files, selfcheck.File{Path: file.Path, SHA256: file.SHA256, Identity: file.Identity})
	}
	report := a.checker.Check(selfcheck.Target{PID: jvm.PID, Expect: expect, Declared: declared})
	if jvm.Reloads() {
		report.Add(a.inspectLoaders(app, info, jvm)...)
	}
	return report
}

func mismatchOf(report selfcheck.Report) error {
	if mismatches := report.Mismatches(); len(mismatches) > 0 {
		return fault.New(fault.Failed, "selfcheck_failed", "the JVM is healthy but does not run what the release declares").WithFindings(mismatches...)
	}
	return nil
}

// SelfCheck checks the application now.
func (a *Agent) SelfCheck(caller Caller, in api.CheckInput) (selfcheck.Report, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return selfcheck.Report{}, err
	}
	if err := CheckExpect(in.Expect); err != nil {
		return selfcheck.Report{}, err
	}
	report, settled := a.check(app, in.Expect)
	if !settled {
		for i := range report.Findings {
			report.Findings[i].Hint = "check again when the operation has ended"
		}
		report.Add(fault.Finding{
			Code: "operation_in_progress", Severity: fault.SeverityWarning,
			Message: "an operation has not ended, so what this check saw may be passing", Hint: "`" + a.command(app, "status") + "` shows it",
		})
	}
	return report, nil
}

// CheckExpect refuses an expect list that cannot be read.
func CheckExpect(expect string) error {
	if _, err := selfcheck.ParseExpect(expect); err != nil {
		return fault.New(fault.Usage, "bad_expect", "%w", err).WithHint("write a comma list such as \"tax >=2.1 <3, expenses-1.0.jar\"")
	}
	return nil
}

// check is the whole self-check: the JVM, the tree, the pointer and the links. The result is
// settled if no operation ran meanwhile; only then does it reach the metrics.
func (a *Agent) check(app *app, expect string) (report selfcheck.Report, settled bool) {
	status, err := app.presentState()
	if err != nil {
		report = a.checkAt(app, status, expect)
		report.Add(findingOf(err, ""))
	} else {
		report = a.checkAt(app, status, expect)
		now, err := app.Status()
		if err == nil && (now.Version != status.Version || now.Changing()) {
			return report, false
		}
	}
	if a.Observer != nil && expect == "" {
		a.Observer.Check(app.name, report, report.PID == 0 && stoppedOnPurpose(status))
	}
	return report, true
}

func stoppedOnPurpose(status release.Status) bool {
	return !status.Wanted && status.LastChange != nil && status.LastChange.Action == release.ActionStop
}

func (a *Agent) checkAt(app *app, status release.Status, expect string) selfcheck.Report {
	manifest, err := app.Manifest(status.Active)
	if err != nil {
		return selfcheck.Unseen(findingOf(err, ""))
	}
	var report selfcheck.Report
	switch process, err := app.runner.Find(); {
	case err != nil:
		report = selfcheck.Unseen(findingOf(err, ""))
	case process.PID == 0:
		hint := fmt.Sprintf("`%s` has its last words; `%s` starts it", a.command(app, "logs"), a.command(app, "start"))
		if other := runner.PassedOver(app.config); other != nil {
			hint = other.Hint // a start might make a second JVM
		}
		report = selfcheck.Unseen(fault.Finding{Code: "not_running", Severity: fault.SeverityError, Message: whyNotRunning(status, process.Note), Hint: hint})
	default:
		report = a.look(app, status.Active, manifest, process, expect)
		report.Add(a.inspectReach(app, status, process)...)
	}
	if report.Release = status.Active.ID; status.Active.ID == "" {
		report.Add(a.notAdopted(app))
		return report
	}
	report.Add(app.inspectLinks(status)...)
	report.Add(app.InspectTree(status.Active, manifest)...)
	report.Add(a.configDrift(app, status.Active, "put it back, or have the JVM take it with `"+a.command(app, "restart")+"`")...)
	report.Add(app.unmatchedPatterns()...)
	return report
}

func (a *Agent) notAdopted(app *app) fault.Finding {
	return fault.Finding{
		Code: "not_adopted", Severity: fault.SeverityInfo, Path: app.config.Home,
		Message: "oodrel only watches " + app.name + ": it has no release to compare the JVM with",
		Hint:    "`" + a.adoptCommand(app) + "` takes the present files in",
	}
}

func whyNotRunning(status release.Status, note string) string {
	switch {
	case note != "":
		return note
	case stoppedOnPurpose(status):
		return "it was stopped by " + status.LastChange.Actor
	}
	return "no JVM runs"
}

// reportStart writes what a new JVM has loaded into its log, once, and again after each reload.
func (a *Agent) reportStart(app *app, jvm runner.Process, report selfcheck.Report) {
	app.mu.Lock()
	known := app.reported == jvm.ID
	app.reported = jvm.ID
	app.mu.Unlock()
	if known {
		return
	}
	verdict := "ok"
	if !report.OK {
		verdict = "NOT OK"
	}
	lines := []string{
		fmt.Sprintf("self-check of pid %d: %s; %d entries on the class path", jvm.PID, verdict, len(report.ClassPath)),
		fmt.Sprintf("loader.path=%.1000s (%s: %s)", report.LoaderPath.Value, report.LoaderPath.Source, report.LoaderPath.Origin),
	}
	for _, entry := range report.ClassPath {
		if entry.Layer != selfcheck.LayerPlatform && entry.SHA256 != "" {
			lines = append(lines, fmt.Sprintf("%s %s %s sha256:%s open=%t", entry.Layer, entry.Artifact, entry.Version, digest.Short(entry.SHA256), entry.Open))
		}
	}
	for _, finding := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", finding.Severity, finding.Code, finding.Message))
	}
	if report.Release != "" {
		applog.Note(cmp.Or(jvm.Spec.Log, app.LogPath(report.Release)), lines...) // a JVM keeps its log through reloads
	}
	for _, line := range lines {
		a.Log.Info(line, "app", app.name, "release", report.Release)
	}
}
