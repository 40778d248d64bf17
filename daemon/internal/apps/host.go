// Package apps joins each managed application's configuration, its part of the store and its JVM.
// It offers what the use cases are made of, and decides nothing.
package apps

import (
	"context"
	"log/slog"
	"sync/atomic"

	"oodrel/daemon/config"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/release/gate"
	"oodrel/selfcheck"
)

// Host is what all apps share. It outlasts a reload of the configuration.
type Host struct {
	Options
	Digests *digest.Cache
	Gate    gate.Gate
	// Leaving ends the wait of queued operations. One that has its lock always runs to its end.
	Leaving context.Context
	Leave   context.CancelFunc
	// Untidy is set when objects may have lost their last release.
	Untidy atomic.Bool

	checker *selfcheck.Checker
}

// Options are the surroundings of a process that manages apps.
type Options struct {
	FS  disk.FS
	Log *slog.Logger
	// Daemon is false in a command that works without one.
	Daemon bool
}

// DaemonStops is never true of a command that works without a daemon: a hang-up abandons nothing.
func (h *Host) DaemonStops() bool { return h.Daemon && h.Leaving.Err() != nil }

// Open opens the state directory.
func Open(cfg *config.Config, options Options) (*Set, error) {
	host := &Host{Options: options, Digests: &digest.Cache{}}
	host.checker = &selfcheck.Checker{Digests: host.Digests}
	host.Leaving, host.Leave = context.WithCancel(context.Background())
	set, err := (&Set{Host: host}).Reloaded(cfg)
	if err != nil {
		return nil, err
	}
	return set, set.loadDigests()
}
