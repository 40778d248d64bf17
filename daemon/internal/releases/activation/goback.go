package activation

import (
	"errors"
	"fmt"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Undo ends an adoption or an ejection that has failed after its intent was journalled.
func Undo(op *apps.Operation, target release.Info, intent release.Intent, cause error) error {
	change := &strategy.Change{Operation: op, To: apps.Release{Info: target}, Intent: intent, Phase: phase.Switched}
	a := &activation{Request: Request{Change: change}, earlier: op.Status.Active}
	return a.fail(cause)
}

// goBack returns to the release that was active, with one try.
func (a *activation) goBack(r row, cause error) error {
	if now, err := a.App.Status(); err != nil || now.Pending == nil {
		// The release is active in the journal and only the sync failed, so the pointer must stay.
		return errors.Join(cause, err)
	}
	a.Plain = false
	a.Again = a.lastWorked
	if a.earlier.ID == a.To.ID && a.Intent.Stops {
		a.Intent.Serve = false // the one try is spent
	}
	restoreErr, err := settle(a.Change, nil)
	if err != nil {
		return a.notUndone(cause, restoreErr, err)
	}
	outcome, failure := a.describeWayBack(r, cause, restoreErr)
	failure.Findings = slices.Concat(fault.From(cause).Findings, a.findingsOfWayBack())
	end := apps.Ending{Outcome: outcome, Err: failure, Effects: release.Record{Failed: a.blame(r, outcome)}}
	// Jars that have served are not to blame.
	if outcome == release.OutcomeRolledBack && !a.To.WentLive && !a.newOptions && !fault.Is(cause, codes.CanaryInconclusive) {
		end.Effects.Withdrawing = a.withdrawal()
	}
	if err := a.Finish(end); err != nil {
		return fmt.Errorf("%w\nAlso: %v", failure, err) //nolint:errorlint // the first one decides the exit code
	}
	return nil
}

func (a *activation) notUndone(cause, restoreErr, err error) error {
	failure := fault.New(codes.NotUndone, "%s failed: %w\nGoing back failed too: %w", a.To.ID, cause, err)
	process, _ := a.App.Runner.Find() // one that cannot be found does not count
	if a.Intent.Proves() && (process.PID == 0 || restoreErr != nil) {
		failure.Exit = fault.Down
	}
	return failure.WithHint("remove the cause, then run `%s`", a.Command("recover"))
}

func (a *activation) findingsOfWayBack() []fault.Finding {
	telling := []string{codes.UndrainFailed, codes.LeftDrained, codes.OtherStrategy, codes.EarlierOptions}
	return slices.DeleteFunc(a.Snapshot().Findings, func(f fault.Finding) bool { return !slices.Contains(telling, f.Code) })
}

// takeBack is goBack for a release that the journal has as active already.
func (a *activation) takeBack(r row, cause error) error {
	if !a.hasEarlier() {
		return a.stay(r, cause)
	}
	a.Intent.Watch, a.Intent.Serve = nil, a.Intent.Proves()
	back := release.Record{Live: &release.Live{Release: a.earlier.ID, Back: true}, Tracked: a.earlier.Tracked(), Withdrawing: a.withdrawal()}
	if err := a.Amend(a.Intent, back); err != nil {
		return fmt.Errorf("%s failed: %w\nGoing back failed too, in %w", a.To.ID, cause, err)
	}
	a.Reused = false
	if a.Intent.Stops {
		if err := a.Drain(a.earlier); err != nil { // a bad release must go all the same
			a.Note(fault.FindingOf(err, ""))
		}
	}
	return a.goBack(r, cause)
}

// withdrawal marks what a failed release has brought. A rollback that fails must stay possible.
func (a *activation) withdrawal() *release.Withdrawing {
	if a.Action() == release.ActionRollback {
		return nil
	}
	// A damaged manifest must not bar the way back.
	leaving, _ := a.App.Manifest(a.To.Info)
	staying, _ := a.App.Manifest(a.earlier)
	return &release.Withdrawing{Release: a.To.ID, Digests: release.Opener(a.App.Open).LeavingKeys(leaving, staying)}
}

// stay ends a failed activation that has no way back. Its JVM is left alone: it may be in the middle of a migration.
func (a *activation) stay(r row, cause error) error {
	a.KeepIfAlive()
	a.UndrainAfterFailure(a.To.Info, false)
	why, next := "there is nothing earlier", "deploy a fix"
	if a.Final {
		why = "it is irreversible"
		next += ", or if " + a.earlier.ID + " can run on today's data, `" + a.Command("rollback --allow "+api.AllowIrreversible) + "`"
	}
	causes := errors.Join(cause, a.Retire(0))
	failure := fault.New(codes.NothingServes, "NOTHING HEALTHY SERVES. %s failed, and stays active because %s: %w", a.To.ID, why, causes).
		WithHint("`%s` has its log; %s", a.Command("logs"), next).WithFindings(fault.From(cause).Findings...)
	effects := release.Record{Failed: a.blame(r, release.OutcomeDown), Live: &release.Live{Release: a.To.ID}}
	return a.Finish(apps.Ending{Outcome: release.OutcomeDown, Err: failure, Effects: effects})
}
