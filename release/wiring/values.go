package wiring

import (
	"cmp"

	"oodrel/internal/codes"
	"oodrel/internal/lazy"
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
