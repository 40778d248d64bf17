package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// buildRecord matches what tools write into META-INF, and what comes and goes with the classes.
var buildRecord = lazy.Regexp(`(?i)^META-INF/(` +
	`(maven|services|spring|native-image|proguard|licen[cs]es?|sbom|resources/webjars)/.*|` +
	`MANIFEST\.MF|INDEX\.LIST|DEPENDENCIES(\.txt)?|SIG-[^/]*|[^/]*\.(SF|RSA|DSA|EC|kotlin_module)|` +
	`spring\.(factories|components|handlers|schemas|tooling|provides)|(additional-)?spring-[^/]*metadata\.(json|properties)|` +
	`(build-info|git)\.properties|jandex\.idx)$`)

func inDomain(j *jar) bool { return j.layer == release.Domain }

// domainShrinks holds the domain of the base against the release.
func (r *review) domainShrinks() (problems []problem) {
	if r.Level(Domain) == Off {
		return nil
	}
	for _, old := range filter(r.gone, inDomain) {
		successor := r.successorOf(old)
		promises := sync.OnceValue(func() bool { return r.base.promises(old) }) // it may read every team's jar
		for _, name := range r.base.classesOf(old) {
			for _, broken := range r.domainBreaks(old, name) {
				subject := cmp.Or(broken.member, classfile.JavaName(name))
				p := broken.in(successor, subject+broken.what, "%s %s", subject, broken.what)
				p.class, p.member = name, broken.member
				if broken.kind == abstractAdded {
					p.subject = subject
				}
				// A library makes the domain no promises. The linkage rule refuses what breaks a jar.
				p.inLibrary = !r.base.owns(old, name) && !promises()
				p.doubtful = p.doubtful || p.inLibrary
				problems = append(problems, p)
			}
		}
		lost := r.lostKnowledge(old)
		if len(lost) > 0 && len(old.packages) > 0 && !r.base.ownsAny(old) && !promises() {
			continue // a library's files are its own affair
		}
		for _, name := range lost {
			problems = append(problems, knowledgeGone.in(successor, old.path, "%s", "the file "+name+" is removed"))
			if old.loose == "" {
				problems[len(problems)-1].subject = name
			}
		}
	}
	return problems
}

func (r *review) domainBreaks(old *jar, name string) []apiBreak {
	if found, _ := r.base.find(name); found == nil || found.jar != old {
		return nil // it was shadowed, so nothing was built on it
	}
	holders := r.target.holders(name)
	if len(holders) > 0 && !slices.ContainsFunc(holders, func(j *jar) bool { return j.layer != release.Biz }) && exported(r.base.shape(old, name).Access) {
		return []apiBreak{{apiRemoved, "", "has moved to " + holders[0].path + ", where other teams may not use it"}}
	}
	return filter(breaks(r.base, r.target, name), func(broken apiBreak) bool { return broken.kind != abstractAdded || !r.target.implementedByProxy(name) })
}

// implementedByProxy reports a repository, a mapper or a client, for which a library has the code.
func (c *classPath) implementedByProxy(name string) bool {
	a := c.ancestryOf(name)
	marked := a.classes[0].Annotations.Has("org/apache/ibatis/annotations/Mapper", "org/springframework/cloud/openfeign/FeignClient",
		"org/springframework/web/service/annotation/HttpExchange", "org/springframework/data/repository/RepositoryDefinition")
	return a.classes[0].Any(classfile.Interface) && (marked || a.has("org/springframework/data/repository/Repository") || a.has("com/baomidou/mybatisplus/core/mapper/Mapper"))
}

// lostKnowledge lists the files of a domain jar, other than classes and build records, that no domain jar has any more.
func (r *review) lostKnowledge(old *jar) []string {
	if old.loose != "" {
		stays := slices.ContainsFunc(r.Target.Files, func(file release.File) bool { return file.Path == old.path })
		if stays || strings.HasSuffix(old.loose, ".class") {
			return nil
		}
		return []string{old.path}
	}
	keepers := filter(r.target.jars, func(j *jar) bool { return j.layer != release.Biz })
	slices.SortStableFunc(keepers, func(a, b *jar) int { return cmp.Compare(a.layer, b.layer) }) // the domain first
	return filter(slices.Sorted(maps.Keys(old.resources())), func(name string) bool {
		if isLicence([]byte(name)) || buildRecord().MatchString(name) {
			return false
		}
		return !slices.ContainsFunc(keepers, func(j *jar) bool { _, has := j.resources()[name]; return has })
	})
}
