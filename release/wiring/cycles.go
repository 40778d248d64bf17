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
			if done[next.gets] || (!next.early && !refusesAll) {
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
	for _, step := range cycle {
		names = append(names, step.gets.names[0])
		if !step.early {
			doubt = m.Properties.Unknown // which may allow it
		}
	}
	m.fail(codes.BeanCycle, last.place, strings.Join(slices.Sorted(slices.Values(names[1:])), " "), doubt, "closes a cycle of beans: %s", strings.Join(names, " -> "))
}
