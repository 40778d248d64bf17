package strategy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

func init() { registered[config.Reload] = reload{} }

// reload hands the business jars to the live JVM, and flips once that has proved them.
type reload struct{}

func (reload) WhyNot(c *Change) string {
	switch why := whyOneAtATime(c); {
	case why != "":
		return why
	case c.Running.PID == 0:
		return "no JVM runs"
	case !c.Running.Reloads():
		return "the JVM was started under another strategy"
	case c.App.Kept.Moved(c.Running):
		return "the JVM was started with other ports, or another address"
	case c.Final:
		return "the release is irreversible"
	case c.Trial.Canary > 0:
		return "a canary needs a JVM of its own"
	}
	serving, err := c.App.Load(c.Running.Release)
	if err != nil {
		return err.Error()
	}
	for _, change := range release.Diff(serving.Manifest, c.To.Manifest) {
		if change.Layer != release.Biz {
			return fmt.Sprintf("the %s layer changes (%s)", change.Layer, change.Files()[0].Path)
		}
	}
	if mismatches := c.App.Look(serving, c.Running, "").Mismatches(); len(mismatches) > 0 {
		return "the JVM has drifted: " + mismatches[0].Message
	}
	return leaks(c, c.Running)
}

func (reload) Intent(bool) release.Intent {
	return release.Intent{Hot: string(config.Reload), Serve: true}
}

func (reload) Switch(c *Change) error {
	if err := TendFront(c.App, c.Running); err != nil {
		return err
	}
	if err := c.Drain(c.To.Info); err != nil {
		return err
	}
	if err := handOver(c, c.Running, c.To); err != nil {
		return err
	}
	c.Tracked = c.Status.Active.Tracked() // a JVM that goes on keeps the configuration that it has read
	return c.Flip(c.To.Info)
}

func (reload) Commit(*Change, time.Duration) error { return nil }

// Restore hands the active release back. If the JVM will not have it, it is replaced.
func (reload) Restore(c *Change, active apps.Release) error {
	if c.App.Kept == nil { // the configuration has changed since
		return stopAndStart(c, active)
	}
	running, err := c.App.Runner.Find()
	if err != nil || (running.PID != 0 && c.Phase == phase.Staged) {
		return err
	}
	if running.PID != 0 && running.Reloads() {
		err := handOver(c, running, active)
		if err == nil {
			return nil
		}
		message := "the JVM is replaced, since going back by a reload failed: " + err.Error()
		c.Note(fault.Finding{Code: codes.OtherStrategy, Severity: fault.SeverityWarning, Message: message})
	}
	if running, err = c.App.Runner.Find(); err != nil {
		return err
	}
	return replace(c, active, running)
}

// checkReloadable applies whichever strategy the change takes, since the next JVM is started for reloads.
func checkReloadable(c *Change) error {
	isLoose := func(f release.File) bool { return f.Layer() == release.Platform && !loader.IsArchive(f.Path) }
	if i := slices.IndexFunc(c.To.Manifest, isLoose); i >= 0 { // lib/ itself cannot be on the class path
		c.Note(fault.Finding{
			Code: codes.LooseFileUnseen, Severity: fault.SeverityWarning, Path: c.To.Manifest[i].Path,
			Message: "under reload, the JVM does not see loose files of the platform, such as " + c.To.Manifest[i].Path,
			Hint:    "put them into a jar, or into a directory such as config/ on loader_path",
		})
	}
	next := c.To
	next.Tree = cmp.Or(next.Tree, next.ID)
	return c.App.Kept.CheckLaunch(c.App.Launch(next))
}

// leaks has the JVM collect its garbage only once closed loaders pile up, since that pauses it.
func leaks(c *Change, running jvm.Process) (tooMany string) {
	limit := c.App.Config.Reload.MaxLeaked
	loaders, err := jvm.AskLoaders(running)
	if err == nil && c.Session != nil && loaders.Closed+loaders.Draining >= limit/2 {
		loaders, err = jvm.CollectLoaders(c.App.Config, running)
	}
	switch leaked := loaders.Closed + loaders.Draining; {
	case err != nil:
		return err.Error()
	case leaked >= limit:
		return fmt.Sprintf("the JVM has leaked %d class loaders", leaked)
	case leaked >= limit/2 && c.Session != nil:
		c.Note(fault.Finding{
			Code: codes.LoadersLeaked, Severity: fault.SeverityWarning,
			Message: fmt.Sprintf("%d class loaders of earlier releases cannot be freed; at %d, the JVM is replaced", leaked, limit),
			Hint:    "look for a thread, a ThreadLocal or a static registry that holds business objects",
		})
	}
	return ""
}

func handOver(c *Change, process jvm.Process, r apps.Release) error {
	c.Step("reload %s", r.ID)
	path, err := c.Session.NewBizPath(r.Info)
	if err != nil {
		return err
	}
	watched := c.App.Kept.Watch(process)
	if log := c.App.LogPath(r.ID); log != process.Spec.Log {
		applog.Note(log, fmt.Sprintf("handing release %s to pid %d, whose output goes on in %s", r.ID, process.PID, process.Spec.Log))
	}
	c.LogOf = process.Spec.Release
	loaders, err := jvm.Hand(c.App.Config, process, path)
	if _, declined := errors.AsType[jvm.Declined](err); !declined {
		c.Phase.Advance(phase.Switched)
	}
	if err != nil {
		return err
	}
	c.Reused = true
	if loaders.Draining == 0 {
		dropBizPaths(c, path, process.Second)
	}
	c.App.Reported.Store(nil) // what the log says of this JVM holds no longer
	if err := c.Prove(watched, r); err != nil {
		return err
	}
	return c.App.Kept.Next(process, c.App.Launch(r))
}

// dropBizPaths spares the path that a standby uses. They are only links, so a failure can wait for the next reload.
func dropBizPaths(c *Change, inUse string, other *jvm.Second) {
	var loaders jvm.Loaders
	var err error
	if other != nil && other.Reloads() {
		loaders, err = jvm.AskLoaders(other.Process)
	}
	if err == nil && loaders.Draining == 0 {
		_ = c.Session.DropBizPaths(inUse, loaders.Directory)
	}
}

// LacksReload recognises an application that was never made for the strategy.
func LacksReload(cause error) bool {
	return slices.ContainsFunc(fault.From(cause).Findings, func(f fault.Finding) bool { return f.Code == codes.NoReload })
}
