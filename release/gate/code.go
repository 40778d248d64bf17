package gate

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"oodrel/loader/classfile"
	"oodrel/release"
)

// parseAll visits the classes in order, and parses them a batch ahead on every core.
func (c *classPath) parseAll(j *jar, names []string, visit func(*class)) {
	for batch := range slices.Chunk(names, 512) {
		parsed := make([]*class, len(batch))
		inParallel(len(batch), func(i int) { parsed[i] = j.parse(batch[i], classfile.Parse) })
		for _, whole := range parsed {
			shape := *whole.Class
			shape.Uses, shape.Texts, shape.Strings = nil, nil, nil
			c.files.remember(&class{&shape, j, whole.err})
		}
		for _, whole := range parsed {
			visit(whole)
		}
	}
}

func inParallel(count int, do func(i int)) {
	var working sync.WaitGroup
	for worker, workers := 0, runtime.GOMAXPROCS(0); worker < workers; worker++ {
		working.Go(func() {
			for i := worker; i < count; i += workers {
				do(i)
			}
		})
	}
	working.Wait()
}

// judgeCode reads all of a team's jar, and of the platform what is the company's own.
func (r *review) judgeCode(c *classPath, j *jar) []problem {
	if j.foreign || (r.Level(Linkage) == Off && r.Level(Direction) == Off && r.Level(JavaLevel) == Off) {
		return nil
	}
	problems := c.libraryTooNew(j)
	if j.layer != release.Platform && j.hasBootClasses {
		problems = append(problems, misplacedClass.in(j, bootClasses, "its classes are below %s, where only the application jar's are found", bootClasses))
	}
	if j.layer == release.Platform && !c.ownsAny(j) {
		return problems
	}
	names := filter(c.classesOf(j), func(name string) bool { return j.layer != release.Platform || c.owns(j, name) })
	partly := r.suspects != nil && slices.Contains(r.gone, j)
	if partly {
		names = filter(names, func(name string) bool { return r.suspects[name] })
	}
	links := &linker{classPath: c, jar: j, optional: map[string]bool{}}
	uses := c.servicePackages(j)
	c.parseAll(j, names, func(read *class) {
		own := c.owns(j, read.Name)
		addUses(uses, read)
		if read.err != nil {
			problems = append(problems, malformed(read, own)...)
			return
		}
		if read.neverRuns() {
			return
		}
		problems = append(problems, c.upwardUses(read, own)...)
		if own {
			problems = append(problems, slices.Concat(c.tooNew(read), forbiddenTerms(read, r.ForbiddenTerms))...)
		}
		// A platform jar that merely lacks a licence may still be somebody else's.
		if j.layer != release.Platform || c.ownPackages.names(read.Name) || j.root == bootClasses {
			links.check(read, own)
		}
	})
	if j.layer != release.Platform && !partly {
		j.keepUses(uses)
	}
	// In a jar that has own packages, the others are libraries that were shaded into it.
	wholly := !c.ownPackages.namesAny(j) && c.ownPackages.namesOneOf(uses)
	return append(problems, links.result(wholly)...)
}

func malformed(read *class, own bool) []problem {
	p := malformedClass.in(read.jar, read.Name, "%s.class cannot be loaded: %v", read.Name, read.err)
	p.class, p.doubtful = read.Name, !own
	if !errors.Is(read.err, errMisplaced) {
		return []problem{p}
	}
	if !own || read.jar.loose != "" {
		return nil // libraries carry classes as data, and lib/ sees the loose ones of lib/biz under other names
	}
	p.kind, p.subject, p.message, p.doubtful = misplacedClass, "", read.Name+".class holds a class of another name, so no JVM loads it", true
	return []problem{p}
}

func addUses(uses map[string]bool, read *class) {
	for name := range read.References() {
		if in := classfile.PackageOf(name); !uses[in] {
			uses[strings.Clone(in)] = true
		}
	}
}

// neverRuns holds for a class that only the build of a native image runs.
func (c *class) neverRuns() bool {
	return slices.Contains(c.Interfaces, "org/springframework/aot/hint/RuntimeHintsRegistrar")
}

func (i *index) keepUses(uses map[string]bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.uses = uses
}

// usesOf returns the packages that a jar refers to.
func (c *classPath) usesOf(j *jar) map[string]bool {
	j.mu.Lock()
	uses := j.uses
	j.mu.Unlock()
	if uses == nil {
		uses = c.servicePackages(j)
		c.parseAll(j, c.classesOf(j), func(read *class) { addUses(uses, read) })
		if j.err == nil {
			j.keepUses(uses)
		}
	}
	return uses
}

// usesAny reports whether a team's jar refers to one of the packages, or has classes in one.
func (c *classPath) usesAny(j *jar, packages map[string]bool) bool {
	uses := c.usesOf(j)
	return slices.ContainsFunc(slices.Collect(maps.Keys(packages)), func(name string) bool { return uses[name] || j.packages[name] })
}

func (c *classPath) tooNew(read *class) []problem {
	java := c.system.java()
	if java == 0 || read.Java <= java {
		return nil
	}
	p := classTooNew.in(read.jar, "", "%s is compiled for Java %d, and the application runs on Java %d", classfile.JavaName(read.Name), read.Java, java)
	p.class = read.Name
	return []problem{p}
}

// libraryTooNew samples: a library may have a few classes for newer JDKs, which it loads only there.
func (c *classPath) libraryTooNew(j *jar) (problems []problem) {
	const samples = 5
	names := filter(c.classesOf(j), func(name string) bool { return !c.owns(j, name) })
	for i := 0; i < len(names); i += len(names)/samples + 1 {
		problems = c.tooNew(c.shape(j, names[i]))
		if problems == nil {
			break
		}
	}
	return problems
}
