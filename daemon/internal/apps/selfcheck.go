package apps

import (
	"cmp"
	"fmt"

	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/selfcheck"
)

// Look compares one JVM with one release.
func (a *App) Look(r Release, process jvm.Process, expect string) selfcheck.Report {
	target := selfcheck.Target{PID: process.PID, Expect: expect}
	if r.ID == "" {
		return a.Host.checker.Check(target)
	}
	target.Declared = a.declare(r, process)
	report := a.Host.checker.Check(target)
	if process.Reloads() {
		report.Add(a.InspectLoaders(r.Info, process)...)
	}
	return report
}

func (a *App) declare(r Release, process jvm.Process) *selfcheck.Declared {
	declared := &selfcheck.Declared{Release: r.ID, Tree: a.TreePath(r.Info), Jar: a.JarPath(r.Info)}
	if process.Reloads() {
		declared.Handed = &selfcheck.Handed{Tree: declared.Tree}
		declared.Tree = process.Spec.Tree
	}
	for _, file := range r.Manifest {
		files := &declared.Files
		if process.Reloads() && file.Layer() == release.Biz {
			files = &declared.Handed.Files
		}
		*files = append(*files, selfcheck.File{Path: file.Path, SHA256: file.SHA256, Identity: file.Identity})
	}
	return declared
}

// InspectLoaders adds what only the JVM knows: of all the jars that it holds, which ones serve.
func (a *App) InspectLoaders(info release.Info, process jvm.Process) []fault.Finding {
	loaders, err := jvm.AskLoaders(process)
	if err != nil {
		return []fault.Finding{fault.FindingOf(err, "")}
	}
	if a.LeadsToBiz(loaders.Directory, info) {
		return nil
	}
	return []fault.Finding{{
		Code: codes.RestartDue, Severity: fault.SeverityError, Path: loaders.Directory,
		Message: fmt.Sprintf("the JVM serves the business jars in %.300q, not those of %s", loaders.Directory, info.ID), Hint: "run `" + a.Command("restart") + "`",
	}}
}

// Mismatch fails if the JVM does not run what the release declares.
func Mismatch(report selfcheck.Report) error {
	if mismatches := report.Mismatches(); len(mismatches) > 0 {
		return fault.New(codes.SelfcheckFailed, "the JVM is healthy but does not run what the release declares").WithFindings(mismatches...)
	}
	return nil
}

// HasReported reports whether the log has this JVM's start-up report.
func (a *App) HasReported(process jvm.Process) bool {
	reported := a.Reported.Load()
	return reported != nil && *reported == process.ID
}

// ReportStart writes what a new JVM has loaded into its log, once, and again after each reload.
// It also saves what the jars gave to Spring.
func (a *App) ReportStart(process jvm.Process, report selfcheck.Report) {
	before := a.Reported.Swap(&process.ID)
	if before != nil && *before == process.ID {
		return
	}
	a.keepSpring(report)
	verdict := "ok"
	if !report.OK {
		verdict = "NOT OK"
	}
	lines := []string{
		fmt.Sprintf("self-check of pid %d: %s; %d entries on the class path", process.PID, verdict, len(report.ClassPath)),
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
		applog.Note(cmp.Or(process.Spec.Log, a.LogPath(report.Release)), lines...) // a JVM keeps its log through reloads
	}
	for _, line := range lines {
		a.Host.Log.Info(line, "app", a.Name, "release", report.Release)
	}
}
