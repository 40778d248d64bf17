package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
)

// missedBeats is how many heartbeats make a host silent.
const missedBeats = 3

var errWatchEnded = errors.New("the watch has ended")

func reportKey(app, host string) string { return token(app) + "." + token(host) }

// decodeReport gives false for a host that was forgotten, and for what no host has written.
func decodeReport(entry jetstream.KeyValueEntry) (report api.FleetHost, ok bool) {
	ok = entry.Operation() == jetstream.KeyValuePut && json.Unmarshal(entry.Value(), &report) == nil && entry.Key() == reportKey(report.App, report.Name)
	report.Seen = entry.Created().UTC()
	return report, ok
}

func isOverdue(report api.FleetHost, unheard time.Duration) bool {
	// The rest is for a health probe that hangs.
	return unheard > missedBeats*time.Duration(report.Heartbeat)+time.Second
}

// reports reads those of one app, or with "" of all, and judges their age by the clock of NATS, which it also returns.
// It reads twice, since one reading can miss a report that is being replaced.
func (l *Link) reports(ctx context.Context, app string) ([]api.FleetHost, time.Time, error) {
	now, err := call(ctx, l, l.now)
	if err != nil {
		return nil, now, err
	}
	byKey := map[string]api.FleetHost{}
	for range 2 {
		reports, err := l.readReports(ctx, app)
		if err != nil {
			return nil, now, err
		}
		for _, report := range reports {
			report.Silent = isOverdue(report, now.Sub(report.Seen))
			byKey[reportKey(report.App, report.Name)] = report
		}
	}
	return slices.Collect(maps.Values(byKey)), now, nil
}

func (l *Link) readReports(ctx context.Context, app string) ([]api.FleetHost, error) {
	return call(ctx, l, func(ctx context.Context, b *buckets) (all []api.FleetHost, err error) {
		keys := token(app) + ".*"
		if app == "" {
			keys = ">"
		}
		watcher, err := b.hosts.Watch(ctx, keys)
		if err != nil {
			return nil, err
		}
		defer stopWatching(watcher)
		for entry := range watcher.Updates() {
			if entry == nil {
				return all, nil
			}
			if report, ok := decodeReport(entry); ok {
				all = append(all, report)
			}
		}
		return nil, errors.Join(errWatchEnded, ctx.Err())
	})
}

func (l *Link) now(ctx context.Context, b *buckets) (time.Time, error) {
	key := "clock." + l.instance
	revision, err := b.leases.Put(ctx, key, nil)
	for err == nil {
		entry, lagging := b.leases.Get(ctx, key)
		if lagging == nil && entry.Revision() >= revision {
			return entry.Created(), nil
		}
		if !pause(ctx, 10*time.Millisecond) {
			err = errors.Join(lagging, ctx.Err())
		}
	}
	return time.Time{}, err
}

// stopWatching drains the watcher, whose sender would else wait for ever. With NATS down, stopping takes a while.
func stopWatching(watcher jetstream.KeyWatcher) {
	go func() { _ = watcher.Stop() }() // the server drops an idle consumer by itself
	go func() {
		for range watcher.Updates() {
		}
	}()
}
