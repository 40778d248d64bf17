package rig

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Load is a steady stream of GET and POST requests to the light application.
type Load struct {
	h       *Host
	stop    atomic.Bool
	clients sync.WaitGroup

	mu       sync.Mutex
	booked   []string
	versions map[string]int
	failures []Answer
}

// clients numbers them across loads, so that no two requests have one id.
var clients atomic.Int64

// StartLoad keeps a few plain connections busy until End.
func (h *Host) StartLoad(port int, fresh bool) *Load { return h.Load(Way{Port: port, Fresh: fresh}) }

// Load keeps three clients busy in each of the ways, until End.
func (h *Host) Load(ways ...Way) *Load {
	load := &Load{h: h, versions: map[string]int{}}
	for client := range 3 * len(ways) {
		load.clients.Go(func() { load.run(clients.Add(1), ways[client/3]) })
	}
	h.T.Cleanup(func() { load.Stop() })
	fixture.Eventually(h.T, "the load has begun", func() bool { return len(load.Versions()) > 0 })
	return load
}

func (l *Load) run(client int64, way Way) {
	const maxRounds, pause = 100_000, 10 * time.Millisecond
	ask, end := way.asker()
	defer end()
	for n := 0; n < maxRounds && !l.stop.Load(); n++ {
		id := fmt.Sprint(client, "-", n)
		l.note(id, ask("GET /biz/tax"), ask("POST /book?id="+id))
		time.Sleep(pause)
	}
}

func (l *Load) note(id string, get, post Answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions[get.Body]++; post.Status == http.StatusOK {
		l.booked = append(l.booked, id)
	}
	for _, answer := range []Answer{get, post} {
		if answer.Status != http.StatusOK {
			l.failures = append(l.failures, answer)
		}
	}
}

// Versions counts the answers for tax so far.
func (l *Load) Versions() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.versions)
}

// Stop ends the load, and returns the requests that failed.
func (l *Load) Stop() []Answer {
	l.stop.Store(true)
	l.clients.Wait()
	return l.failures
}

// End requires that no request failed, and that each POST was acted on exactly once, here or on one of the others.
func (l *Load) End(others ...*Host) {
	l.h.T.Helper()
	failures := l.Stop()
	require.Empty(l.h.T, failures[:min(len(failures), 5)], "%d requests failed", len(failures))
	bookings := l.h.Bookings()
	for _, h := range others {
		bookings = append(bookings, h.Bookings()...)
	}
	surplus := map[string]int{}
	for _, id := range bookings {
		surplus[id]++
	}
	for _, id := range l.booked {
		surplus[id]--
	}
	maps.DeleteFunc(surplus, func(_ string, count int) bool { return count == 0 })
	assert.Empty(l.h.T, surplus, "these were logged so much more often than they were answered")
}

// Bookings lists, sorted, the ids that the application has logged as booked.
func (h *Host) Bookings() []string { return h.Logged("booked ") }

// Logged lists, sorted, the rest of each line with that start in any release's log.
func (h *Host) Logged(start string) (rests []string) {
	logs, err := filepath.Glob(h.AppPath("logs", "*.log"))
	require.NoError(h.T, err)
	for _, log := range logs {
		for line := range strings.Lines(string(fixture.ReadFile(h.T, log))) {
			if rest, found := strings.CutPrefix(line, start); found {
				rests = append(rests, strings.TrimSpace(rest))
			}
		}
	}
	slices.Sort(rests)
	return rests
}
