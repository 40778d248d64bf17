package gate

import (
	"slices"
	"strings"

	"oodrel/loader/classfile"
	"oodrel/release"
)

// ownership tells a team's code from the libraries around it, which are full of optional references.
type ownership struct {
	prefixes   []string
	configured bool
}

func (o ownership) names(class string) bool {
	return slices.ContainsFunc(o.prefixes, func(prefix string) bool { return strings.HasPrefix(class, prefix) })
}

func (o ownership) namesOneOf(packages map[string]bool) bool {
	for name := range packages {
		if o.names(name + "/") {
			return true
		}
	}
	return false
}

// namesAny is ownsAny without the jars that merely lack a licence.
func (o ownership) namesAny(j *jar) bool {
	return !j.foreign && ((j.root == bootClasses && len(j.packages) > 0) || o.namesOneOf(j.packages))
}

// owns reports whether a class is held to every rule.
func (c *classPath) owns(j *jar, class string) bool {
	switch {
	case j.foreign, strings.HasPrefix(class, "org/springframework/boot/loader/"):
		return false
	case c.ownPackages.names(class):
		return true
	case c.ownPackages.configured:
		return !j.published && c.ofTeam(j)
	}
	return !j.published || j.root == bootClasses
}

func (c *classPath) ownsAny(j *jar) bool {
	for name := range j.packages {
		if c.owns(j, name+"/") {
			return true
		}
	}
	return false
}

// ofTeam reports whether a domain or business jar is a team's, whatever its licence: no third
// party's code refers to ours, even through other jars.
func (c *classPath) ofTeam(j *jar) bool {
	if j.layer == release.Platform {
		return false
	}
	if c.teams == nil {
		c.teams = map[*jar]bool{}
	}
	if _, known := c.teams[j]; !known {
		c.teams[j] = c.leadsToTeam(j, map[*jar]bool{})
	}
	return c.teams[j]
}

func (c *classPath) leadsToTeam(j *jar, seen map[*jar]bool) bool {
	if answer, known := c.teams[j]; known || seen[j] || j.layer == release.Platform {
		return answer
	}
	seen[j] = true
	if c.ownPackages.namesAny(j) || (!j.published && !c.ownPackages.configured) {
		return true
	}
	uses := c.usesOf(j)
	if c.ownPackages.namesOneOf(uses) {
		return true
	}
	for name := range uses {
		if slices.ContainsFunc(c.packages[name], func(other *jar) bool { return c.leadsToTeam(other, seen) }) {
			return true
		}
	}
	return false
}

// presumed takes a business jar and the domain jar that it uses for the teams' own, unless the own
// packages were named: a parent POM may have given both a licence.
func (c *classPath) presumed(user, used *jar) bool {
	return !c.ownPackages.configured && user.layer == release.Biz && used.layer == release.Domain
}

// teamCode reports whether a jar's reference to a class is one to the teams' code, and so not optional.
func (c *classPath) teamCode(user *jar, class string) bool {
	return c.ownPackages.names(class) || slices.ContainsFunc(c.packages[classfile.PackageOf(class)], func(j *jar) bool {
		return j != user && (c.presumed(user, j) || c.ofTeam(j))
	})
}

// promises reports whether a domain jar that looks like a library must only grow all the same.
func (c *classPath) promises(domain *jar) bool {
	if c.ownPackages.namesAny(domain) {
		return false // its other packages are libraries that were shaded into it
	}
	return c.ofTeam(domain) || slices.ContainsFunc(c.jars, func(j *jar) bool {
		return j != domain && j.layer != release.Platform && c.usesAny(j, domain.packages) && (c.presumed(j, domain) || c.ofTeam(j))
	})
}
