// Package monitor observes: the status, the self-check and the reports, and the watcher that repeats them in the daemon.
package monitor

import (
	"sync"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/release"
	"oodrel/selfcheck"
)

// Operations is what the monitor needs of whoever changes the apps.
type Operations interface {
	Recover(auth.Caller, api.Change) (release.Operation, error)
	Escalate(app string) (release.Operation, error)
	Running(id string) *release.Operation
	Idle() bool
}

// Observer hears of results, for the metrics.
type Observer interface {
	Check(app string, report selfcheck.Report, stopped bool)
	Health(app string, healthy bool)
}

// Monitor observes the apps of one configuration.
type Monitor struct {
	apps       *apps.Set
	operations Operations
	audit      *audit.Recorder
	observer   Observer
	// seen has an entry for each app.
	seen map[string]*seen
}

// New starts nothing. The observer is nil without a daemon.
func New(set *apps.Set, operations Operations, recorder *audit.Recorder, observer Observer) *Monitor {
	m := &Monitor{apps: set, operations: operations, audit: recorder, observer: observer, seen: map[string]*seen{}}
	for name := range set.ByName {
		m.seen[name] = &seen{}
	}
	return m
}

// seen is what the monitor remembers of an app.
type seen struct {
	mu      sync.Mutex
	check   lastCheck
	traffic traffic
}
