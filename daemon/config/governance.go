package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/release"
)

// ApprovalRule says whose word a change needs. An approver is a token's name or a login name.
type ApprovalRule struct {
	Layers        []string      `yaml:"layers"`
	Approvers     []string      `yaml:"approvers"`
	Needed        int           `yaml:"needed"`
	EscalateAfter time.Duration `yaml:"escalate_after"`
	EscalateTo    []string      `yaml:"escalate_to"`
}

// UnmarshalYAML decodes over the defaults.
func (r *ApprovalRule) UnmarshalYAML(decode func(any) error) error {
	type rule ApprovalRule
	*r = ApprovalRule{Needed: 1, EscalateAfter: time.Hour}
	return decode((*rule)(r))
}

// Covers reports whether the rule is about that layer.
func (r ApprovalRule) Covers(layer release.Layer) bool {
	return r.Layers == nil || slices.Contains(r.Layers, string(layer))
}

// Signatures holds each layer's minisign public key files. A layer without any needs no signatures.
type Signatures struct {
	Platform []string `yaml:"platform"`
	Domain   []string `yaml:"domain"`
	Biz      []string `yaml:"biz"`
}

// Of returns one layer's key files.
func (s Signatures) Of(layer release.Layer) []string {
	switch layer {
	case release.Biz:
		return s.Biz
	case release.Domain:
		return s.Domain
	default:
		return s.Platform
	}
}

func (s Signatures) resolve(dir string) {
	for _, layer := range release.Layers() {
		files := s.Of(layer)
		for i := range files {
			absolute(&files[i], dir)
		}
	}
}

func (a *App) checkGovernance(check checks) {
	for _, layer := range release.Layers() {
		files := a.Signatures.Of(layer)
		check.require(files == nil || (len(files) > 0 && !slices.Contains(files, "")), "signatures."+string(layer),
			"must list key files; leave it out to need no signatures")
	}
	for i, rule := range a.Approvals {
		within := check.within(fmt.Sprintf("approvals[%d]", i))
		within.require(rule.Layers == nil || len(rule.Layers) > 0, "layers", "is empty; leave it out to mean all")
		for _, layer := range rule.Layers {
			oneOf(within, "layers", release.Layer(layer), release.Layers()...)
		}
		within.require(len(rule.Approvers) > 0, "approvers", "name at least one")
		within.require(rule.Needed >= 1 && rule.Needed <= max(1, len(rule.Approvers)), "needed", "must be from 1 to the number of approvers, not %d", rule.Needed)
		within.positive("escalate_after", rule.EscalateAfter)
		names := slices.Concat(rule.Approvers, rule.EscalateTo)
		for i, name := range names {
			within.require(name != "" && !strings.ContainsAny(name, ": \t"), "approvers", "%q is not a token's name or a login name", name)
			within.require(!slices.Contains(names[:i], name), "approvers", "%q is named twice", name)
		}
	}
}
