package front

import (
	"math/bits"
	"sync/atomic"
	"time"
)

// Stats describes one backend's exchanges since the canary began.
// Errors are 5xx answers and failed exchanges, but not clients that hung up.
// Latency runs from the request's end to the answer's head, and is exact to about 3%.
// A client that gave up, or still waits, adds the time it has waited, lest a backend that hangs look fast.
type Stats struct {
	Requests int64         `json:"requests"`
	Errors   int64         `json:"errors"`
	P50      time.Duration `json:"p50"`
	P95      time.Duration `json:"p95"`
}

// Stats reports on both backends since the canary began.
func (f *Front) Stats() (main, canary Stats) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.withWaiting(f.mainTally).stats(), f.withWaiting(f.canaryTally).stats()
}

// withWaiting returns a copy that also holds the requests which have no answer yet.
func (f *Front) withWaiting(t *tally) *tally {
	all := new(tally)
	all.errors.Store(t.errors.Load()) // first, so that it never exceeds the requests
	all.requests.Store(t.requests.Load())
	for i := range t.latencies {
		all.latencies[i].Store(t.latencies[i].Load())
	}
	for c := range f.clients {
		if asked := c.askedAt.Load(); asked != 0 && c.awaited.Load() == t {
			all.addRequest(clock() - time.Duration(asked))
		}
	}
	return all
}

// The histogram divides each doubling of the latency into 1<<stepBits equal buckets.
const (
	stepBits = 4
	buckets  = (64 - stepBits) << stepBits
)

type tally struct {
	requests, errors atomic.Int64
	latencies        [buckets]atomic.Int64
}

func (t *tally) addRequest(latency time.Duration) {
	t.requests.Add(1)
	nanos := uint64(max(latency, 0))
	shift := max(bits.Len64(nanos)-stepBits-1, 0)
	t.latencies[shift<<stepBits+int(nanos>>shift)].Add(1)
}

func (t *tally) addFailure() {
	t.requests.Add(1)
	t.errors.Add(1)
}

func (t *tally) stats() Stats {
	return Stats{Requests: t.requests.Load(), Errors: t.errors.Load(), P50: t.percentile(50), P95: t.percentile(95)}
}

func (t *tally) percentile(percent int64) time.Duration {
	var total, seen int64
	for i := range t.latencies {
		total += t.latencies[i].Load()
	}
	for i := range t.latencies {
		seen += t.latencies[i].Load()
		if seen*100 >= total*percent {
			shift := max(i>>stepBits-1, 0)
			return time.Duration(i-shift<<stepBits)<<shift + 1<<shift/2
		}
	}
	return 0
}
