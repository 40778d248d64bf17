// Package guardrail says what a change to a file or a jar adds, modifies and deletes, and which rule refuses that.
package guardrail

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Kind is what happens to a file, a symbol or a key.
type Kind string

// The kinds of change.
const (
	Add    Kind = "add"
	Modify Kind = "modify"
	Delete Kind = "delete"
	// Touch changes a file's bytes and none of its symbols or keys: a comment, say.
	Touch Kind = "touch"
)

// Subject is what is changed. With neither a symbol nor a key, it is the file.
type Subject struct {
	Package, Symbol, Key string
	// Part is set for a member, a nested class and a key.
	Part bool
}

// Change is one thing that happens in a file.
type Change struct {
	Kind Kind
	Subject
	Path  string
	Layer release.Layer
	// AnyKey is set for a configuration file that cannot be read, in which any key may have changed.
	AnyKey bool
	// Note says why it could not be told more exactly.
	Note string
}

// Refusal is a change with the rule that forbids it.
type Refusal struct {
	Change
	Rule config.Guardrail
}

// Judge returns the changes that their first rule does not allow.
func Judge(rules []config.Guardrail, changes []Change) (refusals []Refusal) {
	for _, change := range changes {
		if i := slices.IndexFunc(rules, change.fallsUnder); i >= 0 && !change.allowedBy(rules[i]) {
			refusals = append(refusals, Refusal{change, rules[i]})
		}
	}
	return refusals
}

func fitsOne(patterns []string, value string, fits func(pattern, value string) bool) bool {
	return patterns == nil || (value != "" && slices.ContainsFunc(patterns, func(pattern string) bool { return fits(pattern, value) }))
}

func (c Change) fallsUnder(rule config.Guardrail) bool {
	return (rule.Layers == nil || slices.Contains(rule.Layers, string(c.Layer))) && fitsOne(rule.Paths, c.Path, MatchPath) &&
		fitsOne(rule.Packages, c.Package, below) && fitsOne(rule.Symbols, c.Symbol,
		matchSymbol) && (fitsOne(rule.Keys, c.Key, matchKey) || (c.AnyKey && rule.Access != config.AllowModify))
}

// MatchPath takes a pattern that names a directory for all below it.
func MatchPath(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

func below(prefix, name string) bool {
	return strings.HasPrefix(name+".", strings.TrimSuffix(prefix, ".")+".")
}

// matchSymbol takes a class for its members and nested classes too.
func matchSymbol(pattern, symbol string) bool {
	return slices.ContainsFunc([]string{"", "#*", ".*"}, func(within string) bool {
		fits, _ := path.Match(pattern+within, symbol) // loading the configuration has checked the pattern
		return fits
	})
}

// relaxed makes keys alike that Spring binds to one property.
var relaxed = strings.NewReplacer("-", "", "_", "", "[", ".", "]", "")

func matchKey(prefix, key string) bool {
	prefix, key = strings.ToLower(prefix), strings.ToLower(key)
	return below(relaxed.Replace(prefix), relaxed.Replace(key)) || below(relaxed.Replace(prefix), relaxed.Replace(strings.ReplaceAll(key, "_", ".")))
}

func (c Change) allowedBy(rule config.Guardrail) bool {
	if c.AnyKey && rule.Keys != nil {
		return false
	}
	switch rule.Access {
	case config.AllowAdd:
		return c.Kind == Add || c.Kind == Touch
	case config.DenyDelete:
		// To a rule about files, taking a method out is a change of its file. Else no helper could be renamed.
		return c.Kind != Delete || (c.Part && rule.Symbols == nil && rule.Keys == nil)
	}
	return rule.Access == config.AllowModify
}

var verbs = map[Kind]string{Add: "added", Modify: "changed", Touch: "changed", Delete: "deleted"}

func (r Refusal) String() string {
	what := r.Path
	if subject := cmp.Or(r.Symbol, r.Key); subject != "" {
		what = fmt.Sprintf("%.200s in %s", subject, r.Path)
	}
	return strings.TrimSuffix(fmt.Sprintf("the rule %s (%s) does not let %s be %s; %s", r.Rule.Name, r.Rule.Access, what, verbs[r.Kind], r.Note), "; ")
}

// Refuse makes one error of refusals, of which there is at least one.
func Refuse(workspace string, refusals []Refusal) *fault.Error {
	failure := fault.New(codes.Guardrail, "%s", refusals[0]).
		WithHint("make the change in another way, or ask somebody with the scope approve for `oodrel workspace allow %s %s --reason TEXT`",
			workspace, refusals[0].Path)
	for _, refusal := range refusals[:min(len(refusals), 20)] {
		failure = failure.WithFindings(fault.Finding{
			Code: codes.Guardrail, Severity: fault.SeverityError, Rule: refusal.Rule.Name, Path: refusal.Path, Message: refusal.String(),
		})
	}
	return failure
}
