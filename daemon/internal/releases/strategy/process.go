package strategy

import (
	"cmp"
	"fmt"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Stop returns once no JVM runs.
func (c *Change) Stop(active release.Info) error {
	c.Step("stop")
	findings, err := c.App.Runner.Stop(c.App.LogPath(cmp.Or(active.ID, c.Snapshot().Release)))
	c.Note(findings...)
	return err
}

// start returns once the release's JVM is proved, and supervised.
func (c *Change) start(r apps.Release) error {
	launch := c.App.Launch(r)
	launch.Plain = c.Plain
	if c.Again != nil && c.Again.Tree == launch.Tree {
		launch.Again = c.Again
		hint := "they may be why the start failed; correct them, then run `" + c.Command("restart") + "`"
		if c.Running.Adopted {
			hint = "that is how it was adopted; only if the failure is not the new release's, look for what run.java_options or run.env lack"
		}
		c.Note(fault.Finding{
			Code: codes.EarlierOptions, Severity: fault.SeverityWarning,
			Message: r.ID + " was started with the options and environment that it last ran with, not the configured ones",
			Hint:    hint,
		})
	}
	c.Step("start %s", r.ID)
	started, err := c.App.Runner.Start(launch)
	if err != nil {
		return err
	}
	err = c.Prove(started, r)
	if c.triesPlainly(started, err) {
		if err := c.Stop(r.Info); err != nil {
			return err
		}
		return c.start(r)
	}
	if err != nil {
		return err
	}
	return c.App.Runner.Supervise()
}

// triesPlainly reports a start that is to be repeated without the class loaders that a reload takes.
func (c *Change) triesPlainly(started *jvm.Started, failure error) bool {
	if c.Plain || !jvm.FailedBySharing(started.Process, failure) {
		return false
	}
	c.Plain = true
	c.Note(fault.Finding{
		Code: codes.OtherStrategy, Severity: fault.SeverityWarning,
		Message: fmt.Sprintf("it is started plainly, and takes no reload, since with the libraries in a class loader of their own %.600s", failure),
		Hint:    "if that remains so, the strategy bluegreen saves the first try",
	})
	return true
}

// Prove returns once the JVM is healthy, warm, and runs the declared bytes.
func (c *Change) Prove(started *jvm.Started, r apps.Release) error {
	cfg := c.App.Config
	c.Step("wait for health")
	if err := jvm.AwaitHealth(cfg, started); err != nil {
		if started.Alive() { // what it has loaded may be the cause
			c.App.ReportStart(started.Process, c.App.Look(r, started.Process, ""))
		}
		return err
	}
	if started.Unseen != nil {
		c.Note(fault.Finding{
			Code: codes.StartUnseen, Severity: fault.SeverityWarning,
			Message: "the end of the start could not be seen, so the JVM was only watched for a while: " + started.Unseen.Error(),
			Hint:    "`" + c.Command("doctor") + "` shows how to add oodrel's runtime",
		})
	}
	if cfg.Health.Warmup != nil {
		c.Step("warm up")
		if err := jvm.WarmUp(cfg, started); err != nil {
			return err
		}
	}
	c.Step("self-check")
	report := c.App.Look(r, started.Process, "")
	c.App.ReportStart(started.Process, report)
	if err := apps.Mismatch(report); err != nil {
		return err
	}
	for _, finding := range report.Findings {
		if finding.Severity != fault.SeverityInfo {
			c.Note(finding)
		}
	}
	if cfg.Health.Smoke != nil {
		c.Step("smoke test")
		if err := c.App.Hooks().Smoke(c.App.Launch(r), started.Process); err != nil {
			return err
		}
	}
	if !started.Alive() {
		return fmt.Errorf("the JVM exited just after it was healthy (%s)", started.Ending())
	}
	if c.App.Kept != nil {
		c.App.Kept.Proved(started.Process)
	}
	return nil
}

// KeepIfAlive leaves the active release's JVM under supervision although it failed its checks:
// there is nothing better to run, and it may yet recover, say when its database is back.
func (c *Change) KeepIfAlive() {
	if process, err := c.App.Runner.Find(); err != nil || process.PID == 0 {
		return
	}
	if err := c.App.Runner.Supervise(); err != nil {
		c.App.Host.Log.Warn("the unhealthy JVM is not supervised", "app", c.App.Name, "error", err)
	}
}

// Retire lets the second JVM go. Unless it stands by, the answer waits for its end, but the lock does not.
func (c *Change) Retire(standby time.Duration) error {
	if c.App.Kept == nil {
		return nil
	}
	c.AfterUnlock = nil
	if standby == 0 && !c.Reused && !c.LeavesSecond {
		c.AfterUnlock = c.awaitAlone
	}
	return c.App.Kept.Retire(standby)
}

func (c *Change) awaitAlone() {
	if running, _ := c.App.Runner.Find(); running.Second == nil { // AwaitAlone would report a failure
		return
	}
	c.Step("drain and stop the other JVM")
	if err := c.App.Kept.AwaitAlone(); err != nil {
		c.Note(fault.Finding{Code: codes.NotTidied, Severity: fault.SeverityWarning, Message: err.Error(), Hint: "`" + c.Command("status") + "` shows what runs"})
	}
	c.EndStep()
	c.Update(func(operation *release.Operation) { operation.Finished = time.Now().UTC() })
}
