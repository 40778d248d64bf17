package gate

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"oodrel/release/migration"
)

var (
	takenName      = migrationRefused.hinting("give the new script a version, or a repeatable one a name, that no other has")
	misencoded     = migrationRefused.hinting("save it as UTF-8, or set spring.flyway.encoding")
	noPlaceholder  = migrationRefused.hinting("set it below spring.flyway.placeholders, or set spring.flyway.placeholder-replacement to false")
	placeholderUse = map[string]string{"placeholder-replacement": "true", "placeholder-prefix": "${", "placeholder-suffix": "}", "target": "latest"}
)

// flywayFiles finds the new and changed scripts that Flyway cannot use, whatever has been applied.
func flywayFiles(old, next flywayScripts, set toolSettings, unnamed string) (problems []problem) {
	repeatable := map[string]string{}
	for _, name := range old.first(next.reached) {
		j := next.scripts[name]
		if old.scripts[name] == nil && migration.IsMisnamed(name) {
			problems = append(problems, migrationIgnored.in(j, name, "%s is not named like V2__words.sql, so Flyway passes over it", name).unless(unnamed))
		}
		script, named := migration.ParseName(name)
		doubt := unnamed
		if !named {
			script, named = migration.ParseRepeatable(name)
			doubt = cmp.Or(doubt, set.whyOff("flyway", map[string]string{"repeatable-sql-migration-prefix": "R"}))
		}
		if named && script.Version == "" {
			if other := repeatable[script.Description]; other != "" && !slices.Contains(old.reached, name) {
				problems = append(problems, takenName.refusal(j, name, doubt, "is a repeatable script with the name of %s", other))
			}
			repeatable[script.Description] = name
		}
		if !script.IsSQL || (old.scripts[name] != nil && old.scripts[name].sameFile(j, name)) {
			continue
		}
		if _, has := j.resources()[name+".conf"]; has {
			doubt = "it has settings of its own"
		}
		data := next.read(name)
		if !utf8.Valid(data) {
			encoding := set.whyOff("flyway", map[string]string{"encoding": "UTF-8", "detect-encoding": "false"})
			problems = append(problems, misencoded.refusal(j, name, cmp.Or(doubt, encoding), "is not saved as UTF-8"))
		}
		if old.versions[script.Version] != nil || old.elsewhere[script.Version] != nil {
			continue // it does not run again
		}
		for _, placeholder := range filter(migration.Placeholders(data), func(name string) bool { return !set.Has("spring.flyway.placeholders." + name) }) {
			unsure := cmp.Or(doubt, set.whyOff("flyway", placeholderUse), set.whyUnknown(), set.whyBaselined(script.Version))
			p := noPlaceholder.refusal(j, name, unsure, "has the placeholder ${%s}, which is set nowhere", placeholder)
			p.subject += placeholder
			p.doubtful = p.doubtful || len(old.reached) == 0 // with no history known, it may have run long ago
			problems = append(problems, p)
		}
	}
	return problems
}

// first puts the names that this release has before the others, so that the blame for a clash falls on a new one.
func (f flywayScripts) first(names []string) []string {
	has := func(name string) bool { return f.scripts[name] != nil }
	return append(filter(names, has), filter(names, func(name string) bool { return !has(name) })...)
}
