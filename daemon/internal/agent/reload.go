package agent

import (
	"errors"
	"fmt"
	"slices"

	runner "oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// whyNotReload says why the live JVM cannot take this release, or returns "".
func (j *job) whyNotReload(m move, running runner.Process) string {
	switch {
	case running.PID == 0:
		return "no JVM runs"
	case !running.Reloads():
		return "the JVM was started under another strategy"
	case j.app.kept.Moved(running):
		return "the JVM was started with other ports, or another address"
	case m.final:
		return "the release is irreversible"
	case j.trial.Canary > 0:
		return "a canary needs a JVM of its own"
	}
	serving, files, err := j.app.Release(running.Release)
	if err != nil {
		return err.Error()
	}
	for _, change := range release.Diff(files, m.manifest) {
		if change.Layer != release.Biz {
			return fmt.Sprintf("the %s layer changes (%s)", change.Layer, change.Files()[0].Path)
		}
	}
	if err := mismatchOf(j.agent.look(j.app, serving, files, running, "")); err != nil {
		return "the JVM has drifted: " + fault.From(err).Findings[0].Message
	}
	return j.leaks(running)
}

// leaks has the JVM collect its garbage only once closed loaders pile up, since that pauses it.
func (j *job) leaks(running runner.Process) (tooMany string) {
	limit := j.app.config.Reload.MaxLeaked
	loaders, err := runner.AskLoaders(running)
	if err == nil && j.session != nil && loaders.Closed+loaders.Draining >= limit/2 {
		loaders, err = runner.CollectLoaders(j.app.config, running)
	}
	switch leaked := loaders.Closed + loaders.Draining; {
	case err != nil:
		return err.Error()
	case leaked >= limit:
		return fmt.Sprintf("the JVM has leaked %d class loaders", leaked)
	case leaked >= limit/2 && j.session != nil:
		j.note(fault.Finding{
			Code: "loaders_leaked", Severity: fault.SeverityWarning, Message: fmt.Sprintf("%d class loaders of earlier releases cannot be freed; at %d, the JVM is replaced", leaked, limit),
			Hint: "look for a thread, a ThreadLocal or a static registry that holds business objects",
		})
	}
	return ""
}

// byReload hands the release to the live JVM, and flips once that has proved it.
func (j *job) byReload(m move, running runner.Process) error {
	err := j.tendFront(running)
	if err == nil {
		err = j.drain(m.target)
	}
	if err == nil {
		err = j.handOver(running, m.target, m.manifest)
	}
	if err != nil {
		return err
	}
	return j.flip(m.target)
}

func (j *job) handOver(jvm runner.Process, info release.Info, manifest release.Manifest) error {
	j.step("reload %s", info.ID)
	path, err := j.session.NewBizPath(info)
	if err != nil {
		return err
	}
	watched := j.app.kept.Watch(jvm)
	if log := j.app.LogPath(info.ID); log != jvm.Spec.Log {
		applog.Note(log, fmt.Sprintf("handing release %s to pid %d, whose output goes on in %s", info.ID, jvm.PID, jvm.Spec.Log))
	}
	j.logOf = jvm.Spec.Release
	loaders, err := runner.Hand(j.app.config, jvm, path)
	if _, declined := errors.AsType[runner.Declined](err); !declined {
		j.untouched = false
	}
	if err != nil {
		return err
	}
	if j.oldJVM = true; loaders.Draining == 0 {
		j.dropBizPaths(path, jvm.Second)
	}
	j.app.mu.Lock()
	j.app.reported = proc.ID{} // what the log says of this JVM holds no longer
	j.app.mu.Unlock()
	if err := j.prove(watched, info, manifest); err != nil {
		return err
	}
	return j.app.kept.Next(jvm, j.app.launch(info, manifest))
}

// dropBizPaths spares the path that a standby uses. They are only links, so a failure can wait for the next reload.
func (j *job) dropBizPaths(inUse string, other *runner.Second) {
	var loaders runner.Loaders
	var err error
	if other != nil && other.Reloads() {
		loaders, err = runner.AskLoaders(other.Process)
	}
	if err == nil && loaders.Draining == 0 {
		_ = j.session.DropBizPaths(inUse, loaders.Directory)
	}
}

// reloadAgain hands the active release back. If the JVM will not have it, it is replaced.
func (j *job) reloadAgain(active release.Info, manifest release.Manifest) error {
	running, err := j.app.runner.Find()
	if err != nil || (running.PID != 0 && j.untouched) {
		return err
	}
	if running.PID != 0 && running.Reloads() {
		if err = j.handOver(running, active, manifest); err == nil {
			return nil
		}
		j.note(fault.Finding{Code: "other_strategy", Severity: fault.SeverityWarning, Message: "the JVM is replaced, since going back by a reload failed: " + err.Error()})
	}
	j.reloadFailed = true
	return j.serveAgain(active, manifest)
}

// inspectLoaders adds what only the JVM knows: of all the jars that it holds, which ones serve.
func (a *Agent) inspectLoaders(app *app, info release.Info, jvm runner.Process) []fault.Finding {
	loaders, err := runner.AskLoaders(jvm)
	if err != nil {
		return []fault.Finding{findingOf(err, "")}
	}
	if app.LeadsToBiz(loaders.Directory, info) {
		return nil
	}
	return []fault.Finding{{
		Code: "restart_due", Severity: fault.SeverityError, Path: loaders.Directory,
		Message: fmt.Sprintf("the JVM serves the business jars in %.300q, not those of %s", loaders.Directory, info.ID), Hint: "run `" + a.command(app, "restart") + "`",
	}}
}

// lacksReload recognises an application that was never made for the strategy.
func lacksReload(cause error) bool {
	return slices.ContainsFunc(fault.From(cause).Findings, func(f fault.Finding) bool { return f.Code == "no_reload" })
}
