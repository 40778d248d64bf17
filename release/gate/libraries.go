package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"oodrel/internal/mavenversion"
	"oodrel/release"
)

// maxAlone is how many libraries may change for each to be held against all the others. More are an upgrade of the platform.
const maxAlone = 8

// springDependencies has what Spring's jars cannot do without. Unlike most libraries, they carry no POM.
var springDependencies = map[string]string{
	"spring-core": "spring-jcl", "spring-beans": "spring-core", "spring-expression": "spring-core", "spring-aop": "spring-beans",
	"spring-context": "spring-aop spring-beans spring-core spring-expression micrometer-observation", "spring-boot": "spring-context spring-core",
	"spring-boot-autoconfigure": "spring-boot", "spring-web": "spring-beans", "spring-webmvc": "spring-web tomcat-embed-core",
	"spring-webflux": "spring-web reactor-core",
	"spring-jdbc":    "spring-tx", "spring-orm": "spring-jdbc spring-tx", "spring-jms": "spring-messaging spring-tx", "spring-data-jpa": "spring-data-commons spring-orm",
	"spring-security-core": "spring-security-crypto", "spring-security-web": "spring-security-core", "spring-security-config": "spring-security-core",
}

// libraryChange is a platform library that is replaced, or removed if now is nil.
type libraryChange struct{ was, now *jar }

func (r *review) isLibrary(j *jar) bool {
	return j.layer == release.Platform && !j.foreign && j.Artifact != "" && len(j.packages) > 0 && !r.target.ownPackages.namesAny(j)
}

// libraries holds each library that changes against those that stay.
func (r *review) libraries() (problems []problem) {
	gone := filter(r.gone, r.isLibrary)
	if r.Level(Libraries) == Off || len(gone) == 0 {
		return nil
	}
	// A jar inside the application's counts as new whenever that does.
	same := func(a, b *jar) bool { return a.Same(b.Identity) && a.variant() == b.variant() }
	var changes, staying []libraryChange
	for _, was := range filter(r.base.jars, r.isLibrary) {
		change := libraryChange{was: was}
		if i := slices.IndexFunc(r.target.jars, func(j *jar) bool { return same(j, was) }); i >= 0 {
			change.now = r.target.jars[i]
		}
		if change.now != nil && change.now.Version == was.Version {
			staying = append(staying, change)
		} else {
			changes = append(changes, change)
		}
	}
	links := newLinks{r, map[libraryChange][]link{}}
	for _, change := range changes {
		for _, other := range staying {
			problems = append(problems, links.between(change, other, len(changes) <= maxAlone)...)
		}
	}
	return append(problems, r.lostYAML()...)
}

// lostYAML finds the one optional library of Spring Boot's that a file makes necessary.
func (r *review) lostYAML() []problem {
	const parser = "org/yaml/snakeyaml/Yaml"
	had := r.base.holders(parser)
	if len(had) == 0 || !r.target.lacks(parser, false) || r.target.lacks("org/springframework/boot/SpringApplication", false) {
		return nil
	}
	for _, j := range r.target.jars {
		for _, name := range []string{"application.yml", "application.yaml", "config/application.yml", "config/application.yaml"} {
			if _, has := j.notableFiles()[name]; has {
				k := brokenLibrary.hinting("keep snakeyaml, or write the configuration as application.properties")
				p := k.in(had[0], name, "snakeyaml is removed, and Spring Boot needs it for %s in %s", name, j.path)
				return []problem{p.unless(r.propertiesOf(r.target).Imports)}
			}
		}
	}
	return nil
}

// newLinks holds, for each library that has been linked, the failures that the base did not have.
type newLinks struct {
	*review
	found map[libraryChange][]link
}

// between is sure only of libraries that are known to belong together, since the others are full of optional references.
func (n newLinks) between(change, other libraryChange, alone bool) (problems []problem) {
	together := releasedTogether(change.was, other.was) && change.now != nil
	recedes := change.now == nil || mavenversion.Older(change.now.Version, change.was.Version)
	needed := recedes && needs(other.now, change.was)
	// In an upgrade of the platform, a starter may exclude what a POM asks for, on purpose.
	excluded := !alone && change.now == nil && !springNeeds(other.now, change.was)
	sure := together || (needed && !excluded)
	if (sure || needed || (alone && change.now != nil)) && n.target.usesAny(other.now, change.was.packages) {
		problems = n.blame(other, change, change, sure)
	}
	if change.now == nil {
		return problems
	}
	sure = together || (alone && needs(change.now, other.now))
	if (sure || alone) && n.target.usesAny(change.now, other.now.packages) {
		problems = append(problems, n.blame(change, other, change, sure)...)
	}
	return problems
}

// blame reports the first use that one library makes of another, and that no longer links.
func (n newLinks) blame(user, used, change libraryChange, sure bool) []problem {
	inUsed := func(name string) bool { return used.was.packages[name] || (used.now != nil && used.now.packages[name]) }
	broken := filter(n.of(user), func(l link) bool { return inUsed(l.inPackage) && (sure || !l.absent) })
	if len(broken) == 0 {
		return nil
	}
	what, at := "is removed", change.was
	if change.now != nil {
		what, at = "goes from "+change.was.Version+" to "+change.now.Version, change.now
	}
	p := brokenLibrary.in(at, user.now.Artifact+" "+used.was.Artifact, "%s %s, and then in %s, %s", change.was.Artifact, what, path.Base(user.now.path), broken[0].message)
	if len(broken) > 1 {
		p.message += fmt.Sprintf(" (and %d more)", len(broken)-1)
	}
	p.class, p.member, p.doubtful = broken[0].class, broken[0].member, !sure || (change.now == nil && n.mayDoWithout(user.now, change.was, broken))
	return []problem{p}
}

// mayDoWithout holds if less than a tenth of a library's classes use another project's. Builds often exclude what serves one feature.
func (n newLinks) mayDoWithout(user, removed *jar, broken []link) bool {
	users := map[string]bool{}
	for _, l := range broken {
		users[l.class] = true
	}
	return !springNeeds(user, removed) && !releasedTogether(user, removed) && len(users)*10 < len(n.target.classesOf(user))
}

func (n newLinks) of(library libraryChange) []link {
	if found, known := n.found[library]; known {
		return found
	}
	found := n.target.failedLinks(library.now)
	if len(found) > 0 {
		old := map[string]bool{}
		for _, l := range n.base.failedLinks(library.was) {
			old[l.subject] = true
		}
		found = filter(found, func(l link) bool { return !old[l.subject] })
	}
	n.found[library] = found
	return found
}

func (c *classPath) failedLinks(j *jar) []link {
	links := &linker{classPath: c, jar: j, optional: map[string]bool{}}
	c.parseAll(j, c.classesOf(j), func(read *class) {
		if read.err == nil {
			links.check(read, false)
		}
	})
	return filter(links.problems, func(l link) bool { return !l.guarded && !l.doubtful })
}

// releasedTogether reports two modules of one project, which are built against each other.
func releasedTogether(a, b *jar) bool {
	line := func(version string) []string {
		return strings.SplitN(version, ".", 3)[:min(2, strings.Count(version, ".")+1)]
	}
	if a.Group != "" && b.Group != "" {
		return projectOf(a) == projectOf(b) && slices.Equal(line(a.Version), line(b.Version))
	}
	return a.Version == b.Version && projectOf(a) == projectOf(b)
}

// projectOf returns the first word of an artifact, such as spring or jackson.
func projectOf(j *jar) string {
	word, _, _ := strings.Cut(j.Artifact, "-")
	return word
}

// needs reports a dependency that is neither optional nor provided.
func needs(user, used *jar) bool {
	if springNeeds(user, used) {
		return true
	}
	if user.pom == nil {
		return false
	}
	archive, err := user.openArchive()
	return err == nil && archive.Dependencies(*user.pom)[used.Artifact]
}

func springNeeds(user, used *jar) bool {
	return slices.Contains(strings.Fields(springDependencies[user.Artifact]), used.Artifact)
}
