package strategy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

func init() { registered[config.BlueGreen] = blueGreen{} }

// blueGreen proves a second JVM, then moves the traffic to it.
type blueGreen struct{}

func (blueGreen) WhyNot(c *Change) string {
	if why := whyOneAtATime(c); why != "" {
		return why
	}
	if c.Final {
		return "the release is irreversible, so the old code must not run beside it"
	}
	return c.App.Kept.WhyNotBeside(c.Running)
}

func (blueGreen) Intent(bool) release.Intent {
	return release.Intent{Hot: string(config.BlueGreen), Serve: true}
}

func (blueGreen) Switch(c *Change) error {
	// The new JVM reads its configuration through the pointer. The old one has read its own.
	if changesShippedFiles(c) {
		if err := c.Flip(c.To.Info); err != nil {
			return err
		}
	}
	next, err := standUp(c, c.To, mayUseStandby(c))
	if why, collides := errors.AsType[jvm.CannotCoexist](err); collides {
		return restartInstead(c, string(why))
	}
	if err != nil {
		return err
	}
	if c.Trial.Canary > 0 {
		if err := runCanary(c, next); err != nil {
			return err
		}
	}
	// The host is drained only now, since a canary needs its traffic.
	if err := c.Drain(c.To.Info); err != nil {
		return err
	}
	if !next.Alive() { // a drain can take minutes
		return c.App.Kept.Watch(next).Exited()
	}
	if err := c.Flip(c.To.Info); err != nil {
		return err
	}
	if c.Reused {
		c.Tracked = c.To.Tracked()
	}
	if err := moveTraffic(c, next); err != nil {
		return err
	}
	return awaitWork(c, next)
}

func changesShippedFiles(c *Change) bool {
	active, _ := c.App.Manifest(c.Status.Active) // then every file counts as changed
	return slices.ContainsFunc(release.Diff(active, c.To.Manifest), func(change release.Change) bool {
		return strings.HasPrefix(change.Files()[0].Path, release.ShippedDir)
	})
}

// awaitWork does not hold up a return to the standby, whose work has run before. If that fails now, the JVM is unhealthy.
func awaitWork(c *Change, next jvm.Process) error {
	if c.Reused || !c.Running.Spec.Moves.Work || next.Facts().Spring == "" {
		return nil
	}
	c.Step("move the background work")
	return c.App.Kept.AwaitWork(next)
}

func restartInstead(c *Change, why string) error {
	if c.Trial.Canary > 0 {
		return fault.New(codes.CannotCoexist, "there can be no canary: %s", why).WithHint("leave --canary out, and it takes the restart path")
	}
	if err := c.App.Kept.EndSecond(); err != nil {
		return err
	}
	return switchInstead(c, config.Restart, why)
}

func (blueGreen) Commit(c *Change, wait time.Duration) error {
	if c.NewJVM || c.Action() == release.ActionRollback { // nobody wants that JVM to go on running
		return c.Retire(wait)
	}
	return c.Retire(wait + c.App.Config.BlueGreen.Standby)
}

// Restore gives the traffic back without a gap, where that can be done.
func (blueGreen) Restore(c *Change, active apps.Release) error {
	running, err := c.App.Runner.Find()
	if err != nil {
		return err
	}
	if !c.App.Config.Overlaps() || running.PID == 0 || running.Release != active.ID {
		return replace(c, active, running)
	}
	if c.Phase != phase.Staged {
		if err := moveTraffic(c, running); err != nil {
			return err // whichever JVM has the traffic must keep it
		}
	}
	return c.Retire(0)
}

// CanOverlap reports whether a new JVM could start beside the one that runs.
func CanOverlap(app *apps.App, running jvm.Process) bool {
	return app.Config.Overlaps() && app.Kept.WhyNotBeside(running) == ""
}

// replace gives the active release another JVM than the one that runs.
func replace(c *Change, active apps.Release, running jvm.Process) error {
	if !CanOverlap(c.App, running) {
		return stopAndStart(c, active)
	}
	next, err := standUp(c, active, true)
	if _, collides := errors.AsType[jvm.CannotCoexist](err); collides {
		return stopAndStart(c, active)
	}
	if err == nil {
		err = moveTraffic(c, next)
	}
	if err != nil && (running.Release != active.ID || running.PID != 0) {
		return err // whichever JVM has the traffic must keep it
	}
	return errors.Join(err, c.Retire(0)) // after a failure, the keeper goes on trying
}

// mayUseStandby lets only a rollback, which is in a hurry, have a JVM with yesterday's configuration.
func mayUseStandby(c *Change) bool {
	if c.Action() == release.ActionRollback {
		return true
	}
	running, _ := c.App.Runner.Find() // standUp reports a failure
	return !c.NewJVM && running.Second != nil && !c.App.Kept.Outdated(running.Second.Process) && len(c.App.ConfigDrift(c.To.Info, "")) == 0
}

// standUp returns a proven JVM of the release that has no traffic yet: the standby, or else a new one.
func standUp(c *Change, r apps.Release, useStandby bool) (jvm.Process, error) {
	running, err := c.App.Runner.Find()
	if err != nil {
		return running, err
	}
	if other := running.Second; useStandby && other != nil && other.Served && !other.Leaving && other.Tree == c.App.TreePath(r.Info) {
		c.Step("check the standby")
		if standbyServes(c, other.Process, r) {
			c.Reused = true
			return other.Process, nil
		}
	}
	if running.Second != nil {
		c.Step("stop pid %d, of %s", running.Second.PID, running.Second.Release)
		if err := c.App.Kept.EndSecond(); err != nil {
			return running, err
		}
	}
	c.Step("start %s beside %s", r.ID, running.Release)
	launch := c.App.Launch(r)
	launch.Plain = c.Plain
	started, err := c.App.Kept.StartBeside(launch)
	if err != nil {
		return running, err
	}
	err = c.Prove(started, r)
	if c.triesPlainly(started, err) {
		return standUp(c, r, false)
	}
	if _, failed := errors.AsType[jvm.StartFailure](err); failed {
		c.LeavesSecond = true
	}
	if err != nil {
		return started.Process, jvm.Collision(running, err)
	}
	noteOwnThreads(c, started.Process)
	return started.Process, jvm.CheckCoexists(running, started.Process)
}

// noteOwnThreads names the work that cannot be held, and so runs in both JVMs for a while.
func noteOwnThreads(c *Change, fresh jvm.Process) {
	for _, maker := range fresh.Facts().Threads {
		if library := maker.Source.Library(); library != "" && !release.IsOwnLibrary(fresh.Spec.Tree, library) {
			continue
		}
		path := maker.Source.Path()
		inTree, _ := strings.CutPrefix(path, fresh.Spec.Tree+"/")
		if strings.TrimSuffix(path, loader.ClassesSuffix) == fresh.Spec.Jar || (inTree != path && release.LayerOf(inTree) != release.Platform) {
			c.Note(fault.Finding{
				Code: codes.WorkNotHeld, Severity: fault.SeverityWarning,
				Message: fmt.Sprintf("%.200s, in %s, starts threads of its own; those run in both JVMs until the old one has ended", maker.Class, filepath.Base(path)),
				Hint:    "if that must not be, use @Scheduled, or the strategy restart",
			})
		}
	}
}

// standbyServes has the keeper hold on to the standby, and looks at it. It passed its warm-up and smoke test before.
func standbyServes(c *Change, standby jvm.Process, r apps.Release) bool {
	err := c.App.Kept.Share(standby, 0, "", 0)
	if err == nil {
		err = jvm.Probe(context.Background(), c.App.Config, standby)
	}
	if err == nil {
		err = apps.Mismatch(c.App.Look(r, standby, ""))
	}
	if err != nil {
		c.Note(fault.Finding{
			Code: codes.StandbyUnfit, Severity: fault.SeverityWarning, Message: "the standby JVM was not used: " + err.Error(),
			Hint: "a new one is started in its place",
		})
	}
	return err == nil
}

func moveTraffic(c *Change, to jvm.Process) error {
	c.Step("move the traffic")
	err := c.App.Kept.Promote(to)
	if !fault.Is(err, codes.NginxFailed) {
		c.Phase.Advance(phase.Switched)
	}
	return err
}
