package config

import (
	"maps"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release/gate"
)

// Gate is an application's part in the pre-flight rules.
type Gate struct {
	Rules          map[string]string `yaml:"rules"`
	ForbiddenTerms []string          `yaml:"forbidden_terms"`
	OwnPackages    []string          `yaml:"own_packages"`
	BizSize        Size              `yaml:"biz_size"`
	JDK            string            `yaml:"jdk"`
}

// Settings is the section as the gate takes it.
func (g Gate) Settings() gate.Settings {
	levels := map[gate.Rule]gate.Level{}
	for rule, level := range g.Rules {
		levels[gate.Rule(rule)] = gate.Level(level)
	}
	return gate.Settings{Levels: levels, OwnPackages: g.OwnPackages, ForbiddenTerms: g.ForbiddenTerms, BizSize: int64(g.BizSize)}
}

// Check refuses settings that came from flags, as Load would.
func (g Gate) Check() error {
	var problems []string
	g.check(checks{problems: &problems})
	if problems != nil {
		return fault.New(codes.Usage, "%s", strings.Join(problems, "; ")).WithHint("see `oodrel help gate`")
	}
	return nil
}

func (g Gate) check(check checks) {
	for _, rule := range slices.Sorted(maps.Keys(g.Rules)) {
		oneOf(check, "rules", gate.Rule(rule), gate.Rules()...)
		oneOf(check, "rules."+rule, gate.Level(g.Rules[rule]), gate.Error, gate.Warn, gate.Off)
	}
	for _, term := range g.ForbiddenTerms {
		check.require(strings.TrimSpace(term) != "", "forbidden_terms", "has an empty term")
	}
	for _, name := range g.OwnPackages {
		check.require(name != "" && !strings.ContainsAny(name, "*/ ") && !strings.HasSuffix(name, "."), "own_packages", "%q is not a package such as com.acme", name)
	}
	check.require(g.BizSize > 0, "biz_size", "must be above zero")
}
