package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/release"
)

const (
	// Strangers get floodBurst entries at once, and then one entry and one summary in each floodPeriod.
	floodBurst  = 100
	floodPeriod = 10 * time.Minute
	// floodSources is how many callers a summary names.
	floodSources = 10
)

// Flood keeps callers that have no token from filling the log: past a limit, they are only counted.
type Flood struct {
	mu sync.Mutex
	// repaid is when the allowance will be whole again.
	repaid time.Time

	first, last    time.Time
	count, limited int
	sources        map[string]int
}

// Admit reports whether a stranger's refusal may have an entry of its own.
func (f *Flood) Admit(now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.repaid.Before(now) {
		f.repaid = now
	}
	if f.repaid.Sub(now) > (floodBurst-1)*floodPeriod {
		return false
	}
	f.repaid = f.repaid.Add(floodPeriod)
	return true
}

// Count keeps a refusal for the next summary.
func (f *Flood) Count(entry api.AuditEntry, rateLimited bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		f.first, f.sources = entry.Time, map[string]int{}
	}
	f.count, f.last = f.count+1, entry.Time
	if rateLimited {
		f.limited++
	}
	source := entry.Origin
	if entry.Actor != Anonymous {
		source += " as " + entry.Actor
	}
	if f.sources[source] > 0 || len(f.sources) < floodSources {
		f.sources[source]++
	}
}

// Due reports whether refusals have waited long enough for their summary.
func (f *Flood) Due(now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count > 0 && now.Sub(f.first) >= floodPeriod
}

// Summary stands for all that was counted since the last one.
func (f *Flood) Summary() (entry api.AuditEntry, counted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		return entry, false
	}
	var named []string
	others := f.count
	for _, source := range slices.SortedFunc(maps.Keys(f.sources), func(a, b string) int { return cmp.Or(f.sources[b]-f.sources[a], cmp.Compare(a, b)) }) {
		named, others = append(named, fmt.Sprintf("%s (%d)", source, f.sources[source])), others-f.sources[source]
	}
	if others > 0 {
		named = append(named, fmt.Sprintf("others (%d)", others))
	}
	entry = api.AuditEntry{
		Time: f.last, Actor: Anonymous, Action: ActionCall, Outcome: release.OutcomeRefused, Count: f.count,
		Message: fmt.Sprintf("%d more calls were refused since %s, %d of them by the rate limit; from %s",
			f.count, f.first.Format(time.RFC3339), f.limited, strings.Join(named, ", ")),
	}
	f.count, f.limited = 0, 0
	return entry, true
}
