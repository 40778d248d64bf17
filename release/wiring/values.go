package wiring

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

var (
	// placeholder matches one without a default, unless it stands in another's.
	placeholder = lazy.Regexp(`^[^$\\]*\$\{([^${}:]+)\}`)
	// builtIn matches what the JVM, Spring Boot, a service manager or oodrel may set unasked.
	builtIn = lazy.Regexp(`^((java|jdk|sun|os|user|file|line|path|native|stdout|stderr|catalina|random|local|loader|ooder|vcap)\..*|spring\.application\.(pid|version)|` +
		`(management\.)?server\.(port|address|forward-headers-strategy)|PID|PWD|LOG_\w+|OODREL_\w+)$`)
)

// checkValues finds a @Value whose property is set nowhere.
func (m *model) checkValues() {
	doubt := cmp.Or(m.Properties.Unknown, m.doubtBy(SetsProperties, "brings properties of its own"))
	for _, b := range m.judged() {
		if b.isDeferred() {
			continue
		}
		for _, p := range m.pointsOf(b) {
			annotation, _ := p.annotations.Find(value)
			for _, name := range placeholdersIn(cmp.Or(annotation.Of("value")...)) {
				switch unset := m.unsetBehind(name, 0); unset {
				case "":
					if files := m.Properties.Extras(name); len(files) > 0 && !builtIn().MatchString(name) && !slices.ContainsFunc(files, m.mayLoad) {
						fault := m.fail(codes.MissingProperty, p.place, name, doubt, "takes the property %s, which only %s sets, and nothing loads that", name, files[0])
						fault.Hint = "name that file in a @PropertySource"
					}
				case name:
					m.fail(codes.MissingProperty, p.place, name, doubt, "takes the property %s, which is set nowhere", name)
				default:
					m.fail(codes.MissingProperty, p.place, name, doubt, "takes the property %s, and for that %s, which is set nowhere", name, unset)
				}
			}
		}
	}
}

func placeholdersIn(text string) (names []string) {
	for placeholder().MatchString(text) {
		match := placeholder().FindStringSubmatch(text)
		names, text = append(names, match[1]), text[len(match[0]):]
	}
	return names
}

// unsetBehind returns the property itself if it is set nowhere, or such a one that its only value refers to, or "".
func (m *model) unsetBehind(name string, depth int) string {
	const maxDepth, maxReferences = 2, 8
	values := m.Properties.Values(name)
	switch {
	case builtIn().MatchString(name):
	case len(values) == 0:
		return name
	case len(values) == 1 && depth < maxDepth:
		names := placeholdersIn(values[0])
		for _, next := range names[:min(len(names), maxReferences)] {
			if unset := m.unsetBehind(next, depth+1); unset != "" {
				return unset
			}
		}
	}
	return ""
}

// mayLoad reports a file that an annotation names or an import may lead to, or "", which stands for what Spring reads unasked.
func (m *model) mayLoad(file string) bool {
	names := func(class *Class) bool { return mentions(class.Annotations, path.Base(file)) }
	return file == "" || m.Properties.Imports != "" || slices.ContainsFunc(m.Classes, names) ||
		slices.ContainsFunc(m.beans, func(b *bean) bool { return names(b.class) })
}

func mentions(annotations classfile.Annotations, text string) bool {
	return slices.ContainsFunc(annotations, func(annotation classfile.Applied) bool {
		values := slices.Concat(slices.Collect(maps.Values(annotation.Values))...)
		return strings.Contains(strings.Join(values, " "), text) || mentions(annotation.Nested, text)
	})
}
