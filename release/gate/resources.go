package gate

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/knowledge"
	"oodrel/release/migration"
	"oodrel/release/properties"
)

var (
	// readOnce matches what Spring Boot takes from the first jar that has it, beside its configuration.
	readOnce = lazy.Regexp(`^((templates|static|public|i18n)/.+|(messages|ValidationMessages)\w*\.properties|(logback|log4j2)(-spring)?\.(xml|properties|ya?ml|json))$`)
	// signature matches the part of a jar's signature that has the digests.
	signature = lazy.Regexp(`(?i)^META-INF/[^/]+\.(SF|RSA|DSA|EC)$`)
)

func isReadOnce(name string) bool {
	return readOnce().MatchString(name) || properties.IsConfiguration(name)
}

// isNotable reports a file that the gate looks for in every jar, and that an index therefore lists.
func isNotable(entry []byte) bool {
	if bytes.HasSuffix(entry, []byte("/")) {
		return false
	}
	if bytes.HasSuffix(entry, []byte(".class")) {
		return bytes.Contains(entry, []byte("__")) && migration.Names(entry)
	}
	name := string(entry)
	return isReadOnce(name) || signature().MatchString(name) || migration.Names(entry) || (namesProviders(name) && !strings.HasPrefix(name, "META-INF/services/"))
}

func (j *jar) notableFiles() map[string]loader.Member {
	if j.loose != "" && isNotable([]byte(j.loose)) {
		return map[string]loader.Member{j.loose: {}}
	}
	return j.notable
}

// sameFile compares a resource that two jars have.
func (j *jar) sameFile(other *jar, name string) bool {
	return j.sameMember(j.notableFiles()[name], other, other.notableFiles()[name], migration.MaxBytes)
}

// covers holds if nothing is lost where this jar's file hides the other's: that is empty, ends its lines otherwise, or has only properties that this has.
func (j *jar) covers(other *jar, name string) bool {
	ours, ourErr := j.read(j.resources()[name], knowledge.MaxBytes)
	theirs, theirErr := other.read(other.resources()[name], knowledge.MaxBytes)
	if ourErr != nil || theirErr != nil {
		return false
	}
	plain := func(data []byte) []byte {
		return bytes.TrimRight(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), " \t\n")
	}
	if len(plain(theirs)) == 0 || bytes.Equal(plain(ours), plain(theirs)) {
		return true
	}
	if !properties.Holds(name) {
		return false
	}
	kept, ourErr := properties.Read(name, ours)
	hidden, theirErr := properties.Read(name, theirs)
	for i, document := range hidden {
		for key, value := range document.Values {
			if i >= len(kept) || kept[i].Always != document.Always {
				return false
			}
			if winning, has := kept[i].Values[key]; !has || winning != value {
				return false
			}
		}
	}
	return ourErr == nil && theirErr == nil
}

// hiddenResources leaves out the host's own files, which are meant to win, and two libraries, which nobody here can mend.
func (c *classPath) hiddenResources() (problems []problem) {
	winners := map[string]*jar{}
	for _, j := range c.jars {
		for _, name := range slices.Sorted(maps.Keys(j.notableFiles())) {
			winner := winners[name]
			switch {
			case !isReadOnce(name):
			case winner == nil:
				winners[name] = j
			case winner.foreign || j.foreign || winner.sameFile(j, name) || (!c.hasTeamsFiles(winner) && !c.hasTeamsFiles(j)):
			case !winner.covers(j, name):
				p := hiding(winner, j, name)
				// To replace a library's default is what such files are for.
				p.doubtful = !c.hasTeamsFiles(j)
				problems = append(problems, p)
			}
		}
	}
	return append(problems, c.hiddenByName()...)
}

// hiddenByName finds the files that the teams' code reads by name: dictionaries, flows, and those of a @PropertySource.
func (c *classPath) hiddenByName() (problems []problem) {
	var named []string
	for _, j := range c.jars {
		for _, class := range c.contentsOf(j).classes {
			named = append(named, class.PropertyFiles()...)
		}
	}
	type version struct {
		jar     *jar
		content string
	}
	winners := map[string]version{}
	for _, j := range filter(c.jars, func(j *jar) bool { return !j.foreign }) {
		files := map[string]string{}
		maps.Copy(files, c.contentsOf(j).propertyFiles)
		maps.DeleteFunc(files, func(name, _ string) bool { return !slices.Contains(named, name) })
		maps.Copy(files, c.contentsOf(j).knowledge)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			winner, taken := winners[name]
			if !taken {
				winners[name] = version{j, files[name]}
			} else if winner.content != files[name] && !isReadOnce(name) && !winner.jar.covers(j, name) {
				problems = append(problems, hiding(winner.jar, j, name))
			}
		}
	}
	return problems
}

func hiding(winner, loser *jar, name string) problem {
	return hiddenResource.in(higher(winner, loser), name+" "+loser.Artifact, "%s is in %s, which wins, and with other content in %s", name, winner.path, loser.path)
}

// higher returns the jar whose team can mend a conflict.
func higher(a, b *jar) *jar {
	if layers := release.Layers(); slices.Index(layers, b.layer) > slices.Index(layers, a.layer) {
		return b
	}
	return a
}

func (c *classPath) listsResource(name string) bool {
	return slices.ContainsFunc(c.jars, func(j *jar) bool {
		_, has := j.resources()[name]
		return has
	})
}
