// Package releases holds the use cases that change an app or list its releases. Each checks its input,
// makes a plan and submits it. The policy refuses, and the activation handles the JVM.
package releases

import (
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/ops"
	"oodrel/release"
)

// Service serves the apps of one configuration.
type Service struct {
	Catalog
	audit *audit.Recorder
	*shared
}

// shared is what outlasts a reload of the configuration.
type shared struct {
	// observe hears of each operation that has ended, for the metrics. It is nil without a daemon.
	observe    func(release.Operation)
	operations ops.Runner[*operation]
	// decisions has a runner of its own: they wait for another operation, and a stopping daemon need not wait for them.
	decisions ops.Runner[*ops.Progress]
}

// New starts nothing.
func New(set *apps.Set, recorder *audit.Recorder, observe func(release.Operation)) *Service {
	first := &Service{shared: &shared{observe: observe, operations: ops.Runner[*operation]{Lasts: set.Daemon}}}
	return first.Reloaded(set, recorder)
}

// Reloaded serves another configuration. Operations that have begun are found through either. Only the last is closed.
func (s *Service) Reloaded(set *apps.Set, recorder *audit.Recorder) *Service {
	return &Service{Catalog: Catalog{set}, audit: recorder, shared: s.shared}
}

// HasOperated reports whether any operation was ever submitted.
func (s *Service) HasOperated() bool {
	open, ended := s.operations.Count()
	return open+ended > 0
}

// Close refuses further operations, waits for the running ones, and tidies up.
func (s *Service) Close() {
	s.apps.Leave()
	s.operations.Close()
	s.audit.Close(s.HasOperated())
	s.apps.Tidy()
}
