package front

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

const ownCookie = "oodrel_canary"

// CheckSticky says whether sticky is a valid Route.Sticky.
func CheckSticky(sticky string) error {
	kind, name, _ := strings.Cut(sticky, ":")
	if sticky == "" || sticky == "cookie" || (kind == "cookie" || kind == "header") && isToken([]byte(name)) {
		return nil
	}
	return fmt.Errorf(`sticky must be "cookie", "cookie:NAME" or "header:NAME", not %q`, sticky)
}

// split divides requests between a route's two backends.
type split struct {
	Route
	cookie, header string // the name of what is sticky
	credit         int    // percent owed to the canary; carrying it over spreads the share evenly
}

func newSplit(route Route) split {
	s := split{Route: route}
	switch kind, name, _ := strings.Cut(route.Sticky, ":"); {
	case route.Sticky == "cookie":
		s.cookie = ownCookie
	case kind == "cookie":
		s.cookie = name
	case kind == "header":
		s.header = strings.ToLower(name)
	}
	return s
}

// choose also returns a value for the front's own cookie, if the answer should set one.
func (s *split) choose(r *request) (toCanary bool, newCookie string) {
	if s.Canary == "" {
		return false, ""
	}
	if value := s.stickyValue(r); len(value) > 0 {
		return s.sticksToCanary(value), ""
	}
	s.credit += min(max(s.Percent, 0), 100)
	toCanary = s.credit >= 100
	if toCanary {
		s.credit -= 100
	}
	if s.Sticky != "cookie" {
		return toCanary, ""
	}
	// The cookie is hashed like any other, so it follows a growing share and does not outlast its canary.
	for {
		if value := strconv.FormatUint(rand.Uint64(), 36); s.sticksToCanary([]byte(value)) == toCanary {
			return toCanary, value
		}
	}
}

func (s *split) stickyValue(r *request) []byte {
	for _, f := range r.fields {
		if s.header != "" && equalFold(f.name, s.header) {
			return f.value
		}
		if s.cookie != "" && equalFold(f.name, "cookie") {
			for pair := range bytes.SplitSeq(f.value, []byte(";")) {
				if name, value, _ := bytes.Cut(trimSpace(pair), []byte("=")); string(name) == s.cookie {
					return value
				}
			}
		}
	}
	return nil
}

// sticksToCanary salts with the canary's name, so that the same users do not meet every canary.
func (s *split) sticksToCanary(value []byte) bool {
	const fnvOffset, fnvPrime, goldenRatio = 14695981039346656037, 1099511628211, 0x9e3779b97f4a7c15
	hash := uint64(fnvOffset)
	for _, part := range [][]byte{[]byte(s.Canary), value} {
		for _, b := range part {
			hash = (hash ^ uint64(b)) * fnvPrime
		}
	}
	// FNV alone spreads similar values, such as user numbers, poorly.
	hash = (hash ^ hash>>32) * goldenRatio
	return int(hash>>32%100) < s.Percent
}
