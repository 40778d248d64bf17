package agent

import (
	"fmt"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// recoverKilled gives an operation that never ended its outcome. Whoever takes the lock runs it first.
func (j *job) recoverKilled() error {
	status, err := j.app.Status()
	if err != nil || status.Pending == nil {
		return err
	}
	if status.Pending.Intent.Rebooted() {
		if status, err = j.unbake(status); err != nil {
			return err
		}
	}
	if status.Pending.Intent.Baking() {
		return j.cutBakeShort(status)
	}
	killed := *status.Pending.Operation
	defer func() { j.passage = passage{awaitsAlone: j.awaitsAlone} }()
	j.drained = status.Pending.Intent.Drains
	j.step("recover the unfinished %s", killed.Action)
	exposed := j.wasExposed(status)
	intent := *status.Pending.Intent
	if j.migrating = j.findMigrating(status); j.migrating != nil {
		intent.Serve = true
	}
	j.aim(killed.Release, nil) // names the log, should there be no active release
	serveErr, err := j.settle(intent)
	j.aim("", nil)
	if err != nil {
		return fmt.Errorf("recovering the unfinished %s %s: %w", killed.Action, killed.ID, err)
	}
	failure := fault.New(fault.Failed, "interrupted", "the %s was interrupted, and %s", killed.Action, afterRecovery(status, serveErr)).WithHint("run it again")
	switch {
	case serveErr != nil:
		failure.Exit = fault.Down
	case status.Pending.Intent.Serve && killed.Release != status.Active.ID:
		failure.Exit = fault.RolledBack
	}
	failure.Operation = killed.ID
	killed.Outcome, killed.Error, killed.Active, killed.Finished = release.OutcomeInterrupted, failure, status.Active.ID, time.Now().UTC()
	if err := j.session.Record(release.Record{Operation: &killed, Request: status.Pending.Request}); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	j.agent.announce(killed)
	j.note(fault.Finding{
		Code: "operation_recovered", Severity: fault.SeverityWarning,
		Message: fmt.Sprintf("operation %s (%s %s by %s): %s", killed.ID, killed.Action, killed.Release, killed.Actor, failure.Message),
		Hint:    "`" + j.command("history") + "` has it",
	})
	if j.recovered, j.served = true, intent.Serve; exposed {
		j.undone = &killed
	}
	return nil
}

// wasExposed reports whether the killed operation's release was in place, or had traffic.
func (j *job) wasExposed(status release.Status) bool {
	intent := status.Pending.Intent
	if intent.Watch != nil || len(j.app.InspectPointer(status.Active)) > 0 {
		return true
	}
	running, _ := j.app.runner.Find() // settle reports a failure
	return intent.Hot == string(config.Reload) && running.Reloads() && len(j.agent.inspectLoaders(j.app, status.Active, running)) > 0
}

// unbake turns a bake that a reboot has ended into an activation that was never verified, if there is a way back.
func (j *job) unbake(status release.Status) (release.Status, error) {
	pending, intent := status.Pending, *status.Pending.Intent
	earlier, known, err := j.app.Find(pending.Operation.From)
	if err != nil || !known || intent.Watch.Final || earlier.ID == status.Active.ID {
		return status, err
	}
	intent.Watch, intent.Serve = nil, intent.Proves()
	back := release.Record{Operation: pending.Operation, Request: pending.Request, Intent: &intent, Live: &release.Live{Release: earlier.ID, Back: true}, Tracked: earlier.Tracked()}
	if err := j.session.Record(back); err != nil {
		return status, fmt.Errorf("writing the journal: %w", err)
	}
	return j.app.Status()
}

// cutBakeShort makes way for somebody who has other plans. Only `recover` goes on with a bake, and not after a reboot.
func (j *job) cutBakeShort(status release.Status) error {
	if j.snapshot().Action == release.ActionRecover && !status.Pending.Intent.Rebooted() {
		return nil
	}
	killed := *status.Pending.Operation
	killed.Outcome, killed.Active, killed.Finished = release.OutcomeInterrupted, status.Active.ID, time.Now().UTC()
	killed.Error = fault.New(fault.Failed, "interrupted", "%s is active, but nobody watched its bake to the end", status.Active.ID).WithHint("`%s` shows whether it is healthy", j.command("status"))
	killed.Error.Operation = killed.ID
	j.note(fault.Finding{Code: "operation_recovered", Severity: fault.SeverityWarning, Message: killed.Error.Message, Hint: killed.Error.Hint})
	if j.app.kept != nil {
		if err := j.app.kept.Retire(j.app.config.BlueGreen.Standby); err != nil {
			return err
		}
	}
	return j.session.Record(release.Record{Operation: &killed, Request: status.Pending.Request, Live: &release.Live{Release: status.Active.ID}, Tracked: status.Active.Tracked()})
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

// Recover clears up after a crash or a reboot. The daemon runs it for every app when it starts.
func (a *Agent) Recover(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionRecover, in, func(j *job, status release.Status) (plan, error) {
		if status.Pending != nil && status.Pending.Intent.Baking() && !status.Pending.Intent.Rebooted() {
			return j.planResume(status)
		}
		if status.Pending != nil { // only in a dry run
			return plan{summary: fmt.Sprintf("undo the %s of %s, unless it is still running", status.Pending.Operation.Action, status.Pending.Operation.Release), run: func() error { return nil }}, nil
		}
		if j.session != nil {
			j.tidyApp(status)
		}
		down, err := j.app.isDown(status)
		switch {
		case err != nil:
			return plan{}, err
		case down && !j.served:
			j.aim(status.Active.ID, nil)
			return plan{summary: "start " + status.Active.ID, run: func() error { return j.startUnattended(status.Active) }}, nil
		case j.recovered:
			return plan{run: func() error { return j.succeed(release.Record{}, "the unfinished operation has its outcome") }}, nil
		}
		return alreadySo("there was nothing to recover")
	})
}

// tidyApp removes debris. Failing to is no reason to leave the application down.
func (j *job) tidyApp(status release.Status) {
	j.agent.untidy.Store(true)
	for _, err := range []error{j.session.Sweep(j.app.retention()), j.restoreHomeJar(status.Active), j.app.tend(status)} {
		if err != nil {
			j.note(fault.Finding{Code: "not_tidied", Severity: fault.SeverityWarning, Message: err.Error(), Hint: "remove the cause, then run `" + j.command("recover") + "`"})
		}
	}
}

// isDown reports an application that oodrel should be running, and is not.
func (a *app) isDown(status release.Status) (bool, error) {
	if a.config.Run == nil || !status.Wanted || status.Active.ID == "" {
		return false, nil
	}
	process, err := a.runner.Find()
	return process.PID == 0 && process.Tree == "", err
}

// startUnattended starts the active release after a reboot. Nobody waits for it, and what it needs
// may not be up yet, so the keeper goes on trying from the first.
func (j *job) startUnattended(active release.Info) error {
	manifest, err := j.app.Manifest(active)
	if err != nil {
		return err
	}
	if active, err = j.intactTree(active, manifest); err != nil {
		return err
	}
	if err := j.point(active); err != nil {
		return err
	}
	// The keeper's JVM uses real paths, so replaced links are reported but do not keep it down.
	replaced, _, err := j.app.InspectHome()
	if err != nil {
		return err
	}
	j.note(replaced...)
	started, err := j.startSupervised(active, manifest)
	if err != nil {
		return err
	}
	return j.succeed(release.Record{}, "%s was not running and is starting, as pid %d", active.ID, started.PID)
}

func (j *job) startSupervised(active release.Info, manifest release.Manifest) (*runner.Started, error) {
	j.step("start %s", active.ID)
	launch := j.app.launch(active, manifest)
	launch.Supervised = true
	return j.app.runner.Start(launch)
}
