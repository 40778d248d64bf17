package agent

import (
	"errors"
	"slices"

	"oodrel/daemon/api"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (j *job) allows(code string) bool { return slices.Contains(j.override.Allow, code) }

// checkBarrier refuses to serve code from before an irreversible release that has gone into service.
func (j *job) checkBarrier(active, target release.Info) error {
	crossed, err := j.app.Crosses(active, target)
	if err != nil || crossed == "" || j.allows(api.AllowIrreversible) {
		return err
	}
	return fault.New(fault.Refused, "irreversible", "%s is marked irreversible, and %s is from before it, so its code may not run on today's data", crossed, target.ID).
		WithHint("deploy a fix on top of %s; or restore the data, then repeat this with --allow %s", active.ID, api.AllowIrreversible)
}

// isFinal reports a move that must not be undone unasked once its JVM may have started.
func (j *job) isFinal(active, target release.Info) (bool, error) {
	crossed, err := j.app.Crosses(target, active)
	return crossed != "" && active.ID != "" && !j.allows(api.AllowIrreversible), err
}

// noteFinal warns, while there is time, that a failure will not be undone.
func (j *job) noteFinal(id string) {
	j.note(fault.Finding{
		Code: "no_fallback", Severity: fault.SeverityWarning, Message: id + " is irreversible, or builds on a release that is: if it fails, nothing goes back by itself",
		Hint: "to have the usual fallback, activate it with --allow " + api.AllowIrreversible,
	})
}

// findMigrating returns the JVM that a killed operation started past the point of no return, or nil.
// Only then is its release active before it is proven, and the earlier JVM had gone by that time.
func (j *job) findMigrating(status release.Status) *runner.Started {
	killed, intent := status.Pending.Operation, status.Pending.Intent
	if !intent.Stops || killed.Release != status.Active.ID || killed.From == killed.Release || killed.From == "" {
		return nil
	}
	jvm, err := j.app.runner.Find()
	if err != nil || jvm.PID == 0 || jvm.Foreign {
		return nil
	}
	return runner.Follow(j.app.config, jvm, j.app.logFile(killed.Release))
}

func (j *job) awaitMigrating(active release.Info, manifest release.Manifest) error {
	if err := j.prove(j.migrating, active, manifest); err != nil {
		j.keepIfAlive(err)
		return err
	}
	return j.app.runner.Supervise()
}

// stay ends a failed move that has no way back. Its JVM is left alone: it may be in the middle of a migration.
func (j *job) stay(earlier release.Info, m move, cause error) error {
	j.keepIfAlive(cause)
	j.undrainAfterFailure(m.target, false)
	why, next := "there is nothing earlier", "deploy a fix"
	if m.final {
		why, next = "it is irreversible", "deploy a fix, or if "+earlier.ID+" can run on today's data, `"+j.command("rollback --allow "+api.AllowIrreversible)+"`"
	}
	failure := fault.New(fault.Down, "nothing_serves", "NOTHING HEALTHY SERVES. %s failed, and stays active because %s: %w", m.target.ID, why, errors.Join(cause, j.retire(0))).
		WithHint("`%s` has its log; %s", j.command("logs"), next).WithFindings(fault.From(cause).Findings...)
	return j.finish(ending{outcome: release.OutcomeDown, err: failure, effects: release.Record{Failed: blame(m.target.ID, cause), Live: &release.Live{Release: m.target.ID}}})
}
