package adoption

import (
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/selfcheck"
)

// checkAdoptable refuses if a release made from the disk would not be what runs now.
func checkAdoptable(op *apps.Operation, running jvm.Process, activeFiles release.Manifest) error {
	if running.PID == 0 {
		if other := jvm.PassedOver(op.App.Config); other != nil {
			return other
		}
		return nil
	}
	report := op.App.Look(apps.Release{}, running, "")
	if drift := report.Drift(); len(drift) > 0 && !keptInStore(report, activeFiles) {
		restart := "restart it your own way"
		if activeFiles != nil {
			restart = "run `" + op.Command("stop") + "`"
		}
		return fault.New(codes.JVMDrifted, "pid %d does not run the jars that are on the disk, so the release would not be what it runs", running.PID).
			WithHint("put the disk back as the JVM has it (a deleted jar can be copied from /proc/%d/fd), or if the disk is right, %s first; nothing was changed",
				running.PID, restart).
			WithFindings(drift...)
	}
	if failures := fault.Errors(report.Findings); len(report.ClassPath) == 0 && len(failures) > 0 {
		return fault.New(codes.CannotAdopt, "what the JVM runs is unknown: %s", failures[0].Message).WithHint("%s", failures[0].Hint)
	}
	if err := refuseForbidden(op.App, report.Findings); err != nil {
		return err
	}
	warnOnce(op, report.Findings)
	return nil
}

// keptInStore reports whether the JVM's jars that the disk lacks are the active release's, as when
// a script has unpacked new ones over the links. A rollback brings those back.
func keptInStore(report selfcheck.Report, activeFiles release.Manifest) bool {
	return activeFiles != nil && len(report.ClassPath) > 0 && !slices.ContainsFunc(report.ClassPath, func(entry selfcheck.Entry) bool {
		gone := slices.Contains([]selfcheck.State{selfcheck.StateOverwritten, selfcheck.StateReplaced, selfcheck.StateDeleted}, entry.State)
		return gone && entry.SHA256 != "" && !slices.ContainsFunc(activeFiles, func(file release.File) bool { return file.SHA256 == entry.SHA256 })
	})
}

// checkAccess does for the configured user what the self-check does for a running JVM's.
func (c *classPaths) checkAccess() error {
	user := c.app.Account.User
	if user == nil || user.UID == 0 {
		return nil // the JVM can read whatever oodrel could
	}
	findings, err := selfcheck.Forbidden(c.launch, c.model, selfcheck.User{UID: user.UID, Groups: append([]int{user.GID}, user.Groups...)})
	if err != nil {
		return err
	}
	return refuseForbidden(c.app, findings)
}

// refuseForbidden keeps a jar that the JVM skips from going live: it can read every file of a release.
func refuseForbidden(app *apps.App, findings []fault.Finding) error {
	home, err := filepath.EvalSymlinks(app.Config.Home)
	if err != nil {
		return err
	}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f fault.Finding) bool {
		return f.Code != codes.JarForbidden || !strings.HasPrefix(f.Path+"/", home+"/") && !strings.HasPrefix(f.Path+"/", app.Config.Home+"/")
	})
	if len(findings) == 0 {
		return nil
	}
	return fault.New(codes.CannotAdopt, "a jar that the application's user cannot read would become live code").
		WithHint("remove it, or make it readable and restart the application; nothing was changed").WithFindings(findings...)
}

// warnOnce notes what a self-check saw. What was wrong before is no reason to fail an adoption.
func warnOnce(op *apps.Operation, findings []fault.Finding) {
	noted := op.Snapshot().Findings
	for _, finding := range findings {
		// The exchange changes the directories in a path.
		known := slices.ContainsFunc(noted, func(f fault.Finding) bool {
			return f.Code == finding.Code && (f.Code == codes.RestartDue || filepath.Base(f.Path) == filepath.Base(finding.Path))
		})
		if !known && finding.Severity != fault.SeverityInfo {
			finding.Severity = fault.SeverityWarning
			op.Note(finding)
		}
	}
}
