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
	"oodrel/release/properties"
)

var (
	// placeholder matches one without a default, unless it stands in another's.
	placeholder   = lazy.Regexp(`^[^$\\]*\$\{([^${}:]+)\}`)
	plainLocation = lazy.Regexp(`^classpath:/?((?:[\w-]+/)*[\w.-]+\.properties)$`)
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
				m.checkValue(p.place, name, doubt)
			}
		}
	}
}

func (m *model) checkValue(at place, name, doubt string) {
	switch unset, files := m.unsetBehind(name, 0), m.Properties.Extras(name); {
	case builtIn().MatchString(name):
	case unset == name:
		m.fail(codes.MissingProperty, at, name, doubt, "takes the property %s, which is set nowhere", name)
	case unset != "":
		m.fail(codes.MissingProperty, at, name, doubt, "takes the property %s, and for that %s, which is set nowhere", name, unset)
	case !slices.ContainsFunc(files, m.mayLoad):
		m.fail(codes.MissingProperty, at, name, doubt, "takes the property %s, which only %s sets, and nothing loads that", name, files[0]).
			Hint = "name that file in a @PropertySource"
	case m.Properties.IsList(name):
		m.fail(codes.MissingProperty, at, name, doubt, "takes the property %s, which is a YAML list, and @Value reads none", name).
			Hint = "write the items as one text with commas, or bind them with @ConfigurationProperties"
	}
}

// checkPropertySources finds a file that a @PropertySource requires, and that the class path lacks.
func (m *model) checkPropertySources() {
	for _, b := range m.judged() {
		for _, source := range withRepeats(b.class.Annotations, propertySource) {
			if b.member != nil || source.Of("ignoreResourceNotFound", "factory") != nil {
				continue
			}
			for _, location := range source.Of("value") {
				m.checkPropertySource(b.place, location)
			}
		}
	}
}

func (m *model) checkPropertySource(at place, location string) {
	match := plainLocation().FindStringSubmatch(location)
	if match == nil || m.Properties.HasExtra(match[1]) || m.HasFile(match[1]) {
		return
	}
	doubt := m.Properties.Unknown
	if strings.Contains(match[1], "/") || properties.IsConfiguration(match[1]) { // the host does not list these
		doubt = "it may lie on the host's part of the class path"
	}
	m.fail(codes.BadConfiguration, at, match[1], doubt, "has a @PropertySource for %s, which no jar has", match[1]).
		Hint = "put that file into the jar, or write ignoreResourceNotFound = true"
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
