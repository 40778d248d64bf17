package auth

import (
	"math"
	"slices"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// followingCalls is the least that a token gets for polling what it has started, apart from its other calls.
const followingCalls = 1200

// Budgets holds the times of each token's calls in the last minute. It outlasts a reload.
type Budgets struct {
	mu      sync.Mutex
	windows map[string]*window
}

type window struct {
	calls []time.Time
	// told is when a refusal was last recorded. The others in that minute are only counted.
	told time.Time
}

func (b *Budgets) Spend(caller Caller, spec api.Spec, now time.Time) error {
	if caller.Token == nil || caller.Token.Budget.CallsPerMinute == 0 {
		return nil
	}
	key, limit := caller.Name, caller.Token.Budget.CallsPerMinute
	if slices.Contains([]string{api.JobGet.Name, api.JobCancel.Name, api.Lookup.Name, api.Logs.Name, api.SourceStamp.Name}, spec.Name) {
		key, limit = key+" following", max(limit, followingCalls)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.windows == nil {
		b.windows = map[string]*window{}
	}
	if b.windows[key] == nil {
		b.windows[key] = &window{}
	}
	w := b.windows[key]
	for len(w.calls) > 0 && now.Sub(w.calls[0]) >= time.Minute {
		w.calls = w.calls[1:]
	}
	if len(w.calls) < limit {
		w.calls = append(w.calls, now)
		return nil
	}
	refusal := &TurnedAway{Quiet: now.Sub(w.told) < time.Minute, RetryAfter: int(math.Ceil((time.Minute - now.Sub(w.calls[len(w.calls)-limit])).Seconds()))}
	if !refusal.Quiet {
		w.told = now
	}
	refusal.Failure = fault.New(codes.BudgetCalls, "the token %s has made %d calls within a minute, which is its budget", caller.Token.Name, limit).
		WithHint("if you are repeating a call that does not help, stop; else go on in %d s", refusal.RetryAfter)
	return refusal
}
