package fleet

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
	"oodrel/internal/wake"
)

// decisionTime is the pause before a decision, for each host. More reports come meanwhile, so the decisions do not grow in number with the hosts.
const decisionTime = 100 * time.Microsecond

// conductor is one term of moving a rollout on.
type conductor struct {
	*member
	reports map[string]api.FleetHost
	// listened grows only while reports arrive, so that a fault of NATS makes no host look silent.
	listened  time.Duration
	lastHeard time.Time
	heardAt   map[string]time.Duration
}

// conduct tries for the lease whenever a rollout is open.
func (m *member) conduct(ctx context.Context) {
	for ticks := time.Tick(m.settings.Heartbeat); ; {
		select {
		case <-ctx.Done():
			return
		case <-m.toConduct:
		case <-ticks:
		}
		if !m.latest().Rollout.Open() {
			continue
		}
		lease, err := call(ctx, m.link, func(ctx context.Context, b *buckets) (uint64, error) {
			return b.leases.Create(ctx, "conduct."+token(m.app), []byte(m.settings.Name))
		})
		if err == nil {
			c := &conductor{member: m, reports: map[string]api.FleetHost{}, heardAt: map[string]time.Duration{}, lastHeard: time.Now()}
			if err := c.serve(ctx, lease); err != nil && ctx.Err() == nil {
				m.log.Warn("this host has stopped conducting the rollout, and another takes over", "error", err)
			}
		}
	}
}

func (c *conductor) serve(ctx context.Context, lease uint64) error {
	b, err := c.link.open(ctx)
	if err != nil {
		return err
	}
	key := "conduct." + token(c.app)
	defer func() {
		_, _ = call(context.WithoutCancel(ctx), c.link, func(ctx context.Context, b *buckets) (bool, error) { // else it expires
			return true, b.leases.Delete(ctx, key, jetstream.LastRevision(lease))
		})
		wake.Up(c.toConduct) // the next rollout may have begun
	}()
	watcher, err := b.hosts.Watch(ctx, token(c.app)+".*")
	if err != nil {
		return err
	}
	defer stopWatching(watcher)
	for renewals, informed := time.Tick(b.leaseTime/3), false; c.latest().Rollout.Open(); {
		select {
		case <-ctx.Done():
			return nil
		case <-c.toConduct:
		case <-renewals:
			renewed, err := call(ctx, c.link, func(ctx context.Context, b *buckets) (uint64, error) {
				return b.leases.Update(ctx, key, []byte(c.settings.Name), lease)
			})
			if err != nil {
				return err
			}
			// It hears its own heartbeat too, so this watch has been cut off.
			lease = renewed
			if time.Since(c.lastHeard) > callTime+missedBeats*c.settings.Heartbeat {
				return errWatchEnded
			}
		case entry, open := <-watcher.Updates():
			informed = informed || entry == nil
			if !open {
				return errWatchEnded
			} else if entry != nil {
				c.hear(entry)
			}
		}
		if informed && len(watcher.Updates()) == 0 {
			pause(ctx, time.Duration(len(c.reports))*decisionTime)
			if err := c.decide(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *conductor) hear(entry jetstream.KeyValueEntry) {
	c.listened, c.lastHeard = c.listened+min(time.Since(c.lastHeard), c.settings.Heartbeat), time.Now()
	if report, ok := decodeReport(entry); ok {
		c.reports[report.Name], c.heardAt[report.Name] = report, c.listened
	} else {
		maps.DeleteFunc(c.reports, func(name string, _ api.FleetHost) bool { return reportKey(c.app, name) == entry.Key() })
	}
}

func (c *conductor) decide(ctx context.Context) error {
	before := c.latest()
	if !before.Rollout.Open() {
		return nil
	}
	var reports []api.FleetHost
	for name, report := range c.reports {
		report.Silent = isOverdue(report, max(c.listened-c.heardAt[name], before.Rollout.Enlisted.Sub(report.Seen)))
		reports = append(reports, report)
	}
	// A watch can miss, at first, a report that is being replaced. Such a host gets its heartbeats too.
	heard := newRound(before.Rollout, reports)
	if len(heard.live)+len(heard.away) < before.Rollout.Selected && c.listened < (missedBeats+1)*c.settings.Heartbeat {
		return nil
	}
	after := before.clone()
	advance(&after, reports, c.config.Apps[c.app].Canary, time.Now().UTC())
	if reflect.DeepEqual(before.clone(), after.clone()) {
		return nil
	}
	err := c.link.store(ctx, c.app, &after)
	if errors.Is(err, errStale) {
		after, err = c.link.load(ctx, c.app)
	}
	if err == nil {
		c.observe(after)
	}
	return err
}
