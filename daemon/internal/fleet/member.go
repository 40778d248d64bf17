package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
)

// actor is the fleet's name in a host's history.
const actor = "fleet"

// member is one app of this host in its fleet.
type member struct {
	*Service
	app       string
	log       *slog.Logger
	labels    map[string]string
	downloads downloads

	toWork, toConduct, toReport chan struct{}

	mu    sync.Mutex
	state state
	// progress has the fields of a report that tell of the rollout.
	progress progress
	// behind says why the host has not caught up.
	behind    string
	differing []string

	reporter reporter
	counting counting

	// Only the loop of work uses the rest. refused is the last release that the host would not prepare.
	refused struct {
		key string
		err error
	}
	// asked holds the requests for approval that it has opened.
	asked  map[string]bool
	listed listing
	// migrated is the content from which it has made releases of a record of format 1.
	migrated string
}

type progress struct {
	rollout  string
	attempt  int
	step     api.Step
	err      *fault.Error
	prepared api.Prepared
	// waits is the passing fault that its last try has met.
	waits string
}

// Run takes part in the fleet with each app, until the context ends. An activation that has begun runs to its end.
func (s *Service) Run(ctx context.Context) {
	if s.link == nil {
		return
	}
	var loops sync.WaitGroup
	for app := range s.config.Apps {
		m := &member{
			Service: s, app: app, log: s.link.log.With("app", app), labels: labelsOf(s.settings.Name, s.settings.Labels),
			downloads: downloads(filepath.Join(s.config.StateDir, "fleet", app+".downloads")),
			toWork:    make(chan struct{}, 1), toConduct: make(chan struct{}, 1), toReport: make(chan struct{}, 1), asked: map[string]bool{},
		}
		// A host that fell silent in mid-activation would be left out, and the next wave would begin beside it.
		working, done := context.WithCancel(context.WithoutCancel(ctx))
		loops.Go(func() { defer done(); m.work(ctx) })
		loops.Go(func() { m.listen(working) })
		loops.Go(func() { m.report(working) })
		loops.Go(func() { m.conduct(ctx) })
	}
	loops.Wait()
}

func labelsOf(name string, own map[string]string) map[string]string {
	labels := map[string]string{config.HostLabel: name}
	maps.Copy(labels, own)
	return labels
}

func (m *member) latest() state {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

func (m *member) observe(s state) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.follows(m.state) {
		m.state = s
		wake.Up(m.toWork)
		wake.Up(m.toConduct)
		if (round{Rollout: cmp.Or(s.Rollout, &api.Rollout{})}).comparing() {
			wake.Up(m.toReport)
		}
	}
}

// listen watches the record, and also reads it at each heartbeat, since a watch can fall silent unnoticed.
func (m *member) listen(ctx context.Context) {
	for ctx.Err() == nil {
		if m.watch(ctx) != nil {
			pause(ctx, m.settings.Heartbeat) // the reports tell of the fault
		}
	}
}

func (m *member) watch(ctx context.Context) error {
	b, err := m.link.open(ctx)
	if err != nil {
		return err
	}
	watcher, err := b.state.Watch(ctx, token(m.app))
	if err != nil {
		return err
	}
	defer stopWatching(watcher)
	for ticks := time.Tick(m.settings.Heartbeat); ; m.abortIfCalledOff() {
		var s state
		select {
		case <-ctx.Done():
			return nil
		case entry, open := <-watcher.Updates():
			if !open {
				return errWatchEnded
			} else if entry != nil {
				s, err = decodeState(entry.Revision(), entry.Value())
			}
		case <-ticks:
			s, err = m.link.load(ctx, m.app)
			wake.Up(m.toWork) // for what has happened on the host itself
		}
		if err != nil {
			m.noteUnreadable(err)
			return err
		}
		m.observe(s)
	}
}

// abortIfCalledOff spares the host the rest of a bake.
func (m *member) abortIfCalledOff() {
	m.mu.Lock()
	r, now := m.state.Rollout, m.progress
	m.mu.Unlock()
	if r.Open() && r.Phase == api.TakingBack && now.rollout == r.ID && now.attempt < r.Attempt && now.step == api.StepActivating {
		_, _ = m.releases.Abort(m.caller(&r.Shipment), api.DecideInput{AppInput: api.AppInput{App: m.app}}) // before the bake there is nothing to end
	}
}

// caller is what a host lets its fleet do, within the limits of whoever has begun the rollout.
func (m *member) caller(r *api.Shipment) auth.Caller {
	rights := &config.Token{Name: "(fleet)", Scopes: []config.Scope{config.Read, config.Push, config.Operate}, Layers: m.settings.Layers}
	if r != nil {
		rights.Jars = r.OnlyJars
		if r.OnlyLayers != nil {
			rights.Layers = slices.DeleteFunc(slices.Clone(r.OnlyLayers),
				func(layer string) bool { return m.settings.Layers != nil && !slices.Contains(m.settings.Layers, layer) })
		}
	}
	return auth.Caller{Name: actor, Token: rights}
}

func (m *member) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.toWork:
		}
		switch s := m.latest(); {
		case s.revision == 0:
		case s.Rollout.Open() && selects(s.Rollout.Select, m.labels):
			m.takePart(ctx, s)
			m.setBehind(nil)
		default:
			m.setBehind(m.catchUp(ctx, s))
		}
	}
}

func withHint(err error) string {
	failure := shortened(fault.From(err))
	return strings.TrimSuffix(strings.ReplaceAll(failure.Message, "\n", "; ")+"; "+failure.Hint, "; ")
}

// noteUnreadable leaves a fault of NATS to the reports.
func (m *member) noteUnreadable(err error) {
	if !fault.Is(err, codes.FleetUnreachable) {
		m.setBehind(err)
	}
}

func (m *member) setBehind(err error) {
	why := ""
	if err != nil {
		why = fmt.Sprintf("%.1000s", withHint(err))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if why != m.behind && !errors.Is(err, errStale) {
		m.behind = why
		if err != nil {
			m.log.Warn("this host is behind its fleet", "error", err)
		}
		wake.Up(m.toReport)
	}
}

func (m *member) setProgress(next progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if next != m.progress {
		m.progress = next
		wake.Up(m.toReport)
	}
}
