package ops

import (
	"encoding/json"

	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Fingerprint sums up what a repeated request must have in common with the first. Its parts came as JSON.
func Fingerprint(parts ...any) string {
	data, _ := json.Marshal(parts)
	return digest.Bytes(data)
}

// CheckRepeats refuses a request that has the idempotency key of a different one.
func (p *Progress) CheckRepeats(first *release.Request) error {
	if first.Repeats(p.request) {
		return nil
	}
	return KeyReused(p.Caller.Key)
}

// KeyReused refuses another request under the same key.
func KeyReused(key string) error {
	return fault.New(codes.KeyReused, "the idempotency key %q was used for a different request", key).WithHint("give each request a key of its own")
}

func (p *Progress) hasKeyOf(caller auth.Caller) bool {
	return caller.Key != "" && p.Caller.Key == caller.Key && p.Caller.Principal() == caller.Principal()
}
