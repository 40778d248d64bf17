package activation

import (
	"errors"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
)

// settle brings the pointer and the JVM in line with the journal, from wherever an operation left them.
// It is both the way back from a failure and the recovery from a crash. migrating is nil, or the JVM
// of an irreversible release, which must not be stopped.
//
// A JVM that does not come up is serveErr, and final. If the pointer could not be put back, that
// is err, and the operation must stay open so that the next holder of the lock tries again.
func settle(c *strategy.Change, migrating *jvm.Started) (serveErr, err error) {
	status, err := c.App.Status()
	if err != nil {
		return nil, err
	}
	c.Aside.Wait()
	active, intent := apps.Release{Info: status.Active}, c.Intent
	if intent.Stops && c.Phase == phase.Staged { // nothing was stopped
		intent.Stops, intent.Serve = false, false
	}
	if intent.Stops && migrating == nil {
		// Even a JVM of the right release is stopped: it may have had its SIGTERM already.
		serveErr = c.Stop(active.Info)
	}
	if intent.Exchange != nil {
		// The links go before the pointer does, so that they never dangle.
		if err := c.Session.UndoExchange(intent.Exchange); err != nil {
			return nil, err
		}
	}
	if serveErr == nil && intent.Serve {
		active.Manifest, serveErr = c.App.Manifest(active.Info)
	}
	if serveErr == nil && intent.Serve && c.Phase != phase.Staged {
		serveErr = c.IntactTree(&active)
	}
	err = errors.Join(c.Flip(active.Info), c.Session.SyncHome())
	// A disk that takes no write is no reason to stay down, if the pointer leads where it should.
	if err != nil && len(c.App.InspectPointer(active.Info)) > 0 {
		return nil, err
	}
	if serveErr == nil && intent.Serve {
		serveErr = serve(c, active, migrating)
	}
	if serveErr == nil && intent.Serve {
		serveErr = strategy.ConfirmServing(c.App, active.Info)
	}
	c.UndrainAfterFailure(active.Info, serveErr == nil && (intent.Serve || !intent.Stops))
	return serveErr, err
}

func serve(c *strategy.Change, active apps.Release, migrating *jvm.Started) error {
	if migrating == nil {
		return strategy.Of(c.Intent).Restore(c, active)
	}
	if err := c.Prove(migrating, active); err != nil {
		c.KeepIfAlive()
		return err
	}
	return c.App.Runner.Supervise()
}

// Repoint puts the pointer where the journal has it, and leaves the JVM alone.
func Repoint(op *apps.Operation) error {
	_, err := settle(&strategy.Change{Operation: op}, nil)
	return err
}

// lastWorked returns the command of the JVM that runs, if the configuration has changed since it started.
func lastWorked(app *apps.App, running jvm.Process) *keeper.Spec {
	if app.Kept == nil {
		return nil
	}
	return app.Kept.LastWorked(running)
}
