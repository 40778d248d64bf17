package api

import (
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
	"oodrel/release/gate"
)

// These can be overridden beside the gate's codes and rules, and need no reason.
const (
	// AllowStaleBase lets a release be activated although it does not descend from the active one.
	AllowStaleBase = "stale_base"
	// AllowIrreversible lets a move, or the fallback from it, go back across an irreversible release.
	AllowIrreversible = "irreversible"
	// AllowRolledBack lets a jar be shipped again that was rolled back.
	AllowRolledBack = "rolled_back"
)

// AllowTestsFailed lets a build be deployed although its tests fail. It needs a reason, and the scope approve.
const AllowTestsFailed = "tests_failed"

func ownCodes() []string {
	return []string{AllowStaleBase, AllowIrreversible, AllowRolledBack, AllowTestsFailed}
}

// Override waives checks for one request. It needs the operate scope, and is recorded.
type Override struct {
	Allow   []string `json:"allow,omitempty" jsonschema:"checks to override: stale_base, irreversible, rolled_back, or a code or rule of the gate"`
	Reason  string   `json:"reason,omitempty" jsonschema:"why; required for the gate's"`
	PutBack []string `json:"put_back,omitempty" jsonschema:"jars that may come back although they were replaced or rolled back, by name"`
}

// Allows reports whether the check of that name is waived.
func (o Override) Allows(name string) bool { return slices.Contains(o.Allow, name) }

// OfGate lists the waived checks that are the gate's.
func (o Override) OfGate() []string {
	return slices.DeleteFunc(slices.Clone(o.Allow), func(code string) bool { return slices.Contains(ownCodes(), code) })
}

// CheckAllow refuses a code that no check has.
func CheckAllow(names []string) error {
	known := append(gate.Codes(), ownCodes()...)
	for _, code := range names {
		if slices.Contains(known, code) {
			continue
		}
		refusal := fault.New(codes.BadAllow, "%.80q is not a check that can be overridden", code)
		if nearest := text.Nearest(code, known); nearest != "" {
			return refusal.WithHint("did you mean %s?", nearest)
		}
		return refusal.WithHint("give the code of one of the gate's findings, a rule's name, or one of %s", strings.Join(ownCodes(), ", "))
	}
	return nil
}
