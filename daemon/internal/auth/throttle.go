package auth

import (
	"net/netip"
	"sync"
	"time"
)

const (
	throttleWindow = time.Minute
	// maxFailures is how many requests without a valid token one source may send in a window.
	maxFailures = 10
	// maxSources bounds the memory. Further sources count as one.
	maxSources = 4096
	// maxReports bounds what strangers, all together, add to the log in a window.
	maxReports = 100
	// LongSecret is the length from which a secret is taken to be beyond guessing.
	LongSecret = 32
)

// Throttle counts the failures of each source. All counts start afresh with each window.
type Throttle struct {
	mu       sync.Mutex
	ends     time.Time
	failures map[netip.Prefix]int
	reports  int
}

// sourceOf takes an IPv6 network as one source, since one machine may have all of it.
// It heeds no forwarding header, which anybody can write.
func sourceOf(remoteAddr string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remoteAddr) // what is none counts with the further sources
	address, bits := peer.Addr().Unmap(), 64
	if address.Is4() {
		bits = 32
	}
	source, _ := address.Prefix(bits)
	return source
}

func (t *Throttle) advance(now time.Time) {
	if !now.Before(t.ends) {
		t.ends, t.failures, t.reports = now.Add(throttleWindow), map[netip.Prefix]int{}, 0
	}
}

// judge notes one attempt, and returns how long its source must wait, or 0. A right secret that is short
// waits too, or the answer would tell a guesser that it is right. first marks the attempt that began the wait.
func (t *Throttle) judge(source netip.Prefix, right bool, now time.Time) (wait time.Duration, first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if right && !now.Before(t.ends) {
		return 0, false
	}
	t.advance(now)
	if _, known := t.failures[source]; !known && len(t.failures) >= maxSources {
		source = netip.Prefix{}
	}
	if right && t.failures[source] < maxFailures {
		return 0, false
	}
	t.failures[source]++
	if t.failures[source] <= maxFailures {
		return 0, false
	}
	return t.ends.Sub(now), t.failures[source] == maxFailures+1
}

// MayReport uses up one of the window's reports. last marks the one after which the log falls silent.
func (t *Throttle) MayReport(now time.Time) (allowed, last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.advance(now)
	t.reports++
	return t.reports <= maxReports, t.reports == maxReports
}
