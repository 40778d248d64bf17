package wiring

import (
	"cmp"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/lazy"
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

// need is a point with a bean that it gets.
type need struct {
	point
	gets *bean
}

func (m *model) checkInjections() {
	needs := map[*bean][]need{}
	for _, b := range m.judged() {
		if b.isDeferred() || b.class.Dependent {
			continue
		}
		if _, usable := m.constructorOf(b.class); b.member == nil && !usable {
			m.fail(codes.UnusableBean, b.place, b.class.Name, "", "has several constructors, none of them with @Autowired or without parameters").
				Hint = "put @Autowired on the one that Spring is to call"
		}
		if b.factory() != nil {
			needs[b] = []need{{point{place: b.place, early: true}, b.factory()}}
		}
		for _, p := range m.pointsOf(b) {
			for _, gets := range m.resolve(b, p) {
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

var (
	// plainType matches the JDK's types of which libraries make no beans.
	plainType = lazy.Regexp(`^java/lang/(String|Integer|Long|Boolean|Double)$`)
	// yieldingType matches those of which Spring Boot makes no bean beside the application's.
	yieldingType = lazy.Regexp(`^org/springframework/security/(crypto/password/|core/userdetails/|authentication/AuthenticationManager$)`)
)

// resolve returns the beans that a point is sure to get, and reports a point that is sure to fail.
func (m *model) resolve(owner *bean, p point) []*bean {
	wanted, known := m.qualifier(p)
	// Spring also chooses by type arguments, which a subclass may give.
	class := m.find(p.typeName)
	generic := (class != nil && class.Generic) || (p.class.Generic && p.member.Signature != "")
	switch {
	case !known || p.typeName == "" || p.annotations.Has(value, context+"Lazy"):
		return nil
	case p.all && (wanted != "" || generic):
		return nil
	case p.all:
		return m.collect(owner, p)
	}
	candidates := m.candidates(owner, p, wanted)
	if slices.ContainsFunc(candidates, func(b *bean) bool { return b.certainty != sure }) || (len(candidates) > 0 && generic) {
		return nil
	}
	isTeams := m.own[p.typeName] || plainType().MatchString(p.typeName) // an auto-configuration may give any other type
	switch {
	case len(candidates) == 1 && !m.is(candidates[0].typeName, p.typeName):
		m.reportWrongType(p, candidates[0])
	case len(candidates) == 1 && (isTeams || yieldingType().MatchString(p.typeName)):
		return candidates
	case !isTeams:
	case len(candidates) == 0:
		m.reportMissing(p, wanted, m.byType[p.typeName])
	default:
		m.reportAmbiguous(p, wanted, candidates)
	}
	return nil
}

func (m *model) candidates(owner *bean, p point, wanted string) []*bean {
	all := slices.Clone(m.byType[p.typeName])
	if wanted != "" {
		all = slices.DeleteFunc(all, func(b *bean) bool { return !b.mayBeCalled(wanted) })
	} else if p.annotations.Has(resources...) && !p.member.IsMethod() && len(m.byName[p.name]) == 1 { // the name comes before the type
		return m.byName[p.name]
	}
	if others := slices.DeleteFunc(slices.Clone(all), owner.isOrMakes); len(others) > 0 {
		return others
	}
	return all
}

// collect resolves a list, a map or an array. A constructor or a @Bean method takes an empty one too.
func (m *model) collect(owner *bean, p point) []*bean {
	mayBeWhole := func(b *bean) bool {
		return b.typeName == "" || slices.ContainsFunc(m.ancestry(b.typeName), collection().MatchString)
	}
	switch {
	case !m.own[p.typeName] || m.byName[p.name] != nil:
		return nil
	case m.byType[p.typeName] == nil && !p.early && !slices.ContainsFunc(m.beans, mayBeWhole):
		m.reportMissing(p, "", nil)
	}
	return slices.DeleteFunc(slices.Clone(m.byType[p.typeName]), func(b *bean) bool {
		made, _ := b.annotations.Find(beanMethod)
		return b.certainty != sure || owner.isOrMakes(b) || made.Of("autowireCandidate", "defaultCandidate") != nil
	})
}

var collection = lazy.Regexp(`^java/util/.*(List|Set|Map|Collection)$`)

// isOrMakes reports what Spring calls a self reference, which it injects only for want of any other bean.
func (b *bean) isOrMakes(other *bean) bool { return other == b || other.factory() == b }

func (b *bean) mayBeCalled(name string) bool {
	return slices.Contains(b.names, name) || b.annotations.Has(qualifiers...)
}
