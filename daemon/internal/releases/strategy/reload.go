package strategy

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/reloadable"
)

func init() { registered[config.Reload] = reload{} }

// reload proves a new generation beside the old one, in the live JVM, then has it take over.
type reload struct{}

func (reload) WhyNot(c *Change) string {
	switch why := whyOneAtATime(c); {
	case why != "":
		return why
	case c.Running.PID == 0:
		return "no JVM runs"
	case c.Final:
		return "the release is irreversible, so the old code must not run beside it"
	case c.Trial.Canary > 0:
		return "a canary needs a JVM of its own"
	}
	serving, err := c.App.Load(c.Running.Release)
	if err != nil {
		return err.Error()
	}
	if why := cmp.Or(reloadable.PlatformChange(serving.Manifest, c.To.Manifest), whyNotByFiles(c, serving, c.To), c.App.Kept.WhyNoReload(c.Running)); why != "" {
		return why
	}
	if mismatches := c.App.Look(serving, c.Running, "").Mismatches(); len(mismatches) > 0 {
		return "the JVM has drifted: " + mismatches[0].Message
	}
	return whyNotInJVM(c, c.Running)
}

func whyNotByFiles(c *Change, from, to apps.Release) string {
	open := c.Open
	if open == nil {
		open = c.App.Open
	}
	libraries, err := c.App.Kept.Libraries(from.Manifest, open, false)
	if err != nil {
		return err.Error()
	}
	if why := libraries.WhyNot(from.Manifest, to.Manifest, open); why != "" || c.Running.Facts().Serving.Number != 0 {
		return why
	}
	return libraries.WhyNoStart(from.Manifest, open)
}

// whyNotInJVM has the JVM collect its garbage only once retired loaders pile up, since that pauses it.
func whyNotInJVM(c *Change, running jvm.Process) string {
	limit := c.App.Config.Reload.MaxLeaked
	suspicious := max(1, limit/2)
	if c.Session == nil { // a dry run
		suspicious = 0
	}
	switch leaked, err := c.App.Kept.Inspect(running, suspicious); {
	case err != nil:
		return err.Error()
	case leaked >= limit:
		return fmt.Sprintf("the JVM has leaked %d class loaders", leaked)
	case leaked >= suspicious && c.Session != nil:
		c.Note(fault.Finding{
			Code: codes.LoadersLeaked, Severity: fault.SeverityWarning,
			Message: fmt.Sprintf("%d class loaders of earlier releases cannot be freed; at %d, the JVM is replaced", leaked, limit),
			Hint:    "look for a thread, a ThreadLocal or a static registry of a library that holds the application's objects",
		})
	}
	return ""
}

func (reload) Intent(bool) release.Intent {
	return release.Intent{Hot: string(config.Reload), Serve: true}
}

func (reload) Switch(c *Change) error {
	if err := TendFront(c.App, c.Running); err != nil {
		return err
	}
	candidate, err := loadBeside(c, c.Running, c.To)
	if why, obstructed := errors.AsType[jvm.CannotReload](err); obstructed {
		return replaceInstead(c, string(why))
	}
	if err != nil {
		return err
	}
	if err := c.Drain(c.To.Info); err != nil {
		return err
	}
	if err := c.Flip(c.To.Info); err != nil {
		return err
	}
	return takeOver(c, candidate, c.To)
}

// loadBeside returns a proven generation of the release that has no traffic yet.
func loadBeside(c *Change, process jvm.Process, r apps.Release) (jvm.Process, error) {
	c.Step("reload %s", r.ID)
	if log := c.App.LogPath(r.ID); log != process.Spec.Log {
		// The console makes a link of the command.
		command := fmt.Sprintf("oodrel logs --app %s --release %s --at %d", c.App.Name, process.Spec.Release, applog.End(process.Spec.Log, os.Open))
		applog.Note(log, fmt.Sprintf("loading release %s into pid %d, whose output goes on in %s: `%s`", r.ID, process.PID, process.Spec.Log, command))
		applog.Note(process.Spec.Log, "loading release "+r.ID)
	}
	c.LogOf = process.Spec.Release
	started, err := c.App.Kept.Load(process, c.App.Launch(r))
	if err != nil {
		return process, err
	}
	c.App.Reported.Store(nil) // the log is to say what this generation has loaded
	if err := c.Prove(started, r); err != nil {
		return started.Process, jvm.Obstructed(started.Process, err)
	}
	return started.Process, c.App.Kept.CheckCandidate(started.Process)
}

func takeOver(c *Change, candidate jvm.Process, r apps.Release) error {
	c.Step("move the traffic")
	c.Phase.Advance(phase.Switched)
	if err := c.App.Kept.Serve(candidate); err != nil {
		return err
	}
	if err := c.App.Kept.Next(candidate, c.App.Launch(r)); err != nil {
		return err
	}
	c.Step("move the background work")
	return c.App.Kept.AwaitWork(candidate)
}

// replaceInstead goes the first other way that can take the change.
func replaceInstead(c *Change, why string) error {
	if err := c.App.Kept.Discard(c.Running); err != nil {
		return err
	}
	c.LogOf = ""
	others := c.App.Config.Strategies()[1:]
	return switchInstead(c, others[slices.IndexFunc(others, func(other config.Strategy) bool { return registered[other].WhyNot(c) == "" })], why)
}

func (reload) Commit(*Change, time.Duration) error { return nil }

// Restore ends the candidate. If that has taken over, it reloads the active release, or else replaces the JVM.
func (reload) Restore(c *Change, active apps.Release) error {
	if c.App.Kept == nil { // the configuration has changed since
		return stopAndStart(c, active)
	}
	running, err := c.App.Runner.Find()
	if err != nil {
		return err
	}
	if running.PID != 0 {
		err := reloadBack(c, running, active)
		if err == nil {
			return nil
		}
		message := "the JVM is replaced, since going back by a reload failed: " + err.Error()
		c.Note(fault.Finding{Code: codes.OtherStrategy, Severity: fault.SeverityWarning, Message: message})
		if running, err = c.App.Runner.Find(); err != nil {
			return err
		}
	}
	return replace(c, active, running)
}

func reloadBack(c *Change, running jvm.Process, active apps.Release) error {
	if err := c.App.Kept.Discard(running); err != nil || c.Phase == phase.Staged {
		return err
	}
	facts := running.Facts()
	switch serving := cmp.Or(facts.Serving.Tree, running.Tree); {
	case serving == c.App.TreePath(active.Info) && running.Tree == serving:
		return nil
	case facts.Serving.Number == 0:
		return errors.New("the JVM was not started for reloads")
	}
	candidate, err := loadBeside(c, running, active)
	if err != nil {
		return errors.Join(err, c.App.Kept.Discard(running))
	}
	return takeOver(c, candidate, active)
}
