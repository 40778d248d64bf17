package wiring

import (
	"cmp"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/loader/classfile"
)

const (
	autowired = factory + "Autowired"
	value     = factory + "Value"
)

var (
	injects    = []string{autowired, "jakarta/inject/Inject", "javax/inject/Inject"}
	qualifiers = append([]string{factory + "Qualifier"}, namers...)
	resources  = []string{"jakarta/annotation/Resource", "javax/annotation/Resource"}
)

// point is a field or a parameter that Spring fills.
type point struct {
	place
	typeName, name string
	annotations    classfile.Annotations
	// early is set if the bean cannot be made without it.
	early bool
}

// need is a point with the one bean that it gets.
type need struct {
	point
	gets *bean
}

// readsDebugNames holds up to Spring 6.0.
func (m *model) readsDebugNames() bool {
	return m.HasClass(spring + "core/LocalVariableTableParameterNameDiscoverer")
}

// parameterName is "" if Spring cannot tell.
func (m *model) parameterName(parameter classfile.Parameter) string {
	if parameter.Name == "" && m.readsDebugNames() {
		return parameter.DebugName
	}
	return parameter.Name
}

func (m *model) parametersOf(at place, early bool) (points []point) {
	for _, parameter := range at.member.Parameters {
		points = append(points, point{at, parameter.Type(), m.parameterName(parameter), slices.Concat(parameter.Annotations, at.member.Annotations), early})
	}
	return points
}

// constructorOf returns no member if Spring has a choice, and false if it has none that it can use.
func (m *model) constructorOf(class *Class) (at place, usable bool) {
	var all, marked []place
	for i, member := range class.Members {
		if member.Name == "<init>" {
			all = append(all, place{class, &class.Members[i]})
		}
		if member.Name == "<init>" && m.expand(member.Annotations).Has(injects...) {
			marked = append(marked, place{class, &class.Members[i]})
		}
	}
	switch {
	case len(marked) == 1:
		return marked[0], true
	case len(all) == 1:
		return all[0], true
	}
	plain := slices.ContainsFunc(all, func(at place) bool { return len(at.member.Parameters) == 0 })
	return place{}, plain || len(marked) > 1 || class.isKotlin()
}

func (m *model) pointsOf(b *bean) (points []point) {
	if b.member != nil {
		overloads := slices.ContainsFunc(b.class.Members, func(other classfile.AnnotatedMember) bool {
			return other.Name == b.member.Name && other.Descriptor != b.member.Descriptor
		})
		if overloads {
			return nil
		}
		// Of the method's own annotations, only @Value counts for its parameters.
		shared := withRepeats(b.member.Annotations, value)
		for _, parameter := range b.member.Parameters {
			points = append(points, point{b.place, parameter.Type(), m.parameterName(parameter), slices.Concat(parameter.Annotations, shared), true})
		}
		return points
	}
	if at, _ := m.constructorOf(b.class); at.member != nil {
		points = m.parametersOf(at, true)
	}
	for _, at := range m.membersOf(b.class) {
		marker, marked := at.member.Annotations.Find(slices.Concat(injects, resources, []string{value})...)
		switch {
		case !marked || !m.own[at.class.Name] || at.member.Any(classfile.Static) || at.member.Name == "<init>" || m.whyIgnored(marker.Type) != "":
		case !at.member.IsMethod():
			points = append(points, point{at, at.member.Type(), at.member.Name, at.member.Annotations, false})
		case at.class == b.class && !at.member.Annotations.Has(beanMethod): // an override without the annotation ends an inherited one
			points = append(points, m.parametersOf(at, false)...)
		}
	}
	return points
}

func (m *model) checkInjections() {
	needs := map[*bean][]need{}
	byType := map[string][]*bean{}
	for _, b := range m.beans {
		for _, super := range m.ancestry(b.typeName) {
			byType[super] = append(byType[super], b)
		}
	}
	for _, b := range m.judged() {
		if b.isDeferred() || b.class.Dependent {
			continue
		}
		if _, usable := m.constructorOf(b.class); b.member == nil && !usable {
			m.fail(codes.UnusableBean, b.place, b.class.Name, "", "has several constructors, none of them with @Autowired or without parameters").
				Hint = "put @Autowired on the one that Spring is to call"
		}
		for _, p := range m.pointsOf(b) {
			if (!m.own[p.typeName] && p.typeName != "java/lang/String") || p.annotations.Has(value, context+"Lazy") {
				continue // an auto-configuration may give a library's type
			}
			if gets := m.resolve(b, p, byType[p.typeName]); gets != nil && !gets.isDeferred() {
				needs[b] = append(needs[b], need{p, gets})
			}
		}
	}
	m.checkCycles(needs)
}

// qualifier returns the bean name that a point asks for. It is not known if there is a qualifier of another kind.
func (m *model) qualifier(p point) (name string, known bool) {
	for _, annotation := range p.annotations {
		switch {
		case slices.Contains(qualifiers, annotation.Type):
			name = cmp.Or(annotation.Of("value")...)
		case slices.Contains(resources, annotation.Type):
			name = cmp.Or(annotation.Of("name", "lookup", "mappedName", "type")...)
		case !slices.Contains(injects, annotation.Type) && !inert().MatchString(annotation.Type):
			return "", false
		}
	}
	return name, !strings.ContainsAny(name, "{/:")
}

// resolve returns the bean that a point is sure to get, or nil.
func (m *model) resolve(owner *bean, p point, candidates []*bean) *bean {
	wanted, known := m.qualifier(p)
	if !known {
		return nil
	}
	ofType := candidates
	if wanted != "" {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(b *bean) bool { return !b.mayBeCalled(wanted) })
	}
	if others := slices.DeleteFunc(slices.Clone(candidates), owner.isOrMakes); len(others) > 0 {
		candidates = others
	}
	// Spring also chooses by type arguments, which a subclass may give.
	generic := (m.own[p.typeName] && m.find(p.typeName).Generic) || (p.class.Generic && p.member.Generic)
	if slices.ContainsFunc(candidates, func(b *bean) bool { return b.certainty != sure }) || (len(candidates) > 0 && generic) {
		return nil
	}
	switch len(candidates) {
	case 0:
		m.reportMissing(p, wanted, ofType)
	case 1:
		return candidates[0]
	default:
		m.reportAmbiguous(p, wanted, candidates)
	}
	return nil
}

// isOrMakes reports what Spring calls a self reference, which it injects only for want of any other bean.
func (b *bean) isOrMakes(other *bean) bool { return other == b || other.factory() == b }

func (b *bean) mayBeCalled(name string) bool {
	return slices.Contains(b.names, name) || b.annotations.Has(qualifiers...)
}
