package releases

import (
	"fmt"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Recover clears up after a crash or a reboot. The daemon runs it for every app when it starts.
func (s *Service) Recover(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionRecover, in, planRecover)
}

// planRecover does what is left after the recovery that every operation begins with.
func planRecover(op *operation) (apps.Plan, error) {
	switch pending := op.Status.Pending; {
	case pending != nil && pending.Intent.Baking() && !pending.Intent.Rebooted():
		return activation.PlanResume(op.Operation)
	case pending != nil: // only in a dry run
		summary := fmt.Sprintf("undo the %s of %s, unless it is still running", pending.Operation.Action, pending.Operation.Release)
		return apps.Plan{Summary: summary, Run: func() error { return nil }}, nil
	case op.Session != nil:
		removeDebris(op.Operation)
	}
	down, err := op.App.IsDown(op.Status)
	switch {
	case err != nil:
		return apps.Plan{}, err
	case down && !op.recovery.Served:
		op.Aim(op.Status.Active.ID, nil)
		return apps.Plan{Summary: "start " + op.Status.Active.ID, Run: func() error { return activation.StartUnattended(op.Operation) }}, nil
	case op.recovery.Killed != nil:
		return apps.Plan{Run: func() error { return op.Succeed(release.Record{}, "the unfinished operation has its outcome") }}, nil
	}
	return apps.AlreadySo("there was nothing to recover")
}

// removeDebris only notes a failure, which is no reason to leave the application down.
func removeDebris(op *apps.Operation) {
	op.App.Host.Untidy.Store(true)
	for _, err := range []error{op.Session.Sweep(op.App.Retention()), restoreHomeJar(op), op.App.Tend(op.Status)} {
		if err != nil {
			hint := "remove the cause, then run `" + op.Command("recover") + "`"
			op.Note(fault.Finding{Code: codes.NotTidied, Severity: fault.SeverityWarning, Message: err.Error(), Hint: hint})
		}
	}
}

// restoreHomeJar lets the keeper start its JVM again, after a script has cleared the home.
func restoreHomeJar(op *apps.Operation) error {
	active, err := op.App.WithManifest(op.Status.Active)
	if err != nil || active.Manifest == nil || len(op.App.InspectHomeJar(active.Info, active.Manifest)) == 0 {
		return err
	}
	return op.PlaceJar(active)
}
