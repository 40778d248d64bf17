package strategy

import (
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func init() { registered[config.Restart] = restart{} }

// restart stops the JVM, flips the pointer and starts another. It can take any change.
type restart struct{}

func (restart) WhyNot(*Change) string { return "" }

func (restart) Intent(serve bool) release.Intent { return release.Intent{Stops: true, Serve: serve} }

func (restart) Switch(c *Change) error {
	if err := TryNginx(c.App, c.To.Info); err != nil {
		return err
	}
	if err := c.Drain(c.To.Info); err != nil {
		return err
	}
	stopErr := c.Stop(c.Status.Active)
	if stopErr != nil && c.Running.Alive() {
		return fault.New(codes.StopFailed, "pid %d still runs: %w", c.Running.PID, stopErr).
			WithHint("mend the stop command, then `%s`", c.Command("activate "+c.To.ID))
	}
	c.Phase.Advance(phase.Switched)
	if stopErr != nil {
		return stopErr
	}
	if err := c.Flip(c.To.Info); err != nil {
		return err
	}
	if c.Final {
		// From its first instruction on, recovery too must keep to this release.
		c.Phase.Advance(phase.Committed)
		if err := c.Session.Record(release.Record{Live: &release.Live{Release: c.To.ID}, Wanted: new(true)}); err != nil {
			return err
		}
	}
	return c.start(c.To)
}

func (restart) Commit(*Change, time.Duration) error { return nil }

// Restore counts on the intent's Stops: recovery has stopped whatever ran before it put the pointer back.
func (restart) Restore(c *Change, active apps.Release) error {
	err := c.start(active)
	if err != nil {
		c.KeepIfAlive()
	}
	return err
}

// stopAndStart is the last resort of the strategies that stop nothing beforehand.
func stopAndStart(c *Change, active apps.Release) error {
	if err := c.Stop(active.Info); err != nil {
		return err
	}
	return restart{}.Restore(c, active)
}

// TryNginx comes before a JVM is stopped whose successor nginx will have to be told of.
func TryNginx(app *apps.App, info release.Info) error {
	if app.Kept == nil {
		return nil
	}
	return app.Kept.Nginx.TryReload(app.LogPath(info.ID))
}
