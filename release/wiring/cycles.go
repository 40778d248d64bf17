package wiring

import (
	"slices"
	"strings"

	"oodrel/internal/codes"
)

// checkCycles finds beans that need each other. From 2.6 on, Spring Boot refuses that for fields and setters too.
func (m *model) checkCycles(needs map[*bean][]need) {
	refusesAll := m.HasClass(spring+"boot/SpringApplicationShutdownHook") && m.HasClass(spring+"boot/autoconfigure/AutoConfiguration") &&
		!m.loosened("allow-circular-references")
	done := map[*bean]bool{}
	var path []need
	var visit func(b *bean)
	visit = func(b *bean) {
		for _, next := range needs[b] {
			if done[next.gets] || next.gets.isDeferred() || (!next.early && !refusesAll) {
				continue
			}
			if i := slices.IndexFunc(path, func(step need) bool { return step.gets == next.gets }); i >= 0 {
				m.reportCycle(append(slices.Clone(path[i+1:]), next))
				continue
			}
			path = append(path, next)
			visit(next.gets)
			path = path[:len(path)-1]
		}
		done[b] = true
	}
	for _, b := range m.beans {
		if !done[b] {
			path = []need{{gets: b}}
			visit(b)
		}
	}
}

func (m *model) reportCycle(cycle []need) {
	last := cycle[len(cycle)-1]
	names, doubt := []string{last.gets.names[0]}, ""
	for i, step := range cycle {
		if m.mayGetAnother(cycle[(i+len(cycle)-1)%len(cycle)].gets, step) {
			return
		}
		names = append(names, step.gets.names[0])
		if !step.early {
			doubt = m.Properties.Unknown // which may allow it
		}
	}
	m.fail(codes.BeanCycle, last.place, strings.Join(slices.Sorted(slices.Values(names[1:])), " "), doubt, "closes a cycle of beans: %s", strings.Join(names, " -> "))
}

// mayGetAnother reports a need that a bean outside the model may meet, as a Feign client does in place of its fallback.
func (m *model) mayGetAnother(owner *bean, n need) bool {
	if n.all {
		return false
	}
	isFactory := func(b *bean) bool { return m.is(b.typeName, factoryBean) && m.own[b.class.Name] }
	if owner.isOrMakes(n.gets) && (m.doers[RegistersBeans] != "" || slices.ContainsFunc(m.beans, isFactory)) {
		return true
	}
	return slices.ContainsFunc(m.Classes, func(class *Class) bool {
		return m.components[class.Name] == nil && m.is(class.Name, n.typeName) && m.libraryMayMake(class.Name)
	})
}
