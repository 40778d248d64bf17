package releases

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/ops"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// firstUse returns what the caller's idempotency key was first used for: an operation, a decision, or neither.
func firstUse(app *apps.App, caller auth.Caller) (*release.Record, *release.Decision, error) {
	if caller.Key == "" {
		return nil, nil, nil
	}
	if decision, decided, err := app.DecisionByKey(caller.Principal(), caller.Key); err != nil || decided {
		return nil, &decision, err
	}
	record, err := app.RecordByKey(caller.Principal(), caller.Key)
	return record, nil, err
}

// replay answers a repeated request with what the journal says of the first.
func replay(op *apps.Operation) (bool, error) {
	record, decision, err := firstUse(op.App, op.Caller)
	switch {
	case err != nil || (record == nil && decision == nil):
		return false, err
	case decision != nil:
		return false, ops.KeyReused(op.Caller.Key)
	}
	// One that awaited approval goes ahead once it has it.
	if err := op.CheckRepeats(record.Request); err != nil || record.Operation.Outcome.Pending() {
		return false, err
	}
	status, err := op.App.Status()
	first := record.Operation.Clone()
	first.Error = recheck(op.App, status, first)
	if now := status.Active.ID; first.Error == nil && len(first.Changes) > 0 && first.Active == first.Release && now != first.Active {
		first.Message = fmt.Sprintf("this repeats a request that was done at %s; %s was active then, and %s is now",
			first.Finished.Format(time.RFC3339), first.Active, cmp.Or(now, "none"))
		first.Findings = append(first.Findings, fault.Finding{
			Code: codes.NoLongerActive, Severity: fault.SeverityWarning, Message: first.Active + " has been replaced or rolled back since",
			Hint: "`" + op.Command("history") + "` shows by whom",
		})
	}
	op.Set(first)
	return true, err
}

// recheck keeps the answer to a repeated request from saying that a release serves when it no longer does.
func recheck(app *apps.App, status release.Status, first release.Operation) *fault.Error {
	moved := slices.Contains([]release.Action{release.ActionDeploy, release.ActionActivate, release.ActionRollback}, first.Action)
	started := first.Action == release.ActionStart || first.Action == release.ActionRestart
	claims := (started || (moved && !app.Config.Strategy.LeavesJVM())) && (first.Error == nil || first.Error.Exit == fault.RolledBack)
	if !claims || status.Pending != nil {
		return first.Error
	}
	err := strategy.ConfirmServing(app, status.Active)
	switch {
	case err == nil:
		return first.Error
	case first.Error == nil:
		return strategy.NotServing(app, status.Active, fmt.Errorf("this repeats a request that succeeded at %s, but now %w",
			first.Finished.Format(time.RFC3339), err))
	}
	return fault.New(codes.NothingServes, "this repeats a request that failed at %s, and %s does not serve now either: %w",
		first.Finished.Format(time.RFC3339), status.Active.ID, err).
		WithHint("`oodrel operation %s` has that failure; `%s` starts a new JVM", first.ID, app.Command("restart"))
}
