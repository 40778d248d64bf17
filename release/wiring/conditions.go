package wiring

import (
	"cmp"
	"slices"
	"strings"

	"oodrel/loader/classfile"
)

const condition = spring + "boot/autoconfigure/condition/"

// conditions says whether Spring will take a bean that it comes to.
func (m *model) conditions(b *bean) certainty {
	if !m.own[b.class.Name] {
		return maybe
	}
	written := b.class.Annotations
	if b.member != nil {
		written = b.member.Annotations
	}
	result := sure
	for _, annotation := range written {
		result = min(result, m.condition(annotation))
	}
	// What the JVM has today holds on, unless the condition is about other beans.
	aboutBeans := slices.ContainsFunc(b.annotations, func(a classfile.Applied) bool {
		return strings.HasPrefix(a.Type, condition) && (strings.HasSuffix(a.Type, "Bean") || strings.HasSuffix(a.Type, "Candidate"))
	})
	if result == maybe && !aboutBeans && m.runs(b.names...) && m.soleOwnerOfName(b) {
		return sure
	}
	return result
}

func (m *model) runs(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(m.Running, name) })
}

// soleOwnerOfName is false for a name that was chosen, since the beans of two profiles often share one.
func (m *model) soleOwnerOfName(b *bean) bool {
	return b.member == nil && b.names[0] != b.names[1] &&
		!slices.ContainsFunc(m.Classes, func(other *Class) bool { return other != b.class && simpleName(other.Name) == simpleName(b.class.Name) })
}

func (m *model) condition(annotation classfile.Applied) certainty {
	switch annotation.Type {
	case context + "Profile":
		return m.profile(annotation.Of("value"))
	case condition + "ConditionalOnProperty":
		return m.property(annotation)
	case condition + "ConditionalOnClass":
		return decided(!slices.ContainsFunc(annotation.Of("value", "name"), func(name string) bool { return !m.HasClass(slashed(name)) }))
	}
	if m.expand(classfile.Annotations{annotation}).Has(context + "Conditional") {
		return maybe
	}
	return sure
}

func decided(holds bool) certainty {
	if holds {
		return sure
	}
	return never
}

func (m *model) value(name string) (value string, known bool) {
	value, known = m.Properties.Value(name)
	return value, known && m.doers[SetsProperties] == ""
}

func (m *model) profile(expressions []string) certainty {
	listed, known := m.value("spring.profiles.active")
	for _, other := range []string{"active.0", "include", "group", "default"} {
		known = known && !m.Properties.HasBelow("spring.profiles."+other)
	}
	if !known || strings.ContainsAny(strings.Join(expressions, ""), "&|()$") {
		return maybe
	}
	active := strings.Split(strings.ReplaceAll(cmp.Or(listed, "default"), " ", ""), ",")
	return decided(slices.ContainsFunc(expressions, func(expression string) bool {
		name, negated := strings.CutPrefix(strings.TrimSpace(expression), "!")
		return slices.Contains(active, strings.TrimSpace(name)) != negated
	}))
}

func (m *model) property(annotation classfile.Applied) certainty {
	result, wanted := sure, cmp.Or(annotation.Of("havingValue")...)
	for _, name := range annotation.Of("value", "name") {
		name = cmp.Or(annotation.Of("prefix")...) + "." + name
		switch value, known := m.value(name); {
		case !known || builtIn().MatchString(strings.TrimPrefix(name, ".")):
			result = min(result, maybe)
		case !m.Properties.Has(name):
			result = min(result, decided(slices.Contains(annotation.Of("matchIfMissing"), "true")))
		case slices.Contains([]string{"on", "off", "yes", "no"}, strings.ToLower(value)): // YAML files make booleans of these
			result = min(result, maybe)
		case wanted == "":
			result = min(result, decided(!strings.EqualFold(value, "false")))
		default:
			result = min(result, decided(strings.EqualFold(value, wanted)))
		}
	}
	return result
}
