package releases

import (
	"fmt"

	"oodrel/daemon/internal/releases/activation"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// checkJournal comes before any operation. A repair rebuilds a journal that is in doubt, a recovery
// still starts the application, and the others are turned away.
func checkJournal(op *operation) error {
	action := op.Action()
	if action == release.ActionRepair {
		op.App.Reread()
	}
	doubt := op.App.Doubt()
	switch {
	case !fault.Is(doubt, codes.JournalDamaged):
		return doubt
	case action == release.ActionRepair:
		return rebuildJournal(op, doubt)
	case action == release.ActionRecover && op.Session != nil:
		if err := activation.StartInDoubt(op.Operation); err != nil {
			return fmt.Errorf("%w\nStarting the application failed too: %v", doubt, err) //nolint:errorlint // the first one decides the code
		}
	}
	return doubt
}

func rebuildJournal(op *operation, doubt error) error {
	finding := fault.FindingOf(doubt, "")
	op.journalInDoubt = true
	if op.Session == nil {
		op.Note(finding)
		return nil
	}
	op.Step("rebuild the journal")
	findings, err := op.Session.RebuildJournal(op.App.ShownActive())
	if err != nil {
		return fmt.Errorf("rebuilding the journal: %w", err)
	}
	finding.Code, finding.Severity = codes.JournalRebuilt, fault.SeverityWarning
	finding.Hint = "it was rebuilt, and the old one is kept in the app's aside/"
	op.Note(finding)
	op.Note(findings...)
	return nil
}
