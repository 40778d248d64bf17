// Package auth knows who asks, and what they may do.
package auth

import (
	"strings"

	"oodrel/daemon/config"
)

// Caller is who asks.
type Caller struct {
	// Name goes into the history.
	Name string
	// Token is nil for root and the state's owner, who may do everything.
	Token *config.Token
	// Key is the request's idempotency key, if it has one.
	Key string
}

// Itself is the caller of what the daemon does unasked.
var Itself = Caller{Name: "oodrel"}

// Principal keeps one caller's idempotency keys apart from another's.
func (c Caller) Principal() string {
	if c.Token == nil {
		return "local"
	}
	return "token " + c.Token.Name
}

// TokenActor is a token's name in the history, or "" for a local caller.
func (c Caller) TokenActor() string {
	if c.Token == nil {
		return ""
	}
	return c.Name
}

// Person is the name that approval rules know an actor by. A token and a login of one name are one person,
// so nobody ships through sudo and approves by token.
func Person(actor string) string {
	login, _, _ := strings.Cut(strings.TrimPrefix(actor, "token:"), " as ")
	return login
}
