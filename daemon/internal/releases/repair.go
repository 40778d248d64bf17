package releases

import (
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Verify reads every stored byte of an app, and looks at its pointer and links.
func (c Catalog) Verify(caller auth.Caller, in api.AppInput) (api.VerifyOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.VerifyOutput{}, err
	}
	app.Reread()
	audit, err := app.Verify()
	if err != nil {
		return api.VerifyOutput{}, err
	}
	findings := append([]fault.Finding{}, audit.Findings...)
	if status, err := app.PresentState(); err != nil {
		findings = append(findings, fault.FindingOf(err, ""))
	} else {
		findings = append(findings, app.InspectLinks(status)...)
	}
	return api.VerifyOutput{OK: len(findings) == 0, Releases: audit.Releases, Objects: audit.Objects, Findings: findings}, nil
}

// Repair mends what Verify finds. It never touches a running JVM.
func (s *Service) Repair(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionRepair, in, planRepair)
}

func planRepair(op *operation) (apps.Plan, error) {
	op.Step("read every stored byte")
	audit, err := op.App.Verify()
	if err == nil && op.Session != nil {
		err = op.Session.SyncRepairs() // what looks intact may be the unsynced work of a repair that failed
	}
	if err != nil {
		return apps.Plan{}, err
	}
	damage := slices.Concat(audit.Findings, op.App.InspectLinks(op.Status))
	if len(damage) == 0 && !op.journalInDoubt {
		return apps.AlreadySo("%d releases and %d objects are intact", audit.Releases, audit.Objects)
	}
	if op.Session == nil {
		op.Note(damage...)
	}
	return apps.Plan{Summary: "repair what is listed", Run: func() error { return repair(op.Operation, audit) }}, nil
}

func repair(op *apps.Operation, audit *release.Audit) error {
	intent := release.Intent{Exchange: release.NewExchange(false)}
	if err := op.Begin(intent, release.Record{}); err != nil {
		return err
	}
	op.Step("repair")
	findings, repairErr := op.Session.Repair(audit)
	// The active release may have a new tree.
	if err := activation.Repoint(op); err != nil {
		return err
	}
	if repairErr == nil && op.Snapshot().From != "" {
		kept, err := op.Session.TakeHome(intent.Exchange)
		if err != nil {
			return err // recovery undoes the half-made exchange
		}
		for _, path := range kept {
			findings = append(findings, fault.Finding{
				Code: codes.HomeLinkRestored, Severity: fault.SeverityWarning, Path: path,
				Message: "what stood in the place of oodrel's link is now " + path, Hint: "restart the application, then delete it if it is not needed",
			})
		}
		unreleased, _, err := op.App.InspectHome() // a shipped file that no release has stays as it is
		findings, repairErr = append(findings, unreleased...), err
	}
	op.Note(findings...)
	if left := fault.Errors(findings); repairErr == nil && len(left) > 0 {
		repairErr = fault.New(codes.NotRepaired, "not everything could be repaired").WithHint("follow the hints above").WithFindings(left...)
	}
	if repairErr != nil {
		return op.Fail(repairErr)
	}
	return op.Succeed(release.Record{}, "the store is repaired; `%s` tells whether a restart is due", op.Command("check"))
}
