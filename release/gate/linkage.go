package gate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"oodrel/loader/classfile"
)

// linker checks one jar's classes as a JVM links them.
type linker struct {
	*classPath
	jar      *jar
	problems []link
	// optional holds the packages that the jar's code looks for before it uses them.
	optional map[string]bool

	// These describe the class in hand.
	from *class
	own  bool
	use  classfile.Use
	verb string
	// about is the class that it refers to.
	about string
}

type link struct {
	problem
	// absent is set if a class is missing together with its whole package.
	absent       bool
	inPackage    string
	own, guarded bool
}

func (l *linker) check(from *class, own bool) {
	l.from, l.own, l.use = from, own, classfile.Use{}
	l.noteGuards(from)
	if l.checkSupertypes() {
		l.checkInheritedMethods()
	}
	for _, use := range from.Uses {
		l.use, l.verb, l.about = use, "uses", use.Class
		if use.Guarded {
			l.optional[classfile.PackageOf(use.Class)] = true
		}
		l.checkUse()
	}
}

// noteGuards recognises @ConditionalOnClass, and names that are handed to Class.forName or the like.
func (l *linker) noteGuards(from *class) {
	conditional := slices.ContainsFunc(from.Texts, func(text string) bool { return strings.HasSuffix(text, "/ConditionalOnClass;") })
	probes := slices.ContainsFunc(from.Uses, func(use classfile.Use) bool {
		return use.Name == "forName" || use.Name == "loadClass" || (use.Name == "isPresent" && use.Kind == classfile.InvokeStatic)
	})
	if !conditional && !probes {
		return
	}
	for _, text := range from.Texts {
		if strings.Contains(text, ".") {
			l.optional[classfile.PackageOf(slashed(text))] = true
		} else if conditional && strings.HasPrefix(text, "L") && strings.HasSuffix(text, ";") {
			l.optional[classfile.PackageOf(text[1:])] = true
		}
	}
}

// fail records that the class in hand does something to the subject, "which" is not as it must be.
func (l *linker) fail(k *kind, subject, which string, args ...any) *link {
	where, member := classfile.JavaName(l.from.Name), ""
	if l.use.In.Name != "" {
		member = l.use.In.Java(l.from.Name)
		where = member
	}
	p := k.in(l.jar, subject, "%s %s %s, %s", where, l.verb, subject, fmt.Sprintf(which, args...))
	p.class, p.member = l.from.Name, clip(member)
	l.problems = append(l.problems, link{problem: p, inPackage: classfile.PackageOf(l.about), own: l.own || l.teamCode(l.jar, l.about), guarded: l.use.Guarded})
	return &l.problems[len(l.problems)-1]
}

// result weighs each failure, now that the guards of the whole jar are known, and whether it is wholly a team's.
func (l *linker) result(wholly bool) (problems []problem) {
	unused := map[string]bool{}
	for _, failed := range l.problems {
		failed.inLibrary = !failed.own && !wholly
		switch {
		case failed.doubtful:
		case failed.absent && failed.inLibrary:
			unused[classfile.JavaName(failed.inPackage)] = true
			continue
		case failed.guarded || (failed.absent && l.optional[failed.inPackage]):
			failed.doubtful, failed.message = true, failed.message+" (the code seems to allow for that)"
		case failed.inLibrary:
			failed.doubtful, failed.certainIfNew = true, true
		}
		problems = append(problems, failed.problem)
	}
	if names := slices.Sorted(maps.Keys(unused)); len(names) > 0 {
		problems = append(problems, optionalUses.in(l.jar, strings.Join(names, " "), "this library refers to %s that the release lacks: %s",
			count(len(names), "package", "packages"), some(names)).doubted())
	}
	return problems
}

// load returns the ancestry of a class that can be loaded, and that is known at least itself.
func (l *linker) load(name string) *ancestry {
	a := l.ancestryOf(name)
	switch {
	case a.lost == "" && len(a.classes) > 0:
		return a
	case a.lost == "":
		return nil
	case a.lost != name && a.classes[0].jar == l.jar:
		return nil // that class has the finding
	}
	k, state := missingClass, "is missing"
	if a.lostTo != nil && !errors.Is(a.lostTo.err, errMisplaced) {
		k, state = malformedClass, fmt.Sprintf("cannot be loaded from %s: %v", a.lostTo.jar.path, a.lostTo.err)
		if a.lostTo.jar == l.jar {
			return nil
		}
	}
	which := "which"
	if a.lost != name {
		which = "whose supertype " + classfile.JavaName(a.lost)
	}
	failed := l.fail(k, classfile.JavaName(name), "%s %s", which, state)
	failed.inPackage = classfile.PackageOf(a.lost)
	failed.absent = !l.hasPackage(failed.inPackage)
	return nil
}

func (l *linker) samePackage(other *class) bool {
	return classfile.PackageOf(other.Name) == classfile.PackageOf(l.from.Name)
}

// reach is load for a class that must be accessible too.
func (l *linker) reach(name string) *ancestry {
	a := l.load(name)
	if a != nil && !a.classes[0].Any(classfile.Public) && !l.samePackage(a.classes[0]) {
		l.fail(inaccessible, classfile.JavaName(name), "which is not public")
		return nil
	}
	return a
}

func (l *linker) checkSupertypes() (sound bool) {
	before := len(l.problems)
	for _, name := range l.from.Supertypes() {
		l.verb, l.about = "implements", name
		if name == l.from.Super || l.from.Any(classfile.Interface) {
			l.verb = "extends"
		}
		a := l.reach(name)
		if a == nil {
			continue
		}
		switch super, written := a.classes[0], classfile.JavaName(name); {
		case a.has(l.from.Name):
			l.fail(wrongKind, written, "which extends it in turn")
		case name == l.from.Super && super.Any(classfile.Interface):
			l.fail(wrongKind, written, "which is an interface")
		case name != l.from.Super && !super.Any(classfile.Interface):
			l.fail(wrongKind, written, "which is a class")
		case super.Any(classfile.Final):
			l.fail(wrongKind, written, "which is final")
		case super.Permitted != nil && !slices.Contains(super.Permitted, l.from.Name):
			l.fail(wrongKind, written, "which is sealed")
		}
	}
	return len(l.problems) == before
}

func (l *linker) checkInheritedMethods() {
	a := &ancestry{}
	a.add(l.classPath, l.from, true)
	l.verb = "overrides"
	for _, method := range filter(l.from.Methods, overridable) {
		for _, super := range a.classes[1:] {
			inherited := super.Declared(method.Name, method.Descriptor)
			if inherited != nil && inherited.Any(classfile.Final) && overridable(*inherited) &&
				(inherited.Any(classfile.Public|classfile.Protected) || l.samePackage(super)) {
				l.about = super.Name
				l.fail(wrongKind, inherited.Java(super.Name), "which is final")
			}
		}
	}
	if a.partial || l.from.Any(classfile.Abstract|classfile.Interface) {
		return
	}
	abstract, conflict := l.unimplemented(a)
	l.verb = "does not implement"
	for _, method := range abstract {
		l.about = method.owner.Name
		if failed := l.fail(unimplemented, method.Java(method.owner.Name), "which is abstract"); l.predates(method, a) {
			failed.doubtful, failed.message = true, failed.message+" (it was compiled against an older JDK)"
		}
	}
	for _, method := range conflict {
		l.about = method.owner.Name
		l.fail(unimplemented, method.Java(method.owner.Name), "for which it inherits two defaults")
	}
	for _, contract := range a.interfaces {
		for _, method := range filter(contract.Methods, overridable) {
			if chosen := a.resolve(method.Name, method.Descriptor); chosen.Member != nil && chosen.owner.Name != object && overridable(*chosen.Member) &&
				!chosen.Any(classfile.Public) {
				l.about = contract.Name
				l.fail(unimplemented, method.Java(contract.Name), "since the method of that name in %s is not public", classfile.JavaName(chosen.owner.Name))
			}
		}
	}
}

// predates reports whether the JDK gained a method after the class was compiled. No compiler leaves
// one out, so that is certain if no other jar has a part in the class. Its version would not tell:
// Kotlin writes classes for Java 8 against the library of Java 6.
func (l *linker) predates(method found, a *ancestry) bool {
	inJDK := func(c *class) bool { return l.system.hasPackage(classfile.PackageOf(c.Name)) }
	return inJDK(method.owner) && !slices.ContainsFunc(a.all(), func(c *class) bool { return c.jar != l.jar && !inJDK(c) })
}
