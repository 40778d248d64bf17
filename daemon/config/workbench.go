package config

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/release"
)

// Access is what a guardrail lets happen.
type Access string

// The kinds of access, from least to most.
const (
	AccessRead  Access = "read"
	AllowAdd    Access = "allow-add"
	DenyDelete  Access = "deny-delete"
	AllowModify Access = "allow-modify"
)

// Guardrail covers a change that fits one entry of each list that it has.
type Guardrail struct {
	Name     string   `yaml:"name" json:"name"`
	Access   Access   `yaml:"access" json:"access" jsonschema:"read, allow-add, deny-delete or allow-modify"`
	Layers   []string `yaml:"layers" json:"layers,omitempty"`
	Paths    []string `yaml:"paths" json:"paths,omitempty"`
	Packages []string `yaml:"packages" json:"packages,omitempty"`
	Symbols  []string `yaml:"symbols" json:"symbols,omitempty"`
	Keys     []string `yaml:"keys" json:"keys,omitempty"`
}

// AllGuardrails lists the app's own, and then the defaults. The first that covers a change decides.
func (a *App) AllGuardrails() []Guardrail {
	return append(slices.Clip(a.Guardrails),
		Guardrail{Name: "platform-is-read-only", Access: AccessRead, Layers: []string{string(release.Platform)}},
		Guardrail{Name: "domain-only-grows", Access: AllowAdd, Layers: []string{string(release.Domain)}},
		Guardrail{Name: "biz-keeps-its-files", Access: DenyDelete, Layers: []string{string(release.Biz)}},
	)
}

// ValidGlob reports whether a pattern can match paths in a workspace.
func ValidGlob(pattern string) bool {
	return len(pattern) <= 1024 && doublestar.ValidatePattern(pattern) && fs.ValidPath(pattern)
}

func (a *App) checkGuardrails(check checks) {
	all := a.AllGuardrails()
	for i, rule := range a.Guardrails {
		within := check.within(fmt.Sprintf("guardrails[%d]", i))
		within.name("name", rule.Name)
		within.require(!slices.ContainsFunc(all[i+1:], func(other Guardrail) bool { return other.Name == rule.Name }), "name", "%q is used twice", rule.Name)
		oneOf(within, "access", rule.Access, AccessRead, AllowAdd, DenyDelete, AllowModify)
		for key, list := range map[string][]string{"layers": rule.Layers, "paths": rule.Paths, "packages": rule.Packages, "symbols": rule.Symbols,
			"keys": rule.Keys} {
			within.require(list == nil || (len(list) > 0 && !slices.Contains(list, "")), key, "is empty; leave it out to mean all")
		}
		within.require(rule.Keys == nil || (rule.Symbols == nil && rule.Packages == nil), "keys",
			"no key is in a package or a symbol, so this would cover nothing; write two rules")
		for _, layer := range rule.Layers {
			oneOf(within, "layers", release.Layer(layer), release.Layers()...)
		}
		for _, pattern := range rule.Paths {
			within.require(ValidGlob(pattern), "paths", "%q is not a pattern such as biz/*/pom.xml or db/**, without ./ or ../", pattern)
		}
		for _, name := range slices.Concat(rule.Packages, rule.Keys) {
			within.require(!strings.ContainsAny(name, "*/ "), "packages",
				"%q must be a plain prefix such as com.acme.audit or spring.datasource, which covers all below it", name)
		}
		for _, pattern := range rule.Symbols {
			_, err := path.Match(pattern, "")
			within.require(err == nil && !strings.ContainsAny(pattern, "()/ $"), "symbols", "%q must be like com.acme.Tax, com.acme.Tax#rate or *Controller", pattern)
		}
	}
}

// Budget stops a caller that has gone into a loop. Zero is no limit.
type Budget struct {
	CallsPerMinute int           `yaml:"calls_per_minute"`
	Jobs           int           `yaml:"jobs"`
	BuildTime      time.Duration `yaml:"build_time_per_day"`
}

func (b Budget) check(check checks) {
	check.require(b.CallsPerMinute >= 0 && b.CallsPerMinute <= 100_000, "calls_per_minute", "must be from 1 to 100000")
	check.require(b.Jobs >= 0, "jobs", "must not be negative")
	check.require(b.BuildTime >= 0, "build_time_per_day", "must not be negative")
}
