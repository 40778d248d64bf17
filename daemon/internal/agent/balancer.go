package agent

import (
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (a *app) hooks() runner.Hooks { return runner.Hooks{App: a.config, Account: a.account} }

// drain takes the host out of its balancer, if it has one.
func (j *job) drain(info release.Info) error {
	if j.app.config.Balancer == nil {
		return nil
	}
	j.step("drain")
	j.drained = true // one that fails may have done half of it
	if err := j.app.hooks().Drain(j.app.launch(info, nil)); err != nil {
		return fault.New(fault.Failed, "drain_failed", "%w", err).WithHint("mend balancer.drain or the balancer, then repeat this")
	}
	return nil
}

// undrain puts the host back, if this operation took it out.
func (j *job) undrain(info release.Info) error {
	if j.app.config.Balancer == nil || !j.drained {
		return nil
	}
	j.step("undrain")
	if err := j.app.hooks().Undrain(j.app.launch(info, nil)); err != nil {
		return fault.New(fault.Failed, "undrain_failed", "THE HOST MAY STILL BE OUT OF THE BALANCER: %w", err).WithHint("`%s` runs balancer.undrain again", j.command("start"))
	}
	j.drained = false
	return nil
}

// undrainAfterFailure only adds to a failure that is being reported already.
func (j *job) undrainAfterFailure(active release.Info, serves bool) {
	if !serves && j.drained && j.app.config.Balancer != nil {
		j.note(fault.Finding{Code: "left_drained", Severity: fault.SeverityWarning, Message: "the host stays out of the balancer", Hint: "the next start or activation puts it back"})
	} else if err := j.undrain(active); err != nil {
		j.note(findingOf(err, ""))
	}
}
