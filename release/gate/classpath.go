package gate

import (
	"errors"
	"slices"
	"strings"

	"oodrel/loader/classfile"
	"oodrel/release"
	"oodrel/release/properties"
)

// classPath is what a JVM of one release would search, in order.
type classPath struct {
	tree        Tree
	mainClass   string
	files       *library
	system      *system
	application *jar
	jars        []*jar
	packages    map[string][]*jar
	ownPackages ownership
	properties  *properties.Set
	// teams holds what ofTeam has found.
	teams map[*jar]bool
	// ancestries is bounded like the library's shapes, which it would otherwise keep alive.
	ancestries map[string]*ancestry
}

// lacking lists the jars that the other class path does not have in that place.
func (c *classPath) lacking(other *classPath) []*jar {
	theirs := map[*jar]bool{}
	for _, j := range other.jars {
		theirs[j] = true
	}
	return filter(c.jars, func(j *jar) bool { return !theirs[j] && !j.foreign })
}

func (c *classPath) classesOf(j *jar) []string { return j.classNames(c.system.java) }

// holders lists the jars that have a class, the winner first.
func (c *classPath) holders(name string) []*jar {
	return filter(c.packages[classfile.PackageOf(name)], func(j *jar) bool {
		_, has := j.classesFor(c.system.java)[name]
		return has
	})
}

// find returns the class that a JVM would load. Without one, decided tells "missing" from "cannot be known".
func (c *classPath) find(name string) (found *class, decided bool) {
	if found, claimed := c.system.class(name); claimed {
		return found, found != nil || c.system.known()
	}
	for _, j := range c.packages[classfile.PackageOf(name)] {
		if found := c.shape(j, name); found != nil {
			return found, true
		}
	}
	unseen := slices.ContainsFunc(c.jars, func(j *jar) bool { return j.foreign && j.err != nil })
	return nil, !unseen && (c.system.known() || !couldBeJDKs(name))
}

func (c *classPath) shape(j *jar, name string) *class {
	if found := j.shapes[name]; found != nil {
		return found
	}
	if _, has := j.classesFor(c.system.java)[name]; !has {
		return nil
	}
	cache, key := &c.files.cache.shapes, shapeKey{j.key, name, j.classes[name]}
	found := &class{Class: cache.get(key), jar: j}
	if j.layer == release.Biz { // it is replaced too often to be worth the room
		found = j.parse(name, classfile.ParseShape)
	} else if found.Class == nil {
		found = j.parse(name, func(data []byte) (*classfile.Class, error) { return cache.parse(key, data) })
	}
	c.files.remember(found)
	return found
}

func (c *classPath) hasPackage(name string) bool {
	return len(c.packages[name]) > 0 || c.system.hasPackage(name)
}

func (c *classPath) unreadable() (problems []problem) {
	for _, j := range c.jars {
		if j.err != nil {
			p := unreadableJar.in(j, j.key, "it cannot be read: %v", j.err)
			p.doubtful = j.foreign
			if errors.Is(j.err, errManifest) {
				p.kind = badManifest
			}
			problems = append(problems, p)
		}
	}
	return problems
}

func slashed(name string) string { return strings.ReplaceAll(name, ".", "/") }
