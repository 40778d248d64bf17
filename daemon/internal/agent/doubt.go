package agent

import (
	"cmp"
	"fmt"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// presentState is the journal's state. If that is in doubt, it is what a repair would make of it, with the doubt as the error.
func (a *app) presentState() (release.Status, error) {
	doubt := a.Doubt()
	if doubt == nil {
		return a.Status()
	}
	status, _ := a.Presumed(a.shownActive()) // the doubt is the news
	return status, doubt
}

// shownActive names the release that a JVM shows to be active. After a swap, the JVM lags on purpose.
func (a *app) shownActive() string {
	running, err := a.runner.Find()
	if err != nil || running.PID == 0 || a.config.Strategy == config.Swap {
		return ""
	}
	if ownFiles, _, _ := a.InspectHome(); len(ownFiles) > 0 { // it was ejected
		return ""
	}
	return cmp.Or(running.Release, a.serving(running))
}

// checkJournal comes before any operation. A repair rebuilds a journal that is in doubt, a recovery
// still starts the application, and the others are turned away.
func (j *job) checkJournal() error {
	action := j.snapshot().Action
	if action == release.ActionRepair {
		j.app.Reread()
	}
	doubt := j.app.Doubt()
	switch {
	case !fault.Is(doubt, "journal_damaged"):
		return doubt
	case action == release.ActionRepair:
		return j.rebuildJournal(doubt)
	case action == release.ActionRecover && j.session != nil:
		if err := j.startInDoubt(); err != nil {
			return fmt.Errorf("%w\nStarting the application failed too: %v", doubt, err) //nolint:errorlint // the first one decides the code
		}
	}
	return doubt
}

func (j *job) rebuildJournal(doubt error) error {
	finding := findingOf(doubt, "")
	j.journalInDoubt = true
	if j.session == nil {
		j.note(finding)
		return nil
	}
	j.step("rebuild the journal")
	findings, err := j.session.RebuildJournal(j.app.shownActive())
	if err != nil {
		return fmt.Errorf("rebuilding the journal: %w", err)
	}
	finding.Code, finding.Severity, finding.Hint = "journal_rebuilt", fault.SeverityWarning, "it was rebuilt, and the old one is kept in the app's aside/"
	j.note(finding)
	j.note(findings...)
	return nil
}

// startInDoubt keeps a damaged journal from leaving the application down after a reboot.
func (j *job) startInDoubt() error {
	status, _ := j.app.presentState()
	down, err := j.app.isDown(status)
	if err != nil || !down {
		return err
	}
	manifest, err := j.app.Manifest(status.Active)
	if err != nil {
		return err
	}
	if damage := j.app.InspectTree(status.Active, manifest); len(damage) > 0 {
		return fault.New(fault.Failed, damage[0].Code, "%s", damage[0].Message)
	}
	_, err = j.startSupervised(status.Active, manifest)
	return err
}
