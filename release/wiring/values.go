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
	builtIn = lazy.Regexp(`^((java|jdk|sun|os|user|file|line|path|native|stdout|stderr|catalina|random|local|loader|ooder|vcap|spring\.application)\..*|` +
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
			for rest := cmp.Or(annotation.Of("value")...); placeholder().MatchString(rest); {
				match := placeholder().FindStringSubmatch(rest)
				rest = rest[len(match[0]):]
				if name := match[1]; !m.Properties.Has(name) && !builtIn().MatchString(name) {
					m.fail(codes.MissingProperty, p.place, name, doubt, "takes the property %s, which is set nowhere", name)
				}
			}
		}
	}
}
