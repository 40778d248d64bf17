package agent

import (
	"errors"
	"fmt"

	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (j *job) stop(active release.Info) error {
	j.step("stop")
	logged := active.ID
	if logged == "" {
		logged = j.snapshot().Release
	}
	findings, err := j.app.runner.Stop(j.app.LogPath(logged))
	j.note(findings...)
	return err
}

func (a *app) launch(info release.Info, manifest release.Manifest) runner.Launch {
	adopted, _ := a.Adopted() // a tree does not count as intact without it
	return runner.Launch{
		Release: info.ID, Tree: a.TreePath(info), Jar: a.JarPath(info), Log: a.LogPath(info.ID), Files: manifest, Umask: adopted.Umask, Dir: adopted.Dir,
	}
}

// noteLastWorked comes before a JVM is stopped.
func (j *job) noteLastWorked(running runner.Process) {
	if j.app.kept != nil {
		j.lastWorked = j.app.kept.LastWorked(running)
	}
}

// startAndProve starts a release, and returns once its JVM is healthy and runs the declared bytes.
func (j *job) startAndProve(info release.Info, manifest release.Manifest) error {
	launch := j.app.launch(info, manifest)
	launch.Plain = j.plain
	if j.goingBack && j.lastWorked != nil && j.lastWorked.Tree == launch.Tree {
		launch.Again = j.lastWorked
		j.note(fault.Finding{
			Code: "earlier_options", Severity: fault.SeverityWarning, Message: info.ID + " was started with the options and environment that it last ran with, not the configured ones",
			Hint: "they may be why the start failed; correct them, then run `" + j.command("restart") + "`",
		})
	}
	j.step("start %s", info.ID)
	_ = j.session.DropBizPaths() // they are only links, and no JVM runs
	started, err := j.app.runner.Start(launch)
	if err == nil {
		err = j.prove(started, info, manifest)
	}
	if err != nil {
		return err
	}
	return j.app.runner.Supervise()
}

// prove returns once the JVM is healthy, warm, and runs the declared bytes.
func (j *job) prove(jvm *runner.Started, info release.Info, manifest release.Manifest) error {
	cfg := j.app.config
	j.step("wait for health")
	if err := runner.AwaitHealth(cfg, jvm); err != nil {
		if jvm.Alive() { // what it has loaded may be the cause
			j.agent.reportStart(j.app, jvm.Process, j.agent.look(j.app, info, manifest, jvm.Process, ""))
		}
		return err
	}
	if cfg.Health.Warmup != nil {
		j.step("warm up")
		if err := runner.WarmUp(cfg, jvm); err != nil {
			return err
		}
	}
	j.step("self-check")
	report := j.agent.look(j.app, info, manifest, jvm.Process, "")
	j.agent.reportStart(j.app, jvm.Process, report)
	if err := mismatchOf(report); err != nil {
		return err
	}
	for _, finding := range report.Findings {
		if finding.Severity != fault.SeverityInfo {
			j.note(finding)
		}
	}
	if cfg.Health.Smoke != nil {
		j.step("smoke test")
		if err := j.app.hooks().Smoke(j.app.launch(info, manifest), jvm.Process); err != nil {
			return err
		}
	}
	if !jvm.Alive() {
		return fmt.Errorf("the JVM exited just after it was healthy (%s)", jvm.Ending())
	}
	runner.Proved(jvm.Process)
	return nil
}

// settle brings the pointer and the process in line with the journal, from wherever an operation
// left them. It is both the way back from a failure and the recovery from a crash.
//
// A JVM that does not come up is serveErr, and final. If the pointer could not be put back, that
// is err, and the operation must stay open so that the next holder of the lock tries again.
func (j *job) settle(intent release.Intent) (serveErr, err error) {
	status, err := j.app.Status()
	if err != nil {
		return nil, err
	}
	j.aside.Wait()
	active := status.Active
	if intent.Stops && j.untouched {
		intent.Stops, intent.Serve = false, false
	}
	if intent.Stops && j.migrating == nil {
		// Even a JVM of the right release is stopped: it may have had its SIGTERM already.
		serveErr = j.stop(active)
	}
	if intent.Exchange != nil {
		// The links go before the pointer does, so that they never dangle.
		if err := j.session.UndoExchange(intent.Exchange); err != nil {
			return nil, err
		}
	}
	var manifest release.Manifest
	if serveErr == nil && intent.Serve {
		if manifest, serveErr = j.app.Manifest(active); serveErr == nil && !j.untouched {
			active, serveErr = j.intactTree(active, manifest)
		}
	}
	// A disk that takes no write is no reason to stay down, if the pointer leads where it should.
	if err = errors.Join(j.flip(active), j.session.SyncHome()); err != nil && len(j.app.InspectPointer(active)) > 0 {
		return nil, err
	}
	if serveErr == nil && intent.Serve {
		if serveErr = j.serve(intent, active, manifest); serveErr == nil {
			serveErr = j.confirmServing(active)
		}
	}
	j.undrainAfterFailure(active, serveErr == nil && (intent.Serve || !intent.Stops))
	return serveErr, err
}

func (j *job) serve(intent release.Intent, active release.Info, manifest release.Manifest) error {
	switch {
	case j.migrating != nil:
		return j.awaitMigrating(active, manifest)
	case intent.Hot == "":
		err := j.startAndProve(active, manifest)
		j.keepIfAlive(err)
		return err
	case j.app.kept == nil: // the configuration has changed since
		return j.restartActive(active, manifest)
	case intent.Hot == string(config.Reload):
		return j.reloadAgain(active, manifest)
	}
	return j.serveAgain(active, manifest)
}

func (j *job) restartActive(active release.Info, manifest release.Manifest) error {
	if err := j.stop(active); err != nil {
		return err
	}
	return j.serve(release.Intent{}, active, manifest)
}

// keepIfAlive leaves the active release's JVM under supervision although it failed its checks:
// there is nothing better to run, and it may yet recover, say when its database is back.
func (j *job) keepIfAlive(failure error) {
	if failure == nil {
		return
	}
	if process, err := j.app.runner.Find(); err == nil && process.PID != 0 {
		if err := j.app.runner.Supervise(); err != nil {
			j.agent.Log.Warn("the unhealthy JVM is not supervised", "app", j.app.name, "error", err)
		}
	}
}
