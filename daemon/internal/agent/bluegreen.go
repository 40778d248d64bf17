package agent

import (
	"context"
	"errors"
	"time"

	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// byBlueGreen proves a second JVM, then moves the traffic to it.
func (j *job) byBlueGreen(m move, intent release.Intent) error {
	jvm, err := j.standUp(m.target, m.manifest, j.mayUseStandby(m.target))
	if err == nil && j.trial.Canary > 0 {
		err = j.canary(jvm, intent)
	}
	if err != nil {
		return err
	}
	return j.cutOver(m.target, jvm)
}

// mayUseStandby lets only a rollback, which is in a hurry, have a JVM with yesterday's configuration.
func (j *job) mayUseStandby(info release.Info) bool {
	if j.snapshot().Action == release.ActionRollback {
		return true
	}
	running, _ := j.app.runner.Find() // standUp reports a failure
	return running.Second != nil && !j.app.kept.Outdated(running.Second.Process) && len(j.agent.configDrift(j.app, info, "")) == 0
}

// cutOver drains the host only now, since a canary needs its traffic.
func (j *job) cutOver(info release.Info, jvm runner.Process) error {
	if err := j.drain(info); err != nil {
		return err
	}
	if !jvm.Alive() { // a drain can take minutes
		return j.app.kept.Watch(jvm).Exited()
	}
	if err := j.flip(info); err != nil {
		return err
	}
	return j.moveTraffic(jvm)
}

// standUp returns a proven JVM of the release that has no traffic yet: the standby, or else a new one.
func (j *job) standUp(info release.Info, manifest release.Manifest, useStandby bool) (runner.Process, error) {
	running, err := j.app.runner.Find()
	if err != nil {
		return running, err
	}
	if other := running.Second; useStandby && other != nil && other.Served && !other.Leaving && other.Tree == j.app.TreePath(info) {
		j.step("check the standby")
		if j.standbyServes(other.Process, info, manifest) {
			j.oldJVM = true
			return other.Process, nil
		}
	}
	if running.Second != nil {
		j.step("stop pid %d, of %s", running.Second.PID, running.Second.Release)
		if err := j.app.kept.EndSecond(); err != nil {
			return running, err
		}
	}
	j.step("start %s beside %s", info.ID, running.Release)
	started, err := j.app.kept.StartBeside(j.app.launch(info, manifest))
	if err != nil {
		return running, err
	}
	return started.Process, j.prove(started, info, manifest)
}

// standbyServes has the keeper hold on to the standby, and looks at it. It passed its warm-up and smoke test before.
func (j *job) standbyServes(standby runner.Process, info release.Info, manifest release.Manifest) bool {
	err := j.app.kept.Share(standby, 0, "", 0)
	if err == nil {
		err = runner.Probe(context.Background(), j.app.config, standby)
	}
	if err == nil {
		err = mismatchOf(j.agent.look(j.app, info, manifest, standby, ""))
	}
	if err != nil {
		j.note(fault.Finding{Code: "standby_unfit", Severity: fault.SeverityWarning, Message: "the standby JVM was not used: " + err.Error(), Hint: "a new one is started in its place"})
	}
	return err == nil
}

func (j *job) moveTraffic(to runner.Process) error {
	j.step("move the traffic")
	err := j.app.kept.Promote(to)
	j.untouched = j.untouched && fault.Is(err, "nginx_failed")
	return err
}

// retire lets the second JVM go. Unless it stands by, the answer waits for its end, but the lock does not.
func (j *job) retire(standby time.Duration) error {
	if j.app.kept == nil {
		return nil
	}
	j.awaitsAlone = standby == 0 && !j.oldJVM
	return j.app.kept.Retire(standby)
}

func (j *job) awaitAlone() {
	if running, _ := j.app.runner.Find(); running.Second == nil { // AwaitAlone would report a failure
		return
	}
	j.step("drain and stop the other JVM")
	if err := j.app.kept.AwaitAlone(); err != nil {
		j.note(fault.Finding{Code: "not_tidied", Severity: fault.SeverityWarning, Message: err.Error(), Hint: "`" + j.command("status") + "` shows what runs"})
	}
	j.update(func(operation *release.Operation) {
		j.endStep()
		operation.Finished = time.Now().UTC()
	})
}

// serveAgain gives the traffic back to the active release, without a gap where that can be done.
func (j *job) serveAgain(active release.Info, manifest release.Manifest) error {
	running, err := j.app.runner.Find()
	switch {
	case err != nil:
		return err
	case j.app.config.Overlaps() && running.PID != 0 && running.Release == active.ID && !j.reloadFailed:
		if !j.untouched {
			err = j.moveTraffic(running)
		}
	case j.app.config.Overlaps() && j.app.kept.WhyNotBeside(running) == "":
		var jvm runner.Process
		if jvm, err = j.standUp(active, manifest, true); err == nil {
			err = j.moveTraffic(jvm)
		}
		if err != nil && running.Release == active.ID && running.PID == 0 {
			return errors.Join(err, j.retire(0)) // the keeper goes on trying
		}
	default:
		return j.restartActive(active, manifest)
	}
	if err != nil {
		return err // whichever JVM has the traffic must keep it
	}
	return j.retire(0)
}
