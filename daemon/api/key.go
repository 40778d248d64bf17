package api

import (
	"crypto/rand"
	"strings"
)

const ownKeyPrefix = "auto-"

// OwnKey is the idempotency key of a command that was given none. It only lets the client find its operation again.
func OwnKey() string { return ownKeyPrefix + rand.Text()[:16] }

// IsGivenKey tells the key of a job, which may run again, from none and from an OwnKey.
func IsGivenKey(key string) bool { return key != "" && !strings.HasPrefix(key, ownKeyPrefix) }
