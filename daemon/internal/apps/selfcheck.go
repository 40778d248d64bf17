package apps

import (
	"cmp"
	"fmt"

	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/selfcheck"
)

// Look compares one JVM with one release.
func (a *App) Look(r Release, process jvm.Process, expect string) selfcheck.Report {
	target := selfcheck.Target{PID: process.PID, Generation: process.Generation, Expect: expect}
	if r.ID != "" {
		target.Declared = a.declare(r)
	}
	return a.Host.checker.Check(target)
}

func (a *App) declare(r Release) *selfcheck.Declared {
	declared := &selfcheck.Declared{Release: r.ID, Tree: a.TreePath(r.Info), Jar: a.JarPath(r.Info)}
	for _, file := range r.Manifest {
		if !file.Nested() && !file.Shipped() {
			declared.Files = append(declared.Files, selfcheck.File{Path: file.Path, SHA256: file.StartedSHA256(), Identity: file.Identity})
		}
	}
	return declared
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
	}
	if setting := report.LoaderPath; setting.Source != loader.SourceNone {
		lines = append(lines, fmt.Sprintf("loader.path=%.1000s (%s: %s)", setting.Value, setting.Source, setting.Origin))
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
