package agent

import (
	"fmt"

	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// checkUpstream does not judge while an operation may be moving nginx.
func (a *app) checkUpstream(status release.Status, jvm runner.Process) error {
	if a.kept == nil || status.Changing() {
		return nil
	}
	return a.kept.CheckUpstream(jvm)
}

// inspectReach notices a healthy JVM that no client can reach.
func (a *Agent) inspectReach(app *app, status release.Status, jvm runner.Process) []fault.Finding {
	if err := runner.CheckFront(jvm); err != nil {
		return []fault.Finding{{
			Code: "front_down", Severity: fault.SeverityError, Message: err.Error(),
			Hint: "the daemon mends this by itself, and so does `" + a.command(app, "recover") + "`; " + app.RunDir() + "/keeper.log says why it cannot",
		}}
	}
	if err := app.checkUpstream(status, jvm); err != nil {
		return []fault.Finding{{
			Code: "nginx_astray", Severity: fault.SeverityError, Message: err.Error(),
			Hint: "once nginx runs and `nginx -t` passes, `" + a.command(app, "start") + "` points it at the JVM",
		}}
	}
	return nil
}

// tendFront replaces a killed keeper, since there may be no daemon to do it, and fails if the front stays down.
func (j *job) tendFront(jvm runner.Process) error {
	if runner.CheckFront(jvm) == nil {
		return nil
	}
	err := j.app.runner.Tend(jvm.Spec.Log)
	if err == nil {
		jvm, err = j.app.runner.Find()
	}
	if err == nil {
		err = runner.CheckFront(jvm)
	}
	if err != nil {
		return fault.New(fault.Failed, "front_down", "%w", err).WithHint("%s/keeper.log says why", j.app.RunDir())
	}
	return nil
}

// tryNginx comes before a JVM is stopped whose successor nginx will have to be told of.
func (j *job) tryNginx(info release.Info) error {
	if j.app.kept == nil {
		return nil
	}
	return j.app.kept.TryNginx(j.app.LogPath(info.ID))
}

// planReconnect is `start` for a JVM that runs, but that nginx does not lead to.
func (j *job) planReconnect(active release.Info, jvm runner.Process) plan {
	return plan{summary: "point nginx at the JVM", run: func() error {
		j.step("point nginx at pid %d", jvm.PID)
		err := j.app.runner.Supervise()
		if other := jvm.Second; err == nil && other != nil && other.Until.IsZero() { // it was kept for nginx's sake
			err = j.retire(0)
		}
		if j.drained = true; err == nil {
			err = j.undrain(active)
		}
		if err != nil {
			return j.finish(ending{outcome: release.OutcomeFailed, err: err})
		}
		if err := j.app.kept.CheckUpstream(jvm); err != nil {
			j.note(fault.Finding{Code: "nginx_astray", Severity: fault.SeverityWarning, Message: err.Error(), Hint: "start nginx"})
		}
		return j.finish(ending{outcome: release.OutcomeUnchanged, message: fmt.Sprintf("it is running already, as pid %d, and nginx's upstream now leads to it", jvm.PID)})
	}}
}
