package agent

import (
	"cmp"
	"errors"
	"fmt"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// submitWhole submits an action that concerns the whole application and takes no further input.
func (a *Agent) submitWhole(caller Caller, action release.Action, in api.Change, planner func(*job, release.Status) (plan, error)) (release.Operation, error) {
	if err := caller.requireWholeApp(action); err != nil {
		return release.Operation{}, err
	}
	return a.submit(order{caller: caller, action: action, change: in, plan: func(j *job) (plan, error) {
		status, err := j.status()
		if err != nil {
			return plan{}, err
		}
		return planner(j, status)
	}})
}

// Start starts the active release unless a JVM runs.
func (a *Agent) Start(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionStart, in, func(j *job, status release.Status) (plan, error) {
		running, err := j.app.runner.Find()
		if err != nil || running.PID == 0 || running.Foreign {
			return j.planRestart(status)
		}
		expected := status.Active
		if j.app.config.Strategy == config.Swap || expected.ID == "" { // the JVM lags on purpose, or was ejected
			expected.ID = running.Release
		}
		if err := j.confirmRunning(expected); err != nil {
			return plan{}, err
		}
		if j.app.checkUpstream(status, running) != nil {
			return j.planReconnect(status.Active, running), nil
		}
		if j.app.config.Balancer != nil {
			return plan{summary: "put the host back into its balancer", run: func() error {
				j.drained = true
				if err := j.undrain(status.Active); err != nil {
					return err
				}
				return j.finish(ending{outcome: release.OutcomeUnchanged, message: fmt.Sprintf("it is running already, as pid %d, and is in the balancer", running.PID)})
			}}, nil
		}
		return alreadySo("it is running already, as pid %d", running.PID)
	})
}

// Restart replaces whatever runs by a new JVM of the active release.
func (a *Agent) Restart(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionRestart, in, (*job).planRestart)
}

func (j *job) noActiveRelease() error {
	return fault.New(fault.Refused, "no_active_release", "%s has no active release", j.app.name).
		WithHint("`%s` makes the first one; `%s` takes in an existing installation", j.command("deploy v1 --dir TREE"), j.agent.adoptCommand(j.app))
}

func (j *job) planRestart(status release.Status) (plan, error) {
	active := status.Active
	if active.ID == "" {
		return plan{}, j.noActiveRelease()
	}
	j.aim(active.ID, nil)
	if _, err := j.checkHome(status); err != nil {
		return plan{}, err
	}
	running, err := j.checkStart()
	if err != nil {
		return plan{}, err
	}
	manifest, err := j.app.Manifest(active)
	return plan{summary: string(j.snapshot().Action) + " " + active.ID, run: func() error {
		// A tree that cannot be rebuilt is found out while the old JVM still serves.
		active, err := j.intactTree(active, manifest)
		if err != nil {
			return err
		}
		if err := j.placeJar(active, manifest, false); err != nil {
			return err
		}
		j.noteLastWorked(running)
		if j.app.config.Overlaps() && j.app.kept.WhyNotBeside(running) == "" {
			return j.restartBeside(active, manifest)
		}
		if running.PID != 0 {
			if err := j.tryNginx(active); err != nil {
				return err
			}
		}
		return j.runLifecycle(release.Intent{Stops: true, Serve: true}, active.ID+" is running, healthy, and loaded as declared",
			fmt.Sprintf("`%s` has its log; `%s` goes back to the release before", j.command("logs"), j.command("rollback")))
	}}, err
}

// Stop stops the application until somebody starts or activates it.
func (a *Agent) Stop(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionStop, in, func(j *job, status release.Status) (plan, error) {
		running, err := j.app.runner.Find()
		switch {
		case err != nil:
			return plan{}, err
		case running.PID == 0 && running.Tree == "" && !status.Wanted:
			return alreadySo("it is not running")
		case status.Active.ID == "" && running.Tree == "" && ejected(status) == "":
			return plan{}, j.noActiveRelease()
		}
		j.aim(cmp.Or(status.Active.ID, ejected(status)), nil)
		return plan{summary: "stop " + j.app.name, run: func() error {
			return j.runLifecycle(release.Intent{Stops: true}, "stopped, until it is started or activated", "`"+j.command("status")+"` shows what runs")
		}}, j.app.runner.CheckStop(running)
	})
}

// ejected names the release that has just been handed back, whose JVM may still read from the state.
func ejected(status release.Status) string {
	if last := status.LastChange; last != nil && last.Action == release.ActionEject {
		return last.From
	}
	return ""
}

// runLifecycle journals what is wanted, then makes it so in the very way that recovery would.
func (j *job) runLifecycle(intent release.Intent, success, hint string) error {
	status, err := j.app.Status()
	if err != nil {
		return err
	}
	intent.Drains = j.app.config.Balancer != nil
	if err := j.begin(intent, release.Record{Wanted: &intent.Serve}); err != nil {
		return j.abandon(err)
	}
	var effects release.Record
	if intent.Serve {
		effects.Tracked, effects.Proven = j.trackConfig(), status.Active.ID
	}
	if running, _ := j.app.runner.Find(); running.PID != 0 { // settle reports a failure
		if err := j.drain(status.Active); err != nil {
			j.undrainAfterFailure(status.Active, true)
			return j.finish(ending{outcome: release.OutcomeFailed, err: err, effects: release.Record{Wanted: &status.Wanted}})
		}
	}
	j.drained = false // a failure to put it back is this operation's own
	serveErr, err := j.settle(intent)
	if err != nil {
		return err
	}
	if serveErr != nil && j.lastWorked != nil {
		j.goingBack = true
		againErr, err := j.settle(intent)
		serveErr = errors.Join(serveErr, againErr, err)
		if againErr == nil && err == nil {
			serveErr = fmt.Errorf("%s serves again with its earlier options, since with the configured ones: %w", status.Active.ID, serveErr)
		}
	}
	if status.Active.ID == "" { // the last JVM of an ejected release has let go of its jar
		_ = j.session.SweepHomeJars(j.app.retention()) // `prune` reports a failure
	}
	if j.drained = intent.Serve; serveErr == nil {
		serveErr = j.undrain(status.Active)
	}
	return j.endLifecycle(effects, serveErr, success, hint)
}

// restartBeside is a restart without a gap.
func (j *job) restartBeside(active release.Info, manifest release.Manifest) error {
	intent := j.intentOf(config.BlueGreen, true)
	if err := j.begin(intent, release.Record{Wanted: new(true)}); err != nil {
		return j.abandon(err)
	}
	j.untouched = true
	effects := release.Record{Tracked: j.trackConfig(), Proven: active.ID}
	jvm, cause := j.standUp(active, manifest, false)
	if cause == nil {
		cause = j.cutOver(active, jvm)
	}
	if cause == nil {
		cause = j.confirmServing(active)
	}
	if cause == nil {
		cause = errors.Join(j.retire(0), j.undrain(active))
	} else if serveErr, err := j.settle(intent); err != nil {
		return errors.Join(cause, err)
	} else {
		cause = errors.Join(cause, serveErr)
	}
	return j.endLifecycle(effects, cause, active.ID+" runs in a new JVM, healthy, and loaded as declared", "`"+j.command("status")+"` shows what serves; `"+j.command("logs")+"` has the log")
}

func (j *job) endLifecycle(effects release.Record, cause error, success, hint string) error {
	if cause == nil {
		return j.succeed(effects, "%s", success)
	}
	action := j.snapshot().Action
	failure := fault.New(fault.Failed, string(action)+"_failed", "the %s of %s failed: %w", action, j.app.name, cause).
		WithHint("%s", hint).WithFindings(fault.From(cause).Findings...)
	return j.finish(ending{outcome: release.OutcomeFailed, err: failure})
}
