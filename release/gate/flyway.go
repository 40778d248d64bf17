package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"oodrel/release/migration"
)

// versioned is a script in one of Flyway's locations.
type versioned struct {
	migration.Script
	name string
}

// flywayDirectories leaves out a location that depends on the database, or lies outside the class path.
func (r *review) flywayDirectories(c *classPath) (dirs []string) {
	const property = "spring.flyway.locations"
	set := r.propertiesOf(c)
	if !set.HasBelow(property) {
		return []string{"db/migration/"}
	}
	listed, agreed := set.Written(property)
	if !agreed || listed == "" {
		return nil
	}
	for location := range strings.SplitSeq(listed, ",") {
		if dir := strings.TrimPrefix(strings.TrimSpace(location), "classpath:"); !strings.ContainsAny(dir, ":{*") {
			dirs = append(dirs, strings.Trim(dir, "/")+"/")
		}
	}
	return dirs
}

func (r *review) inFlywaysReach(c *classPath, all scripts) []string {
	dirs := r.flywayDirectories(c)
	return filter(all.names(), func(name string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name, dir) })
	})
}

func byVersion(names []string) map[string][]versioned {
	found := map[string][]versioned{}
	for _, name := range names {
		if script, isScript := migration.ParseName(name); isScript {
			found[script.Version] = append(found[script.Version], versioned{script, name})
		}
	}
	return found
}

func versionsOf(found map[string][]versioned) []string {
	return slices.SortedFunc(maps.Keys(found), migration.CompareVersions)
}

func latest(found map[string][]versioned) string {
	return slices.MaxFunc(append(versionsOf(found), ""), migration.CompareVersions)
}

// flyway finds what Flyway's validation refuses.
func (r *review) flyway(before, after scripts) (problems []problem) {
	if r.target.lacks("org/flywaydb/core/Flyway", false) {
		return nil
	}
	names := r.inFlywaysReach(r.target, after)
	applied, resolved := byVersion(r.inFlywaysReach(r.base, before)), byVersion(names)
	if r.base.lacks("org/flywaydb/core/Flyway", false) {
		applied = nil
	}
	naming := map[string]string{"sql-migration-prefix": "V", "sql-migration-separator": "__"}
	unnamed := r.whyOff("flyway", naming)
	unchecked := cmp.Or(unnamed, r.whyOff("flyway", map[string]string{
		"validate-on-migrate": "true", "ignore-migration-patterns": "*:future", "ignore-missing-migrations": "false", "target": "latest", "baseline-version": "1",
	}))
	fail := func(j *jar, name, doubt, format string, args ...any) {
		problems = append(problems, migrationRefused.in(j, name, "%s "+format, append([]any{name}, args...)...).unless(doubt))
	}
	for _, name := range filter(names, func(name string) bool { return before[name] == nil && migration.IsMisnamed(name) }) {
		problems = append(problems, migrationIgnored.in(after[name], name, "%s is not named like V2__words.sql, so Flyway passes over it", name).unless(unnamed))
	}
	for _, version := range versionsOf(resolved) {
		now, had := resolved[version][0], applied[version]
		switch {
		case len(resolved[version]) > max(1, len(had)):
			twin := resolved[version][1].name
			fail(higher(after[twin], after[now.name]), twin, unnamed, "has the version %s, as %s has", version, now.name)
		case had == nil && migration.CompareVersions(version, latest(applied)) < 0:
			fail(after[now.name], now.name, cmp.Or(unchecked, r.whyOff("flyway", map[string]string{"out-of-order": "false"})),
				"is new, but version %s has been applied already", latest(applied))
		case had == nil:
		case had[0].Description != now.Description:
			fail(after[now.name], now.name, unchecked, "has been applied under the name %s", had[0].name)
		case now.IsSQL && migration.Checksum(before.read(had[0].name)) != migration.Checksum(after.read(now.name)):
			fail(after[now.name], now.name, unchecked, "has been applied, and now has other content")
		}
	}
	for _, version := range filter(versionsOf(applied), func(version string) bool { return resolved[version] == nil }) {
		doubt, name := unchecked, applied[version][0].name
		if migration.CompareVersions(version, latest(resolved)) > 0 {
			doubt = "Flyway only warns of a version above all that it has"
		}
		fail(r.successorOf(before[name]), name, doubt, "has been applied, and is removed")
	}
	return problems
}
