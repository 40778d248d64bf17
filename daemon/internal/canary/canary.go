// Package canary judges new code against old, by what each has done with its requests.
package canary

import (
	"fmt"
	"math"
	"time"

	"oodrel/daemon/config"
	"oodrel/release"
)

// latencySlack keeps 2 ms against 5 ms from counting as slow.
const latencySlack = 20 * time.Millisecond

// Judge passes a canary only at the end, and on evidence. It fails one early where chance cannot be
// the cause. Latency waits for the end, since a new JVM is slow at first.
func Judge(limits config.Canary, old, fresh release.Figures, over bool) (release.Verdict, string) {
	rate := func(s release.Figures) float64 { return 100 * float64(s.Errors) / float64(max(s.Requests, 1)) }
	rates := fmt.Sprintf("%.1f%% of its %d requests failed, against %.1f%% of the old JVM's %d", rate(fresh), fresh.Requests, rate(old), old.Requests)
	worse := rate(fresh)-rate(old) > limits.ExtraErrors
	score := errorScore(old, fresh)
	switch {
	case worse && ((score > 4 && fresh.Errors >= 5) || (over && score > 2 && fresh.Errors >= 2)):
		return release.Worse, rates
	case !over:
		return release.Undecided, ""
	case min(old.Requests, fresh.Requests) < int64(limits.MinRequests):
		return release.Inconclusive, fmt.Sprintf("the new JVM had %d requests and the old one %d, and it takes %d each",
			fresh.Requests, old.Requests, limits.MinRequests)
	case fresh.P95 > old.P95*limits.Slowdown+latencySlack.Seconds():
		return release.Worse, fmt.Sprintf("95%% of its answers took up to %s, against %s on the old JVM",
			rounded(fresh.P95), rounded(old.P95))
	case max(rate(fresh), rate(old)) > 50:
		return release.Inconclusive, rates + ", which is too many to tell"
	case worse:
		return release.Inconclusive, rates + ", which may be chance"
	}
	return release.Passed, rates
}

// errorScore is the z score of the two error rates' difference.
func errorScore(old, fresh release.Figures) float64 {
	a, b := float64(old.Requests), float64(fresh.Requests)
	pooled := float64(old.Errors+fresh.Errors) / (a + b)
	if a == 0 || b == 0 || pooled == 0 || pooled >= 1 {
		return 0
	}
	return (float64(fresh.Errors)/b - float64(old.Errors)/a) / math.Sqrt(pooled*(1-pooled)*(1/a+1/b))
}

func rounded(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
}
