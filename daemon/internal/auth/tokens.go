package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"reflect"
	"slices"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Tokens are the configured credentials. Only digests of their secrets stay in memory.
type Tokens struct {
	all []*credential
}

type credential struct {
	config.Token
	digest [sha256.Size]byte
	// valid ends once the secret is no longer this token's. It lasts across other reloads.
	valid  context.Context
	revoke context.CancelCauseFunc
}

// LoadTokens reads the secrets. The earlier tokens may be nil, and are left as they are.
func LoadTokens(tokens []config.Token, earlier *Tokens) (*Tokens, error) {
	loaded := &Tokens{}
	for _, token := range tokens {
		secret, err := config.ReadSecret(token.SecretFile)
		if err != nil {
			return nil, fmt.Errorf("token %s: %w", token.Name, err)
		}
		if twin := loaded.match(secret); twin != nil {
			return nil, fault.New(codes.BadTokenFile, "the tokens %s and %s have the same secret", twin.Name, token.Name).
				WithHint("give each its own, or their limits cannot be told apart")
		}
		next := &credential{Token: token, digest: sha256.Sum256([]byte(secret))}
		if old := earlier.named(token.Name); old != nil && old.digest == next.digest {
			next.valid, next.revoke = old.valid, old.revoke
		} else {
			next.valid, next.revoke = context.WithCancelCause(context.Background())
		}
		loaded.all = append(loaded.all, next)
	}
	return loaded, nil
}

func (t *Tokens) match(secret string) (found *credential) {
	digest := sha256.Sum256([]byte(secret))
	for _, token := range t.all {
		if subtle.ConstantTimeCompare(digest[:], token.digest[:]) == 1 {
			found = token
		}
	}
	return found
}

func (t *Tokens) named(name string) *credential {
	if t != nil {
		if i := slices.IndexFunc(t.all, func(token *credential) bool { return token.Name == name }); i >= 0 {
			return t.all[i]
		}
	}
	return nil
}

// Validity ends when the caller's token is revoked, with the refusal as its cause.
func (t *Tokens) Validity(caller Caller) context.Context {
	if caller.Token == nil {
		return context.Background()
	}
	return t.named(caller.Token.Name).valid
}

// Retire ends what is open under the secrets that the next tokens lack.
func (t *Tokens) Retire(next *Tokens) {
	for _, old := range t.all {
		if successor := next.named(old.Name); successor == nil || successor.digest != old.digest {
			old.revoke(revoked(old.Name))
		}
	}
}

func revoked(name string) error {
	return fault.New(codes.Unauthorized, "the token %s has been revoked", name).WithHint("ask the host's operator for another")
}

// TokenChange is what a reload does to one token.
type TokenChange struct {
	Name, What string
}

// What can become of a token.
const (
	TokenAdded   = "added"
	TokenChanged = "changed"
	TokenRevoked = "revoked"
)

// Changes compares two sets of tokens.
func (t *Tokens) Changes(next *Tokens) (changes []TokenChange) {
	for _, old := range t.all {
		successor := next.named(old.Name)
		if successor == nil {
			changes = append(changes, TokenChange{old.Name, TokenRevoked})
			continue
		}
		if successor.digest != old.digest {
			changes = append(changes, TokenChange{old.Name, "given a new secret"})
		}
		if !reflect.DeepEqual(successor.Token, old.Token) {
			changes = append(changes, TokenChange{old.Name, TokenChanged})
		}
	}
	for _, token := range next.all {
		if t.named(token.Name) == nil {
			changes = append(changes, TokenChange{token.Name, TokenAdded})
		}
	}
	return changes
}
