package selfcheck

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"oodrel/loader"
	"oodrel/loader/classfile"
)

const springPackage = "org/springframework/"

var (
	// stereotypes are Spring's own annotations that make a class a component.
	stereotypes = []string{
		"Component", "Service", "Repository", "Controller", "RestController", "ControllerAdvice", "RestControllerAdvice", "Configuration", "AutoConfiguration",
	}
	// conditionFree are the packages, beside Spring's, whose annotations hide no @Conditional.
	conditionFree = []string{"java/", "javax/", "jakarta/", "kotlin/", "lombok/", "io/swagger/", "org/aspectj/", "org/jspecify/"}
)

// declarations are the annotations on one jar's classes. They never change, and are shared between checks.
type declarations struct {
	// classes are those that a scan could make beans of.
	classes []annotatedClass
	// annotations holds the annotations that the jar defines, each with those that it carries.
	annotations map[string][]string
}

type annotatedClass struct {
	name        string
	annotations []string
	// hasDirectories is set if the jar has an entry for the class's package and for each one above it.
	hasDirectories bool
}

// marks are what a class's annotations say, together with theirs.
type marks struct{ component, conditional, imports bool }

// add takes an annotation that it cannot look into for a condition, so that no finding rests on a guess.
func (m *marks) add(annotations []string, defined map[string][]string, seen map[string]bool) {
	for _, annotation := range annotations {
		carried, isDefined := defined[annotation]
		switch name := path.Base(annotation); {
		case seen[annotation]:
		case strings.HasPrefix(annotation, springPackage):
			m.component = m.component || slices.Contains(stereotypes, name)
			m.conditional = m.conditional || name == "Profile" || strings.Contains(name, "Conditional")
			m.imports = m.imports || strings.HasPrefix(name, "Import") || strings.HasPrefix(name, "ComponentScan")
		case isDefined:
			seen[annotation] = true
			m.add(carried, defined, seen)
		case !slices.ContainsFunc(conditionFree, func(prefix string) bool { return strings.HasPrefix(annotation, prefix) }):
			m.conditional = true
		}
	}
}

// components returns the classes that are meant to be beans under any settings.
func (d declarations) components(defined map[string][]string) (components []annotatedClass) {
	for _, class := range d.classes {
		var m marks
		m.add(class.annotations, defined, map[string]bool{})
		if m.conditional && m.imports {
			return nil // its condition may stand for all the others
		}
		if m.component && !m.conditional {
			components = append(components, class)
		}
	}
	return components
}

// readDeclarations passes over what is damaged: the launcher's findings and the gate report that.
func readDeclarations(archive *loader.Archive) declarations {
	found := declarations{annotations: map[string][]string{}}
	directories := map[string]bool{}
	_ = archive.Each(func(name []byte, member loader.Member) {
		if dir, isDir := bytes.CutSuffix(name, []byte("/")); isDir {
			directories[string(dir)] = true
		}
		className, isClass := bytes.CutSuffix(name, []byte(".class"))
		if !isClass || bytes.HasPrefix(name, []byte(springPackage)) { // the runtime does not list Spring's own beans
			return
		}
		data, _ := archive.Read(member, classfile.MaxBytes)
		if class, err := classfile.ParseShape(data); err == nil && class.Name == string(className) {
			found.add(class)
		}
	})
	for i, class := range found.classes {
		dir := path.Dir(class.name)
		for directories[dir] && dir != path.Dir(dir) {
			dir = path.Dir(dir)
		}
		found.classes[i].hasDirectories = dir == "."
	}
	return found
}

// add leaves out a nested class, which may depend on the conditions of the one around it.
func (d *declarations) add(class *classfile.Class) {
	name := strings.Clone(class.Name) // or the cache would hold the whole constant pool
	var types []string
	for _, annotation := range class.Annotations {
		types = append(types, annotation.Type)
	}
	switch {
	case class.Any(classfile.Annotation):
		d.annotations[name] = types
	case len(class.Annotations) > 0 && !class.Any(classfile.Interface|classfile.Abstract) && !strings.Contains(name, "$"):
		d.classes = append(d.classes, annotatedClass{name: name, annotations: types})
	}
}

// maxCachedJars is more than the applications of a host have at a time.
const maxCachedJars = 1024

// declarationCache reads each jar once.
type declarationCache struct {
	mu       sync.Mutex
	byDigest map[string]declarations
}

func (c *declarationCache) of(f *file) (declarations, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, cached := c.byDigest[f.sha256]
	if cached {
		return found, nil
	}
	opened, err := f.open()
	if err != nil {
		return found, err
	}
	defer opened.Close()
	if archive, err := loader.OpenArchive(opened, f.stamp.Size); err == nil {
		found = readDeclarations(archive)
	}
	if c.byDigest == nil || len(c.byDigest) >= maxCachedJars {
		c.byDigest = map[string]declarations{}
	}
	c.byDigest[f.sha256] = found
	return found, nil
}

// annotationsOf joins the annotations that the jars define. As in the JVM, the first definition wins.
func (c *declarationCache) annotationsOf(jars []*jar) (map[string][]string, error) {
	defined := map[string][]string{}
	for _, j := range slices.Backward(jars) {
		declared, err := c.of(j.held)
		if err != nil {
			return nil, err
		}
		maps.Copy(defined, declared.annotations)
	}
	return defined, nil
}
