package gate

import (
	"maps"
	"path"
	"slices"

	"oodrel/release/migration"
)

// scripts has the jar of each file that may be a migration.
type scripts map[string]*jar

func (c *classPath) scripts() scripts {
	found := scripts{}
	for _, j := range slices.Backward(c.jars) {
		for name := range j.notableFiles() {
			if migration.Names([]byte(name)) {
				found[name] = j
			}
		}
	}
	return found
}

func (s scripts) names() []string { return slices.Sorted(maps.Keys(s)) }

// read takes a file that cannot be read for an empty one, as which it differs from what it was.
func (s scripts) read(name string) []byte {
	data, _ := s[name].read(s[name].notableFiles()[name], migration.MaxBytes)
	return data
}

// migrations judges what the next start will do to the database. It takes the base's for applied.
func (r *review) migrations() []problem {
	touched := slices.ContainsFunc(slices.Concat(r.fresh, r.gone), func(j *jar) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(j.notableFiles())), func(name string) bool { return migration.Names([]byte(name)) })
	})
	if !touched || (r.Level(Migrations) == Off && r.Level(MigrationHistory) == Off) {
		return nil
	}
	before, after := r.base.scripts(), r.target.scripts()
	was, is := r.toolSettingsOf(r.base), r.toolSettingsOf(r.target)
	problems := slices.Concat(r.flyway(before, after, was, is), r.liquibase(before, after, was, is))
	for _, p := range problems {
		if p.kind == migrationIgnored && !p.doubtful {
			delete(after, p.subject) // it is no migration
		}
	}
	return append(problems, r.noteMigrations(before, after)...)
}

// noteMigrations says nothing of a first release, which has no earlier one to harm.
func (r *review) noteMigrations(before, after scripts) (problems []problem) {
	if len(r.Base.Files) == 0 {
		return nil
	}
	for _, name := range after.names() {
		j, what := after[name], "%s is a new database migration"
		if before[name] != nil && before[name].sameFile(j, name) {
			continue
		}
		if before[name] != nil {
			what = "the database migration %s has changed"
		}
		problems = append(problems, migrationNoted.in(j, name, what, name))
		if statement := migration.OneWay(addedText(before, after, name)); statement != "" {
			const harm = "%s has %s: earlier releases may not run on the result, and a rollback does not undo it"
			problems = append(problems, oneWayMigration.in(j, name, harm, name, statement))
		}
	}
	return problems
}

// addedText leaves out the change sets that have run already, and what they have for a rollback.
func addedText(before, after scripts, name string) (text string) {
	if path.Ext(name) == ".class" {
		return ""
	}
	log, _ := migration.ParseChangeLog(name, after.read(name)) // the history rule reports that
	var had migration.ChangeLog
	if before[name] != nil {
		had, _ = migration.ParseChangeLog(name, before.read(name)) // as above
	}
	for _, set := range log.Sets {
		if !slices.Contains(had.Sets, set) {
			text += set.Changes + "\n"
		}
	}
	return text
}
