package activation

import (
	"fmt"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Recovery is what was done about an operation that never ended.
type Recovery struct {
	// Killed is that operation with its outcome, or nil if there was none to undo.
	Killed *release.Operation
	// Exposed is set if its release was in place, or had traffic.
	Exposed bool
	// Served is set if recovery has had its one try at making the application serve.
	Served bool
}

// Recover gives an operation that never ended its outcome. Whoever takes the lock runs it first.
func Recover(op *apps.Operation) (Recovery, error) {
	status, err := op.App.Status()
	if err == nil && status.Pending != nil && status.Pending.Intent.Rebooted() {
		status, err = unbake(op, status)
	}
	switch {
	case err != nil || status.Pending == nil:
		return Recovery{}, err
	case status.Pending.Intent.Baking():
		return Recovery{}, cutBakeShort(op, status)
	}
	killed := *status.Pending.Operation
	op.Step("recover the unfinished %s", killed.Action)
	exposed := wasExposed(op.App, status)
	migrating := findMigrating(op.App, status)
	c := &strategy.Change{Operation: op, Intent: *status.Pending.Intent, Phase: phase.Switched, Drained: status.Pending.Intent.Drains}
	c.Intent.Serve = c.Intent.Serve || migrating != nil
	op.Aim(killed.Release, nil) // names the log, should there be no active release
	serveErr, err := settle(c, migrating)
	op.Aim("", nil)
	if err != nil {
		return Recovery{}, fmt.Errorf("recovering the unfinished %s %s: %w", killed.Action, killed.ID, err)
	}
	failure := interruption(status, serveErr)
	killed, err = endKilled(op, status, failure, release.Record{})
	if err != nil {
		return Recovery{}, err
	}
	op.Note(fault.Finding{
		Code: codes.OperationRecovered, Severity: fault.SeverityWarning,
		Message: fmt.Sprintf("operation %s (%s %s by %s): %s", killed.ID, killed.Action, killed.Release, killed.Actor, failure.Message),
		Hint:    "`" + op.Command("history") + "` has it",
	})
	return Recovery{Killed: &killed, Exposed: exposed, Served: c.Intent.Serve}, nil
}

func endKilled(op *apps.Operation, status release.Status, failure *fault.Error, effects release.Record) (release.Operation, error) {
	killed := *status.Pending.Operation
	failure.Operation = killed.ID
	killed.Outcome, killed.Error = release.OutcomeInterrupted, failure
	killed.Active, killed.Finished = status.Active.ID, time.Now().UTC()
	effects.Operation, effects.Request = &killed, status.Pending.Request
	return killed, op.Record(effects)
}

func interruption(status release.Status, serveErr error) *fault.Error {
	killed := status.Pending.Operation
	failure := fault.New(codes.Interrupted, "the %s was interrupted, and %s", killed.Action, afterRecovery(status, serveErr))
	switch {
	case serveErr != nil:
		failure.Exit = fault.Down
	case status.Pending.Intent.Serve && killed.Release != status.Active.ID:
		failure.Exit = fault.RolledBack
	}
	return failure.WithHint("run it again")
}

func afterRecovery(status release.Status, serveErr error) string {
	switch {
	case serveErr != nil:
		return "the application could not be brought back: " + serveErr.Error()
	case status.Active.ID == "":
		return "no release is active"
	case status.Pending.Intent.Serve:
		return status.Active.ID + " serves"
	}
	return status.Active.ID + " is active"
}

// wasExposed reports whether the killed operation's release was in place, or had traffic.
func wasExposed(app *apps.App, status release.Status) bool {
	intent := status.Pending.Intent
	if intent.Watch != nil || len(app.InspectPointer(status.Active)) > 0 {
		return true
	}
	running, _ := app.Runner.Find() // settle reports a failure
	serving := running.Facts().Serving.Tree
	return serving != "" && serving != app.TreePath(status.Active)
}

// findMigrating returns the JVM that a killed operation started past the point of no return, or nil.
// Only then is its release active before it is proven, and the earlier JVM had gone by that time.
func findMigrating(app *apps.App, status release.Status) *jvm.Started {
	killed, intent := status.Pending.Operation, status.Pending.Intent
	if !intent.Stops || killed.Release != status.Active.ID || killed.From == killed.Release || killed.From == "" {
		return nil
	}
	process, err := app.Runner.Find()
	if err != nil || process.PID == 0 || process.Foreign {
		return nil
	}
	return jvm.Follow(app.Config, process, app.LogFile(killed.Release))
}

// unbake turns a bake that a reboot has ended into an activation that was never verified, if there is a way back.
func unbake(op *apps.Operation, status release.Status) (release.Status, error) {
	pending, intent := status.Pending, *status.Pending.Intent
	earlier, known, err := op.App.Find(pending.Operation.From)
	if err != nil || !known || intent.Watch.Final || earlier.ID == status.Active.ID {
		return status, err
	}
	intent.Watch, intent.Serve = nil, intent.Proves()
	back := release.Record{
		Operation: pending.Operation, Request: pending.Request, Intent: &intent,
		Live: &release.Live{Release: earlier.ID, Back: true}, Tracked: earlier.Tracked(),
	}
	if err := op.Record(back); err != nil {
		return status, err
	}
	return op.App.Status()
}

// cutBakeShort makes way for somebody who has other plans. Only `recover` goes on with a bake, and not after a reboot.
func cutBakeShort(op *apps.Operation, status release.Status) error {
	if op.Action() == release.ActionRecover && !status.Pending.Intent.Rebooted() {
		return nil
	}
	failure := fault.New(codes.Interrupted, "%s is active, but nobody watched its bake to the end", status.Active.ID).
		WithHint("`%s` shows whether it is healthy", op.Command("status"))
	op.Note(fault.Finding{Code: codes.OperationRecovered, Severity: fault.SeverityWarning, Message: failure.Message, Hint: failure.Hint})
	if op.App.Kept != nil {
		if err := op.App.Kept.Retire(op.App.Config.BlueGreen.Standby); err != nil {
			return err
		}
	}
	_, err := endKilled(op, status, failure, release.Record{Live: &release.Live{Release: status.Active.ID}, Tracked: status.Active.Tracked()})
	return err
}
