package monitor

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"oodrel/internal/proc"
)

const (
	// pollInterval is how soon the daemon notices a new JVM, a dead keeper or a killed operation.
	pollInterval = time.Second
	// quietTime lets a burst of operations pass before the self-check follows it.
	quietTime = 100 * time.Millisecond
	tidyEvery = 5 * time.Second
)

// Watch looks after the apps until ctx ends.
func (m *Monitor) Watch(ctx context.Context) {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	shared := &sharedWatch{}
	for _, app := range m.apps.ByName {
		watchers.Go(func() {
			(&watcher{monitor: m, app: app, shared: shared, interval: m.apps.Config.CheckInterval}).run(ctx)
		})
	}
	for ticker := time.Tick(tidyEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker:
		}
		if !m.operations.Idle() {
			continue
		}
		m.apps.Tidy()
		if shared.worked.Swap(false) {
			debug.FreeOSMemory() // a burst should not stay resident on a host that the JVM needs
		}
	}
}

// sharedWatch is what all watchers share.
type sharedWatch struct {
	// worked is set when an operation may have left memory to give back.
	worked atomic.Bool

	mu   sync.Mutex
	read time.Time
	jvms []proc.ID
}

// listJVMs is one look at the host's processes for all.
func (s *sharedWatch) listJVMs() []proc.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.read) > pollInterval*9/10 {
		s.jvms, _ = proc.JVMs() // the self-check reports such a failure
		s.read = time.Now()
	}
	return s.jvms
}
