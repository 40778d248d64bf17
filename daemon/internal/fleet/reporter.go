package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// reporter is what the loop of reports remembers.
type reporter struct {
	revision uint64
	// twinSeen is when another daemon last wrote under this host's name.
	twinSeen time.Time
	fault    string
}

// report sends the latest view at each heartbeat. The view is taken aside, since a probe of a sick JVM can hang.
func (m *member) report(ctx context.Context) {
	// A host that has not heard what is wanted must not report that it has it all.
	for {
		s, err := m.link.load(ctx, m.app)
		m.observe(s)
		if !fault.Is(err, codes.FleetUnreachable) {
			m.setBehind(err)
			break
		}
		m.noteReach(ctx, err)
		if !pause(ctx, m.settings.Heartbeat) {
			return
		}
	}
	views := make(chan api.FleetHost)
	go m.takeViews(ctx, views)
	var view api.FleetHost
	for late := (<-chan time.Time)(nil); ; late = time.After(m.settings.Heartbeat * 3 / 2) {
		select {
		case <-ctx.Done():
			return
		case view = <-views:
		case <-late:
		}
		err := m.send(ctx, view)
		m.link.noteReport(m.app, err == nil, len(view.Drift))
		m.noteReach(ctx, err)
	}
}

func (m *member) takeViews(ctx context.Context, views chan<- api.FleetHost) {
	for ticks := time.Tick(m.settings.Heartbeat); ctx.Err() == nil; {
		select {
		case views <- m.view():
		case <-ctx.Done():
		}
		select {
		case <-m.toReport:
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// noteReach logs only a change.
func (m *member) noteReach(ctx context.Context, err error) {
	problem := fmt.Sprint(err)
	if problem == m.reporter.fault || ctx.Err() != nil {
		return
	}
	m.reporter.fault = problem
	if err != nil {
		m.log.Warn("the fleet cannot be reached; the application is not affected", "error", err)
	} else {
		m.log.Info("this host reports to its fleet", "name", m.settings.Name)
	}
}

func (m *member) send(ctx context.Context, view api.FleetHost) error {
	r, key := &m.reporter, reportKey(m.app, m.settings.Name)
	if time.Since(r.twinSeen) < missedBeats*m.settings.Heartbeat {
		view.Step, view.Error = api.StepFailed, fault.New(codes.DuplicateName, "two daemons report as %s", view.Name).
			WithHint("give each host a fleet.name of its own")
		view.Healthy, view.Drift = false, append(slices.Clip(view.Drift), api.Drift{Why: withHint(view.Error)})
	}
	data, _ := json.Marshal(view) // plain fields
	_, err := call(ctx, m.link, func(ctx context.Context, b *buckets) (bool, error) {
		revision, err := b.hosts.Update(ctx, key, data, r.revision)
		if isConflict(err) {
			if entry, err := b.hosts.Get(ctx, key); err == nil && r.revision != 0 {
				if other, _ := decodeReport(entry); other.Instance != view.Instance && entry.Revision() > r.revision {
					r.twinSeen = time.Now()
				}
			} else if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
				return false, err
			}
			revision, err = b.hosts.Put(ctx, key, data)
		}
		r.revision = cmp.Or(revision, r.revision)
		return true, err
	})
	return err
}
