package daemon

import (
	"context"
	"log/slog"
	"sync"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/audit/webhook"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/fleet"
	"oodrel/daemon/internal/monitor"
	"oodrel/daemon/internal/monitor/metrics"
	"oodrel/daemon/internal/releases"
	"oodrel/daemon/internal/server"
	"oodrel/internal/disk"
	"oodrel/release"
)

// services are those of one configuration, and what it takes to make those of the next.
type services struct {
	server.Services
	link *fleet.Link
	// observer is nil without a daemon.
	observer monitor.Observer
}

// openServices opens the state directory. The metrics are nil in a command that works without a daemon.
func openServices(cfg *config.Config, log, buildLog *slog.Logger, figures *metrics.Metrics) (s services, err error) {
	var observe func(release.Operation)
	if figures != nil {
		s.observer, observe = figures, figures.Operation
	}
	if s.Apps, err = apps.Open(cfg, apps.Options{FS: disk.Host(), Log: log, Daemon: figures != nil}); err != nil {
		return s, err
	}
	s.Audit = audit.NewRecorder(s.Apps)
	s.Releases = releases.New(s.Apps, s.Audit, observe)
	s.Builds = builds.New(cfg, s.Releases, s.Audit, buildLog, s.Apps.Daemon)
	s.link = fleet.NewLink(cfg.Fleet, log)
	return s.completed(), nil
}

// reloaded changes nothing: what has begun goes on with the services that it has. Only the last are closed.
func (s services) reloaded(cfg *config.Config) (_ services, err error) {
	if s.Apps, err = s.Apps.Reloaded(cfg); err != nil {
		return s, err
	}
	s.Audit = s.Audit.Reloaded(s.Apps)
	s.Releases = s.Releases.Reloaded(s.Apps, s.Audit)
	s.Builds = s.Builds.Reloaded(cfg, s.Releases, s.Audit)
	return s.completed(), nil
}

// completed adds the services that keep nothing from one configuration to the next.
func (s services) completed() services {
	s.Webhooks = webhook.NewNotifier(s.Apps, s.Audit)
	s.Monitor = monitor.New(s.Apps, s.Releases, s.Audit, s.observer)
	s.Fleet = fleet.New(s.Apps.Config, s.Releases, s.Monitor, s.link)
	return s
}

// watch does what the daemon does unasked, until ctx ends.
func (s services) watch(ctx context.Context) {
	var watching sync.WaitGroup
	watching.Go(func() { s.Fleet.Run(ctx) })
	watching.Go(func() { s.Webhooks.Run(ctx) })
	s.Monitor.Watch(ctx)
	watching.Wait()
}

func (s services) close() {
	s.link.Close()
	s.Builds.Close()
	s.Releases.Close()
}
