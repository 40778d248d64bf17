package wiring

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/loader/classfile"
)

// scan is one package that Spring searches for components.
type scan struct {
	// prefix ends in a slash, unless a pattern was cut there.
	prefix string
	certainty
	// anyClass is set if its filters may take a class without a stereotype, and ownNames if it has a name generator.
	anyClass, ownNames bool
	// excluding is its annotation, if that has filters that leave classes out.
	excluding *classfile.Applied
}

func isScan(annotation classfile.Applied) bool {
	return annotation.Type == componentScan || annotation.Type == componentScan+"s"
}

// packagesIn cuts each package of a list where a wildcard or a placeholder begins.
func packagesIn(list string) (prefixes []string) {
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",; \t\n", r) }) {
		if i := strings.IndexAny(name, "*?{"); i >= 0 {
			prefixes = append(prefixes, slashed(strings.TrimSuffix(name[:i], "$")))
		} else {
			prefixes = append(prefixes, slashed(name)+"/")
		}
	}
	return prefixes
}

func (m *model) scansOf(class *Class, annotations classfile.Annotations) (scans []scan) {
	written := withRepeats(class.Annotations, componentScan)
	for _, annotation := range written {
		s := scan{certainty: sure, anyClass: annotation.Of("includeFilters") != nil, ownNames: annotation.Of("nameGenerator") != nil}
		if annotation.Of("excludeFilters") != nil {
			s.excluding = &annotation
		}
		if annotation.Of("useDefaultFilters", "resourcePattern", "lazyInit") != nil {
			s.certainty = maybe
		}
		scans = append(scans, s.over(class, annotation.Of("value", "basePackages"), annotation.Of("basePackageClasses"))...)
	}
	boot, isBoot := class.Annotations.Find(application)
	if isBoot {
		s := scan{certainty: sure, ownNames: boot.Of("nameGenerator") != nil}
		if len(written) > 0 { // it depends on Spring's version whether both count
			s.certainty = maybe
		}
		scans = append(scans, s.over(class, boot.Of("scanBasePackages"), boot.Of("scanBasePackageClasses"))...)
	}
	carried := len(withRepeats(annotations, componentScan)) - len(written)
	if carried > 1 || (carried == 1 && !isBoot) { // an annotation of somebody's own may pass any package on
		scans = append(scans, scan{certainty: maybe})
	}
	return scans
}

func (s scan) over(class *Class, lists, markers []string) (scans []scan) {
	if len(lists)+len(markers) == 0 {
		markers = []string{class.Name}
	}
	for _, marker := range markers {
		s.prefix = strings.TrimPrefix(classfile.PackageOf(marker)+"/", "/")
		scans = append(scans, s)
	}
	if list := strings.Join(lists, ","); strings.ContainsAny(list, "*?{") {
		s.certainty = maybe
	}
	for _, prefix := range packagesIn(strings.Join(lists, ",")) {
		s.prefix = prefix
		scans = append(scans, s)
	}
	return scans
}

func (m *model) runScan(s scan) {
	if slices.Contains(m.scans, s) {
		return
	}
	m.scans = append(m.scans, s)
	for _, class := range m.Classes {
		if !strings.HasPrefix(class.Name, s.prefix) {
			continue
		}
		reached := s.certainty
		if s.excluding != nil && slices.ContainsFunc(s.excluding.Nested, func(filter classfile.Applied) bool { return m.mayMatch(filter, class) }) {
			reached = min(reached, maybe)
		}
		switch {
		case m.isComponent(class) && (reached == maybe || m.HasDirectory(class.Name, s.prefix)):
			m.register(class.Name, reached, !s.ownNames && !slices.Contains(m.AutoConfigurations, class.Name))
		case s.anyClass:
			m.register(class.Name, maybe, false)
		}
	}
}

// mayMatch is false only if a scan's filter is sure to pass the class by.
func (m *model) mayMatch(filter classfile.Applied, class *Class) bool {
	types := filter.Of("value", "classes")
	switch cmp.Or(filter.Of("type")...) {
	case "REGEX":
		return slices.ContainsFunc(filter.Of("pattern"), func(pattern string) bool {
			matches, err := regexp.MatchString("^(?:"+pattern+")$", strings.ReplaceAll(class.Name, "/", "."))
			return matches || err != nil || strings.Contains(pattern, "&&") // Java's syntax is wider
		})
	case "ASSIGNABLE_TYPE": // the JDK's hierarchy is not known
		return slices.ContainsFunc(types, func(super string) bool { return m.is(class.Name, super) || m.find(super) == nil })
	case "ANNOTATION", "":
		return slices.ContainsFunc(m.searchOrder(class, nil), func(super *Class) bool { return m.expand(super.Annotations).Has(types...) })
	}
	return true
}

// checkScans finds the components that nothing leads to.
func (m *model) checkScans() {
	var searched []string
	for _, s := range m.scans {
		searched = append(searched, classfile.JavaName(strings.TrimSuffix(s.prefix, "/")))
	}
	doubt := m.doubtBy(RegistersBeans, "registers beans in code")
	for _, class := range m.Classes {
		if m.components[class.Name] != nil || !m.isComponent(class) || m.mayBeMade(class.Name) || m.isLeftOut(class) {
			continue
		}
		at := place{class: class}
		if i := slices.IndexFunc(m.scans, func(s scan) bool { return strings.HasPrefix(class.Name, s.prefix) }); i >= 0 {
			m.fail(codes.NoDirectoryEntries, at, "", doubt, "is a component that no scan finds, since its jar has no entry for the directory %s", m.scans[i].prefix)
		} else {
			m.fail(codes.NotScanned, at, class.Name, doubt, "is a component outside the packages that Spring scans (%s)", strings.Join(slices.Compact(searched), ", "))
		}
	}
}

// isLeftOut reports a component that is not meant to be there always: one with a condition, or that another class leads to.
func (m *model) isLeftOut(class *Class) bool {
	if m.expand(class.Annotations).Has(context + "Conditional") {
		return true
	}
	namesIt := func(annotation classfile.Applied) bool { // as @FeignClient does its configuration
		return slices.Contains(annotation.Of("configuration", "defaultConfiguration"), class.Name)
	}
	return slices.ContainsFunc(m.Classes, func(other *Class) bool {
		if slices.ContainsFunc(other.Annotations, namesIt) {
			return true
		}
		if known := m.components[other.Name]; other == class || (known != nil && known.certainty != never) {
			return other != class && slices.Contains(other.Refers, class.Name)
		}
		annotations := m.expand(other.Annotations)
		imported, _ := annotations.Find(context + "Import")
		scans := slices.ContainsFunc(m.scansOf(other, annotations), func(s scan) bool { return strings.HasPrefix(class.Name, s.prefix) })
		return (scans && m.components[other.Name] != nil) || slices.Contains(imported.Of("value"), class.Name) ||
			strings.HasPrefix(class.Name, other.Name+"$") || slices.Contains(other.Refers, class.Name)
	})
}
