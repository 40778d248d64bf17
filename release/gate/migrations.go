package gate

import (
	"bytes"
	"path"
	"slices"

	"oodrel/internal/lazy"
	"oodrel/loader"
)

// migrationName matches Flyway's versioned and repeatable migrations, and Liquibase's change logs.
var migrationName = lazy.Regexp(`(^|/)(V\d[\d._]*|R)__[^/$]*\.(sql|class)$|(?i:(^|/)(db/changelog|liquibase/changelogs?|config/liquibase)/.*|[^/]*changelog[^/]*)\.(xml|ya?ml|json|sql)$`)

func migrationsIn(jars []*jar) (names []string, members map[string]loader.Member, owners map[string]*jar) {
	members, owners = map[string]loader.Member{}, map[string]*jar{}
	for _, j := range jars {
		j.each(func(name []byte, member loader.Member) {
			likely := bytes.Contains(name, []byte("__")) || bytes.Contains(name, []byte("iquibase")) || bytes.Contains(bytes.ToLower(name), []byte("changelog"))
			if likely && !bytes.HasPrefix(name, []byte(bootClasses)) && owners[string(name)] == nil && migrationName().Match(name) {
				names, members[string(name)], owners[string(name)] = append(names, string(name)), member, j
			}
		})
	}
	slices.Sort(names)
	return names, members, owners
}

// migrations notes what the next start will do to the database. A first release has no earlier one to harm by that.
func (r *review) migrations() (problems []problem) {
	if r.Level(Migrations) == Off || len(r.Base.Files) == 0 {
		return nil
	}
	names, members, owners := migrationsIn(r.fresh)
	if len(names) == 0 {
		return nil
	}
	_, before, had := migrationsIn(r.gone)
	for _, name := range names {
		j := owners[name]
		switch {
		case had[name] == nil:
			problems = append(problems, migrationNoted.in(j, path.Base(name), "%s is a new database migration", name))
		case j.loose != "" || !before[name].SameBytes(members[name]):
			problems = append(problems, migrationNoted.in(j, path.Base(name), "the database migration %s has changed", name))
		}
	}
	return problems
}
