package wiring

import (
	"cmp"
	"slices"

	"oodrel/internal/codes"
)

// checkNames finds two beans of one name.
func (m *model) checkNames() {
	earlier := map[string][]*bean{}
	for _, b := range m.judged() { // the components come first
		if b.member == nil && !b.scanned {
			continue
		}
		name := b.names[0]
		for _, other := range earlier[name] {
			if clash, doubt := m.clashes(other, b); clash {
				m.reportDuplicate(other, b, doubt)
				break
			}
		}
		earlier[name] = append(earlier[name], b)
	}
}

func (m *model) reportDuplicate(first, second *bean, doubt string) {
	name := second.names[0]
	if first.place == second.place {
		m.fail(codes.DuplicateBean, second.place, name, doubt, "makes the bean %s for both %s and %s", name, first.owner.place, second.owner.place).
			Hint = "make the superclass abstract, or move the method out of it"
		return
	}
	m.fail(codes.DuplicateBean, second.place, name, doubt, "has the bean name %s, as %s has", name, first.place).Rival = first.class.Name
}

// clashes reports whether Spring refuses the second bean of a name.
func (m *model) clashes(first, second *bean) (clash bool, doubt string) {
	renamed, strict := m.doubtBy(RegistersBeans, "registers beans in code"), !m.loosened("allow-bean-definition-overriding")
	switch {
	case second.member == nil || (second.factory() == first && !second.isDeferred()): // no setting allows these
		return true, renamed
	case first.member == nil: // a method may take the place of a component of its very type
		return strict && first.typeName != second.typeName, cmp.Or(m.Properties.Unknown, renamed)
	}
	// Spring reads a superclass once for all its subclasses, and again if it is a component itself.
	readTwice := first.owner != second.owner && (first.owner.class == first.class || second.owner.class == second.class)
	return strict && (first.class != second.class || readTwice), m.Properties.Unknown
}

// doubtReplaced keeps the later checks from judging a bean whose place a @Bean method of its name may take.
func (m *model) doubtReplaced() {
	for _, b := range m.beans {
		replaces := func(other *bean) bool {
			unless, yields := other.annotations.Find(condition + "ConditionalOnMissingBean")
			return other != b && other.member != nil && (!yields || unless.Values != nil)
		}
		if slices.ContainsFunc(m.byName[b.names[0]], replaces) {
			b.certainty = maybe
		}
	}
}
