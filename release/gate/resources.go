package gate

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/release"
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
	ours, theirs := j.notableFiles()[name], other.notableFiles()[name]
	if j.loose == "" && other.loose == "" {
		return ours.SameBytes(theirs)
	}
	a, errA := j.read(ours, migration.MaxBytes)
	b, errB := other.read(theirs, migration.MaxBytes)
	return errA == nil && errB == nil && bytes.Equal(a, b)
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
			default:
				p := hiddenResource.in(higher(winner, j), name+" "+j.Artifact, "%s is in %s, which wins, and with other content in %s", name, winner.path, j.path)
				// To replace a library's default is what such files are for.
				p.doubtful = !c.hasTeamsFiles(j)
				problems = append(problems, p)
			}
		}
	}
	return problems
}

// higher returns the jar whose team can mend a conflict.
func higher(a, b *jar) *jar {
	if layers := release.Layers(); slices.Index(layers, b.layer) > slices.Index(layers, a.layer) {
		return b
	}
	return a
}
