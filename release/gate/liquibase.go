package gate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/internal/mavenversion"
	"oodrel/release/migration"
)

var logProperty = lazy.Regexp(`\$\{[^}]*\}`)

// changeLogs is all that a release's master change log leads to.
type changeLogs struct {
	scripts
	path *classPath
	seen map[string]bool
	sets map[string]loggedSet
	// order has the names of the sets as Liquibase comes to them.
	order    []string
	problems []problem
}

type loggedSet struct {
	migration.ChangeSet
	file string
}

func changeLogsOf(all scripts, set toolSettings) *changeLogs {
	c := set.path
	logs := &changeLogs{scripts: maps.Clone(all), path: c, seen: map[string]bool{}, sets: map[string]loggedSet{}}
	master := cmp.Or(cmp.Or(set.Values("spring.liquibase.change-log")...), "db/changelog/db.changelog-master.yaml")
	master = strings.TrimPrefix(strings.TrimPrefix(master, "classpath:"), "/")
	if all[master] != nil && !c.lacks("liquibase/Liquibase", false) {
		logs.follow(master, false)
	}
	return logs
}

func (l *changeLogs) follow(name string, mayBeSkipped bool) {
	if l.seen[name] {
		return
	}
	l.seen[name] = true
	fail := func(subject, format string, args ...any) {
		l.problems = append(l.problems, migrationRefused.in(l.scripts[name], name+subject, "%s "+format, append([]any{name}, args...)...))
	}
	log, err := migration.ParseChangeLog(name, l.read(name))
	if err != nil {
		fail("", "cannot be read: %v", err)
	}
	for _, set := range log.Sets {
		set.MayBeSkipped = set.MayBeSkipped || mayBeSkipped
		if other, taken := l.sets[set.Name]; taken && !set.MayBeSkipped && !other.MayBeSkipped {
			fail(set.Name, "has the change set %s twice", set.Name)
		}
		l.sets[set.Name], l.order = loggedSet{set, name}, append(l.order, set.Name)
	}
	for _, included := range log.Includes {
		if l.scripts[included] != nil {
			l.follow(included, mayBeSkipped || slices.Contains(log.MayBeSkipped, included))
		} else if !l.path.hasResource(included) {
			fail(included, "includes %s, which is missing", included)
		}
	}
	for _, dir := range log.Directories {
		for _, included := range filter(l.names(), func(other string) bool { return strings.HasPrefix(other, dir+"/") && path.Ext(other) != ".class" }) {
			l.follow(included, mayBeSkipped || slices.Contains(log.MayBeSkipped, dir))
		}
	}
}

// hasResource also holds if the host has a directory on the class path, whose files the gate does not list.
func (c *classPath) hasResource(name string) bool {
	return slices.ContainsFunc(c.jars, func(j *jar) bool {
		_, has := j.resources()[name]
		return has || j.foreign
	})
}

// liquibase finds what Liquibase's validation refuses. It does not mind a change set that is removed.
func (r *review) liquibase(before, after scripts, was, is toolSettings) (problems []problem) {
	applied, now := changeLogsOf(before, was), changeLogsOf(after, is)
	if len(now.seen) == 0 {
		return nil
	}
	doubt := is.whyOff("liquibase", map[string]string{"clear-checksums": "false", "drop-first": "false"})
	for _, p := range now.problems {
		if !slices.ContainsFunc(applied.problems, func(old problem) bool { return old.subject == p.subject }) {
			problems = append(problems, p.unless(doubt))
		}
	}
	dense := r.base.ignoresSpaceInSQL()
	for _, name := range now.order {
		set := now.sets[name]
		had, ran := applied.sets[name]
		if !ran || set.MayChange || had.Changes == set.Changes || (dense && had.Dense == set.Dense) {
			continue
		}
		p := migrationRefused.in(after[set.file], name, "the change set %s has been applied, and now has other content", name)
		switch {
		case had.MayBeSkipped || set.MayBeSkipped:
			p = p.unless("it may be skipped")
		case !slices.Equal(logProperty().FindAllString(had.Dense, -1), logProperty().FindAllString(set.Dense, -1)):
			p = p.unless("its properties may make it the same")
		}
		problems = append(problems, p.unless(doubt))
	}
	return problems
}

// ignoresSpaceInSQL is asked of the base, since a checksum is compared in the version in which it was stored.
func (c *classPath) ignoresSpaceInSQL() bool {
	return !slices.ContainsFunc(c.holders("liquibase/Liquibase"), func(j *jar) bool {
		return j.Artifact == "liquibase-core" && j.Version != "" && mavenversion.Older(j.Version, "4.22.0")
	})
}
