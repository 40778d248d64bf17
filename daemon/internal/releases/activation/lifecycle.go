package activation

import (
	"cmp"
	"errors"
	"fmt"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// PlanStart starts the active release unless a JVM runs.
func PlanStart(op *apps.Operation) (apps.Plan, error) {
	running, err := op.App.Runner.Find()
	if err != nil || running.PID == 0 || running.Foreign {
		return PlanRestart(op)
	}
	expected := op.Status.Active
	if op.App.Config.Strategy.LeavesJVM() || expected.ID == "" { // the JVM lags on purpose, or was ejected
		expected.ID = running.Release
	}
	if err := strategy.ConfirmRunning(op, expected); err != nil {
		return apps.Plan{}, err
	}
	c := &strategy.Change{Operation: op, Running: running, Drained: true}
	switch {
	case op.App.CheckUpstream(op.Status, running) != nil:
		return apps.Plan{Summary: "point nginx at the JVM", Run: func() error { return reconnect(c) }}, nil
	case op.App.Config.Balancer == nil:
		return apps.AlreadySo("it is running already, as pid %d", running.PID)
	}
	return apps.Plan{Summary: "put the host back into its balancer", Run: func() error {
		if err := c.Undrain(op.Status.Active); err != nil {
			return err
		}
		return op.Unchanged("it is running already, as pid %d, and is in the balancer", running.PID)
	}}, nil
}

// reconnect is `start` for a JVM that runs, but that nginx does not lead to.
func reconnect(c *strategy.Change) error {
	c.Step("point nginx at pid %d", c.Running.PID)
	err := c.App.Runner.Supervise()
	if other := c.Running.Second; err == nil && other != nil && other.Until.IsZero() { // it was kept for nginx's sake
		err = c.Retire(0)
	}
	if err == nil {
		err = c.Undrain(c.Status.Active)
	}
	if err != nil {
		return c.Fail(err)
	}
	if err := c.App.Kept.Nginx.CheckUpstream(c.Running); err != nil {
		c.Note(fault.Finding{Code: codes.NginxAstray, Severity: fault.SeverityWarning, Message: err.Error(), Hint: "start nginx"})
	}
	return c.Unchanged("it is running already, as pid %d, and nginx's upstream now leads to it", c.Running.PID)
}

// PlanRestart replaces whatever runs by a new JVM of the active release.
func PlanRestart(op *apps.Operation) (apps.Plan, error) {
	if op.Status.Active.ID == "" {
		return apps.Plan{}, op.App.NoActiveRelease()
	}
	op.Aim(op.Status.Active.ID, nil)
	if err := op.App.CheckHome(op.Status); err != nil {
		return apps.Plan{}, err
	}
	running, err := op.App.CheckStart()
	if err != nil {
		return apps.Plan{}, err
	}
	active, err := op.App.WithManifest(op.Status.Active)
	c := &strategy.Change{Operation: op, To: active, Running: running, NewJVM: true}
	return apps.Plan{Summary: string(op.Action()) + " " + active.ID, Run: func() error { return restart(c) }}, err
}

func restart(c *strategy.Change) error {
	// A tree that cannot be rebuilt is found out while the old JVM still serves.
	if err := c.IntactTree(&c.To); err != nil {
		return err
	}
	if err := c.TryToPlaceJar(c.To); err != nil {
		return err
	}
	if strategy.CanOverlap(c.App, c.Running) {
		c.Intent = strategy.IntentOf(config.BlueGreen, c.App, true)
		return restartBeside(c)
	}
	if c.Running.PID != 0 {
		if err := strategy.TryNginx(c.App, c.To.Info); err != nil {
			return err
		}
	}
	c.Status.Active = c.To.Info // its tree may be new
	c.Intent = strategy.IntentOf(config.Restart, c.App, true)
	return stopOrStart(c, lastWorked(c.App, c.Running), c.To.ID+" is running, healthy, and loaded as declared",
		fmt.Sprintf("`%s` has its log; `%s` goes back to the release before", c.Command("logs"), c.Command("rollback")))
}

// PlanStop stops the application until somebody starts or activates it.
func PlanStop(op *apps.Operation) (apps.Plan, error) {
	status := op.Status
	running, err := op.App.Runner.Find()
	switch {
	case err != nil:
		return apps.Plan{}, err
	case running.PID == 0 && running.Tree == "" && !status.Wanted:
		return apps.AlreadySo("it is not running")
	case status.Active.ID == "" && running.Tree == "" && ejected(status) == "":
		return apps.Plan{}, op.App.NoActiveRelease()
	}
	op.Aim(cmp.Or(status.Active.ID, ejected(status)), nil)
	c := &strategy.Change{Operation: op, Intent: strategy.IntentOf(config.Restart, op.App, false)}
	return apps.Plan{Summary: "stop " + op.App.Name, Run: func() error {
		return stopOrStart(c, nil, "stopped, until it is started or activated", "`"+op.Command("status")+"` shows what runs")
	}}, op.App.Runner.CheckStop(running)
}

// ejected names the release that has just been handed back, whose JVM may still read from the state.
func ejected(status release.Status) string {
	if last := status.LastChange; last != nil && last.Action == release.ActionEject {
		return last.From
	}
	return ""
}

// stopOrStart journals whether the application is wanted, then stops or starts it in the very way that recovery would.
func stopOrStart(c *strategy.Change, earlierOptions *keeper.Spec, success, hint string) error {
	active := c.Status.Active
	if err := c.Begin(c.Intent, release.Record{Wanted: &c.Intent.Serve}); err != nil {
		return err
	}
	var effects release.Record
	if c.Intent.Serve {
		effects.Tracked, effects.Proven = c.TrackConfig(), active.ID
	}
	if running, _ := c.App.Runner.Find(); running.PID != 0 { // settle reports a failure
		if err := c.Drain(active); err != nil {
			c.UndrainAfterFailure(active, true)
			return c.Finish(apps.Ending{Outcome: release.OutcomeFailed, Err: err, Effects: release.Record{Wanted: &c.Status.Wanted}})
		}
	}
	c.Drained = false // a failure to put it back is this operation's own
	serveErr, err := settle(c, nil)
	if err != nil {
		return err
	}
	if serveErr != nil && earlierOptions != nil {
		serveErr = tryEarlierOptions(c, earlierOptions, serveErr)
	}
	if active.ID == "" { // the last JVM of an ejected release has let go of its jar
		_ = c.Session.SweepHomeJars(c.App.Retention()) // `prune` reports a failure
	}
	c.Drained = c.Intent.Serve
	if serveErr == nil {
		serveErr = c.Undrain(active)
	}
	return endLifecycle(c.Operation, effects, serveErr, success, hint)
}

func tryEarlierOptions(c *strategy.Change, options *keeper.Spec, cause error) error {
	c.Again = options
	if err := errors.Join(settle(c, nil)); err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%s serves again with its earlier options, since with the configured ones: %w", c.Status.Active.ID, cause)
}

// restartBeside is a restart without a gap.
func restartBeside(c *strategy.Change) error {
	if err := c.Begin(c.Intent, release.Record{Wanted: new(true)}); err != nil {
		return err
	}
	c.Phase.Advance(phase.Staged)
	effects := release.Record{Tracked: c.TrackConfig(), Proven: c.To.ID}
	cause := strategy.Of(c.Intent).Switch(c)
	if cause == nil {
		cause = strategy.ConfirmServing(c.App, c.To.Info)
	}
	if cause == nil {
		cause = errors.Join(strategy.Of(c.Intent).Commit(c, 0), c.Undrain(c.To.Info))
	} else {
		serveErr, err := settle(c, nil)
		if err != nil {
			return errors.Join(cause, err)
		}
		cause = errors.Join(cause, serveErr)
	}
	return endLifecycle(c.Operation, effects, cause, c.To.ID+" runs in a new JVM, healthy, and loaded as declared",
		fmt.Sprintf("`%s` shows what serves; `%s` has the log", c.Command("status"), c.Command("logs")))
}

func endLifecycle(op *apps.Operation, effects release.Record, cause error, success, hint string) error {
	if cause == nil {
		return op.Succeed(effects, "%s", success)
	}
	code := map[release.Action]string{release.ActionStart: codes.StartFailed, release.ActionStop: codes.StopFailed,
		release.ActionRestart: codes.RestartFailed}[op.Action()]
	return op.Fail(fault.New(code, "the %s of %s failed: %w", op.Action(), op.App.Name, cause).
		WithHint("%s", hint).WithFindings(fault.From(cause).Findings...))
}
