package auth

import (
	"math"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// TurnedAway is the refusal of a stranger or of a caller in a loop, who must not be able to fill a disk with them.
type TurnedAway struct {
	Failure *fault.Error
	// Quiet keeps it out of the daemon's log. The audit log has a bound of its own.
	Quiet bool
	// RetryAfter is in seconds, or 0.
	RetryAfter int
}

func (t *TurnedAway) Error() string { return t.Failure.Error() }
func (t *TurnedAway) Unwrap() error { return t.Failure }

// Identify finds the token that has the secret, and slows down an address that guesses.
func (t *Tokens) Identify(secret, remoteAddr string, throttle *Throttle) (Caller, *TurnedAway) {
	token := t.match(secret)
	// So a job that fails all night locks out nobody who shares its address.
	if token == nil || len(secret) < LongSecret {
		if wait, first := throttle.judge(sourceOf(remoteAddr), token != nil, time.Now()); wait > 0 {
			failure := fault.New(codes.TooManyFailures, "this address has sent %d requests without a valid token within a minute", maxFailures).
				WithHint("check the token; a valid one of %d characters or more is let in even now, and so is `oodrel` on the host itself", LongSecret)
			return Caller{}, &TurnedAway{Failure: failure, Quiet: !first, RetryAfter: int(math.Ceil(wait.Seconds()))}
		}
	}
	var problem string
	switch {
	case token != nil:
		return token.caller(), nil
	case len(t.all) == 0:
		problem = "this host has no tokens, so it refuses every call over TCP"
	case secret == "":
		problem = "the request has no bearer token"
	default:
		problem = "the token is not one of this host's"
	}
	return Caller{}, &TurnedAway{Failure: fault.New(codes.Unauthorized, "%s", problem).
		WithHint("send a secret from `oodrel token create` on the host: with --token-file, OODREL_TOKEN or `Authorization: Bearer SECRET`")}
}

// Renew returns a caller as today's configuration has it. A stream may stay open for days.
func (t *Tokens) Renew(caller Caller, secret string) (Caller, error) {
	if caller.Token == nil {
		return caller, nil
	}
	if token := t.match(secret); token != nil {
		return token.caller(), nil
	}
	return caller, revoked(caller.Token.Name)
}

func (c *credential) caller() Caller { return Caller{Name: "token:" + c.Name, Token: &c.Token} }
