package activation

import (
	"context"
	"fmt"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// bakeFailures is how many probes in a row must fail.
const bakeFailures = 3

// bakeLength is zero for a rollback, which is not baked.
func (a *activation) bakeLength() time.Duration {
	if a.Action() == release.ActionRollback {
		return 0
	}
	return a.Trial.Bake.Or(a.App.Config.Bake)
}

// beginBake makes the release active, and keeps the operation open.
func (a *activation) beginBake() error {
	if a.bakeLength() == 0 || a.undrainErr != nil {
		return nil
	}
	running, err := a.App.Runner.Find()
	if err != nil {
		return err
	}
	if running.PID == 0 && !a.Intent.Proves() {
		a.Note(fault.Finding{
			Code: codes.NotBaked, Severity: fault.SeverityWarning, Message: "no JVM runs, so there is nothing to watch", Hint: "start it before the next swap",
		})
		return nil
	}
	boot, _ := proc.BootID() // it was read when the state was opened
	baking := a.Intent
	baking.Watch = &release.Watch{Phase: release.Bake, Until: time.Now().Add(a.bakeLength()).UTC(), JVM: running.ID, Boot: boot, Final: a.Final}
	if err := a.Amend(baking, a.liveRecord()); err != nil {
		return err
	}
	a.Intent = baking
	return nil
}

func (a *activation) bake() error {
	if !a.Intent.Baking() {
		return nil
	}
	a.Phase.Advance(phase.Baking)
	if a.Final || !a.hasEarlier() {
		a.Phase.Advance(phase.Committed)
	}
	left := time.Until(a.Intent.Watch.Until)
	a.Step("bake for %s", left.Round(time.Second))
	// The old JVM stands by for the bake, but not for ever if this process is killed. finish commits again.
	_ = strategy.Of(a.Intent).Commit(a.Change, max(left, 0)+jvm.Grace)
	if err := a.watch(); err != nil {
		return err
	}
	a.Phase.Advance(phase.Done)
	return nil
}

func (a *activation) watch() error {
	watch, failures := a.Intent.Watch, 0
	for next := time.Now(); ; time.Sleep(strategy.DecisionPoll) {
		switch decision, decided := a.Decision(release.Bake); {
		case decided && decision.Promote:
			a.Note(fault.Finding{Code: codes.BakeEnded, Severity: fault.SeverityInfo, Message: decision.Actor + " ended the bake early"})
			return nil
		case decided:
			return fault.New(codes.Aborted, "%s aborted the bake", decision.Actor)
		case a.App.Host.DaemonStops():
			return fault.New(codes.LeftRunning, "the daemon is stopping; the release is active, and the next daemon goes on with its bake").
				WithHint("`oodrel operation %s --follow` shows how it ends", a.Snapshot().ID)
		case time.Now().Before(next):
			continue
		}
		running, err := a.App.Runner.Find()
		if err == nil && a.Intent.Proves() && running.ID != watch.JVM {
			return fmt.Errorf("its JVM, pid %d, ended during the bake", watch.JVM.PID)
		}
		if err == nil {
			err = jvm.Probe(context.Background(), a.App.Config, running)
		}
		if err == nil {
			err = strategy.TendFront(a.App, running)
		}
		failures++
		next = time.Now().Add(time.Second)
		switch {
		case err == nil && time.Until(watch.Until) <= 0:
			return nil
		case err == nil:
			failures = 0
			next = time.Now().Add(min(time.Second, time.Until(watch.Until)))
		case failures >= bakeFailures:
			return fmt.Errorf("it failed %d health checks in a row during the bake: %w", failures, err)
		}
	}
}

// PlanResume goes on with the bake of a process that has gone, as the same operation.
func PlanResume(op *apps.Operation) (apps.Plan, error) {
	pending, active := op.Status.Pending, op.Status.Active
	earlier, _, err := op.App.Find(pending.Operation.From)
	change := &strategy.Change{
		Operation: op, To: apps.Release{Info: active}, Final: pending.Intent.Watch.Final, Intent: *pending.Intent, Tracked: active.Tracked(),
	}
	a := &activation{Request: Request{Change: change}, earlier: earlier}
	return apps.Plan{Summary: "go on with the bake of " + active.ID, Run: func() error {
		op.Began, op.Request = true, pending.Request
		op.Set(*pending.Operation)
		return a.run(a.bake, a.finish)
	}}, err
}
