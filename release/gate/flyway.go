package gate

import (
	"cmp"
	"maps"
	"slices"

	"oodrel/release/migration"
)

// versioned is a script in one of Flyway's locations.
type versioned struct {
	migration.Script
	name string
}

// flywayScripts is what Flyway finds in one release.
type flywayScripts struct {
	scripts
	// reached names the files that it reads under every profile, and versions has the versioned scripts among them.
	reached  []string
	versions map[string][]versioned
	// elsewhere has the versions of all scripts, if it may read further locations.
	elsewhere map[string][]versioned
}

func flywayScriptsOf(all scripts, set toolSettings) flywayScripts {
	found := flywayScripts{scripts: all}
	if set.path.lacks("org/flywaydb/core/Flyway", false) {
		return found
	}
	dirs, others := set.flywayDirectories()
	found.reached = filter(all.names(), func(name string) bool { return liesIn(name, dirs) })
	found.versions = byVersion(found.reached)
	if others {
		found.elsewhere = byVersion(all.names())
	}
	return found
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

// whyBaselined says why a database may have begun at or above that version, whose script Flyway then neither runs nor checks.
func (s toolSettings) whyBaselined(version string) string {
	const property = "spring.flyway.baseline-version"
	baselines := slices.Clone(s.Values(property))
	if !s.certain.Has(property) && s.MayDiffer("spring.flyway.baseline-on-migrate", "false") {
		baselines = append(baselines, "1")
	}
	for _, baseline := range baselines {
		if script, readable := migration.ParseName("V" + baseline + ".sql"); !readable || migration.CompareVersions(version, script.Version) <= 0 {
			return "the database may have a baseline at version " + baseline
		}
	}
	return ""
}

func (k *kind) refusal(j *jar, name, doubt, format string, args ...any) problem {
	return k.in(j, name, "%s "+format, append([]any{name}, args...)...).unless(doubt)
}

// flyway finds what Flyway refuses or passes over.
func (r *review) flyway(before, after scripts, was, is toolSettings) []problem {
	if r.target.lacks("org/flywaydb/core/Flyway", false) {
		return nil
	}
	old, next := flywayScriptsOf(before, was), flywayScriptsOf(after, is)
	next.versions = byVersion(old.first(next.reached))
	unnamed := is.whyOff("flyway", map[string]string{"sql-migration-prefix": "V", "sql-migration-separator": "__"})
	unchecked := cmp.Or(unnamed, was.whyOff("flyway", nil), is.whyOff("flyway", map[string]string{
		"validate-on-migrate": "true", "ignore-migration-patterns": "*:future", "ignore-missing-migrations": "false", "target": "latest",
	}))
	return append(flywayFiles(old, next, is, unnamed), r.flywayHistory(old, next, is, unnamed, unchecked)...)
}

// flywayHistory finds what Flyway's validation refuses.
func (r *review) flywayHistory(old, next flywayScripts, set toolSettings, unnamed, unchecked string) (problems []problem) {
	const moved = "Flyway may find that version in another location"
	fail := func(j *jar, name, doubt, format string, args ...any) {
		problems = append(problems, migrationRefused.refusal(j, name, doubt, format, args...))
	}
	for _, version := range versionsOf(next.versions) {
		found, had := next.versions[version], old.versions[version]
		now, doubt := found[0], cmp.Or(unchecked, set.whyBaselined(version))
		switch {
		case len(found) > max(1, len(had)):
			twin := found[len(found)-1].name
			problems = append(problems, takenName.refusal(next.scripts[twin], twin, unnamed, "has the version %s, as %s has", version, now.name))
		case had == nil && migration.CompareVersions(version, latest(old.versions)) < 0:
			doubt = cmp.Or(doubt, set.whyOff("flyway", map[string]string{"out-of-order": "false"}))
			if old.elsewhere[version] != nil {
				doubt = moved
			}
			fail(next.scripts[now.name], now.name, doubt, "is new, but version %s has been applied already", latest(old.versions))
		case had == nil:
		case had[0].Description != now.Description:
			fail(next.scripts[now.name], now.name, doubt, "has been applied under the name %s", had[0].name)
		case now.IsSQL && migration.Checksum(old.read(had[0].name)) != migration.Checksum(next.read(now.name)):
			fail(next.scripts[now.name], now.name, doubt, "has been applied, and now has other content")
		}
	}
	for _, version := range filter(versionsOf(old.versions), func(version string) bool { return next.versions[version] == nil }) {
		doubt, name := cmp.Or(unchecked, set.whyBaselined(version)), old.versions[version][0].name
		switch {
		case next.elsewhere[version] != nil:
			doubt = moved
		case migration.CompareVersions(version, latest(next.versions)) > 0:
			doubt = "Flyway only warns of a version above all that it has"
		}
		fail(r.successorOf(old.scripts[name]), name, doubt, "has been applied, and is removed")
	}
	return problems
}
