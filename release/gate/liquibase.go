package gate

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/internal/mavenversion"
	"oodrel/release/migration"
)

const masterProperty = "spring.liquibase.change-log"

var (
	logProperty  = lazy.Regexp(`\$\{[^}]*\}`)
	removesTable = lazy.Regexp(`(?i)(drop|rename) ?(table|schema|all)|rename (to|as)`)

	noMaster = migrationRefused.hinting("put it back, or name the new one in " + masterProperty)
	movedSet = migrationRefused.hinting("keep the file's name, or give it the old one as its logicalFilePath")
)

// changeLogs is all that a release's master change log leads to.
type changeLogs struct {
	scripts
	path   *classPath
	master string
	seen   map[string]bool
	sets   map[string]loggedSet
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
	master := cmp.Or(cmp.Or(set.Values(masterProperty)...), "db/changelog/db.changelog-master.yaml")
	logs.master = strings.TrimPrefix(strings.TrimPrefix(master, "classpath:"), "/")
	if all[logs.master] != nil {
		logs.follow(logs.master, false)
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
	return slices.ContainsFunc(c.jars, func(j *jar) bool { return j.foreign }) || c.listsResource(name)
}

// liquibase finds what Liquibase's validation refuses. It does not mind a change set that is removed.
func (r *review) liquibase(before, after scripts, was, is toolSettings) (problems []problem) {
	if r.target.lacks("liquibase/Liquibase", false) {
		return nil
	}
	if r.base.lacks("liquibase/Liquibase", false) {
		before = nil
	}
	applied, now := changeLogsOf(before, was), changeLogsOf(after, is)
	if len(now.seen) == 0 {
		return r.lostMaster(applied, now, is)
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
	return append(problems, movedSets(applied, now, doubt)...)
}

// lostMaster is sure only while other change logs stay. Whoever gives Liquibase up may exclude it in ways that the gate does not see.
func (r *review) lostMaster(applied, now *changeLogs, set toolSettings) []problem {
	if len(applied.seen) == 0 || now.master != applied.master || r.target.hasResource(now.master) {
		return nil
	}
	doubt := set.whyOff("liquibase", nil)
	_, agreed := set.Written(masterProperty)
	stays := slices.ContainsFunc(now.names(), func(name string) bool { return applied.seen[name] })
	if !agreed || !stays || set.HasBelow("spring.autoconfigure.exclude") {
		doubt = cmp.Or(doubt, "Liquibase may no longer read it")
	}
	return []problem{noMaster.refusal(r.successorOf(applied.scripts[now.master]), now.master, doubt, "is Liquibase's master change log, and is removed")}
}

// movedSets finds applied change sets in a file of another name, which Liquibase takes for new ones.
func movedSets(applied, now *changeLogs, doubt string) (problems []problem) {
	type identity struct{ id, changes string }
	identify := func(set loggedSet) identity {
		_, id, _ := strings.Cut(set.Name, "::")
		return identity{id, set.Dense}
	}
	gone := map[identity]loggedSet{}
	for _, name := range applied.order {
		if _, stays := now.sets[name]; !stays {
			gone[identify(applied.sets[name])] = applied.sets[name]
		}
	}
	if len(gone) == 0 {
		return nil
	}
	for name := range now.seen {
		if bytes.Contains(now.read(name), []byte("logicalFilePath")) {
			doubt = cmp.Or(doubt, "a logicalFilePath may keep its name")
		}
	}
	for _, set := range slices.Concat(slices.Collect(maps.Values(applied.sets)), slices.Collect(maps.Values(now.sets))) {
		if removesTable().MatchString(set.Changes) {
			doubt = cmp.Or(doubt, "its table may be gone by then")
		}
	}
	for _, name := range now.order {
		set := now.sets[name]
		had, moved := gone[identify(set)]
		if _, ran := applied.sets[name]; ran || !moved || set.MayChange || strings.EqualFold(had.file, set.file) {
			continue
		}
		p := movedSet.in(now.scripts[set.file], name, "the change set %s has been applied from %s, and would run again", name, had.file)
		if !set.RunsOnlyOnce || set.MayBeSkipped || had.MayBeSkipped {
			problems = append(problems, p.unless("that may do no harm"))
		} else {
			problems = append(problems, p.unless(doubt))
		}
	}
	return problems
}

// ignoresSpaceInSQL is asked of the base, since a checksum is compared in the version in which it was stored.
func (c *classPath) ignoresSpaceInSQL() bool {
	return !slices.ContainsFunc(c.holders("liquibase/Liquibase"), func(j *jar) bool {
		return j.Artifact == "liquibase-core" && j.Version != "" && mavenversion.Older(j.Version, "4.22.0")
	})
}
