package agent

import (
	"context"
	"fmt"
	"time"

	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// bakeFailures is how many probes in a row must fail.
const bakeFailures = 3

// bakeLength is zero for a rollback, which is not baked.
func (j *job) bakeLength() time.Duration {
	if j.snapshot().Action == release.ActionRollback {
		return 0
	}
	return orConfigured(j.trial.Bake, j.app.config.Bake)
}

// beginBake makes the release active, and keeps the operation open.
func (j *job) beginBake(m move, intent *release.Intent, live release.Record) (begun bool, err error) {
	length := j.bakeLength()
	if length == 0 {
		return false, nil
	}
	running, err := j.app.runner.Find()
	if err != nil {
		return false, err
	}
	if running.PID == 0 && !intent.Proves() {
		j.note(fault.Finding{Code: "not_baked", Severity: fault.SeverityWarning, Message: "no JVM runs, so there is nothing to watch", Hint: "start it before the next swap"})
		return false, nil
	}
	boot, _ := proc.BootID() // New has read it
	baking := *intent
	baking.Watch = &release.Watch{Phase: release.Bake, Until: time.Now().Add(length).UTC(), JVM: running.ID, Boot: boot, Final: m.final}
	if err := j.begin(baking, live); err != nil {
		return false, fmt.Errorf("writing the journal: %w", err)
	}
	*intent = baking
	return true, nil
}

// bakeToEnd watches the active release, and ends the operation either way.
func (j *job) bakeToEnd(earlier release.Info, m move, intent release.Intent) error {
	j.step("bake for %s", time.Until(intent.Watch.Until).Round(time.Second))
	if intent.Hot == string(config.BlueGreen) && j.app.kept != nil {
		// The old JVM stands by for the bake, but not for ever if this process is killed. The bake's end retires it again.
		_ = j.app.kept.Retire(max(time.Until(intent.Watch.Until), 0) + runner.Grace + j.app.config.BlueGreen.Standby)
	}
	cause := j.bake(intent)
	switch {
	case cause == nil:
		return j.goLive(earlier, m, intent)
	case fault.Is(cause, "left_running"):
		return cause
	case (m.final && !fault.Is(cause, "aborted")) || earlier.ID == "" || earlier.ID == m.target.ID:
		return j.stay(earlier, m, cause)
	}
	intent.Watch, intent.Serve = nil, intent.Proves()
	back := release.Record{Live: &release.Live{Release: earlier.ID, Back: true}, Tracked: earlier.Tracked(), Withdrawing: j.withdraw(m.target, earlier)}
	if err := j.begin(intent, back); err != nil {
		return fmt.Errorf("%s failed: %w\nGoing back failed too, in writing the journal: %w", m.target.ID, cause, err)
	}
	j.untouched, j.oldJVM = false, false
	if intent.Stops {
		if err := j.drain(earlier); err != nil { // a bad release must go all the same
			j.note(findingOf(err, ""))
		}
	}
	return j.goBack(earlier, m, intent, cause)
}

func (j *job) bake(intent release.Intent) error {
	failures := 0
	for next := time.Now(); ; time.Sleep(glance) {
		switch decision, decided := j.decision(release.Bake); {
		case decided && decision.Promote:
			j.note(fault.Finding{Code: "bake_ended", Severity: fault.SeverityInfo, Message: decision.Actor + " ended the bake early"})
			return nil
		case decided:
			return fault.New(fault.Failed, "aborted", "%s aborted the bake", decision.Actor)
		case j.daemonStops():
			return fault.New(fault.Pending, "left_running", "the daemon is stopping; the release is active, and the next daemon goes on with its bake").
				WithHint("`oodrel operation %s --follow` shows how it ends", j.snapshot().ID)
		case time.Now().Before(next):
			continue
		}
		running, err := j.app.runner.Find()
		if err == nil && intent.Proves() && running.ID != intent.Watch.JVM {
			return fmt.Errorf("its JVM, pid %d, ended during the bake", intent.Watch.JVM.PID)
		}
		if err == nil {
			err = runner.Probe(context.Background(), j.app.config, running)
		}
		if err == nil {
			err = j.tendFront(running)
		}
		left := time.Until(intent.Watch.Until)
		if failures++; err == nil && left <= 0 {
			return nil
		} else if err == nil {
			failures = 0
		}
		if failures >= bakeFailures {
			return fmt.Errorf("it failed %d health checks in a row during the bake: %w", failures, err)
		}
		if next = time.Now().Add(time.Second); failures == 0 && left < time.Second {
			next = intent.Watch.Until
		}
	}
}

// daemonStops is never true of a command that works without a daemon: a hang-up abandons nothing.
func (j *job) daemonStops() bool { return j.agent.Observer != nil && j.agent.leaving.Err() != nil }

// planResume goes on with the bake of a process that has gone, as the same operation.
func (j *job) planResume(status release.Status) (plan, error) {
	pending := status.Pending
	earlier, _, err := j.app.Find(pending.Operation.From)
	return plan{summary: "go on with the bake of " + status.Active.ID, run: func() error {
		j.began, j.request = true, pending.Request
		j.update(func(operation *release.Operation) { *operation = *pending.Operation })
		return j.bakeToEnd(earlier, move{target: status.Active, final: pending.Intent.Watch.Final, tracked: status.Active.Tracked()}, *pending.Intent)
	}}, err
}
