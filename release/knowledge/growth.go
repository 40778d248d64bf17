package knowledge

import (
	"maps"
	"slices"
)

// lostFlows compares each flow with the one of its id that keeps the most of it.
func lostFlows(old *File, successors []*File) (problems []Problem) {
	for _, then := range old.flows {
		var candidates [][]Problem
		for _, file := range successors {
			for _, now := range file.flowsNamed(then.id) {
				candidates = append(candidates, lostParts(file, then, now))
			}
		}
		if candidates == nil {
			problems = append(problems, successors[0].problem(Lost, "the flow %s is lost: it is emptied, cut short or has another id", then.id))
			continue
		}
		problems = append(problems, slices.MinFunc(candidates, func(a, b []Problem) int { return len(a) - len(b) })...)
	}
	return problems
}

func (f *File) flowsNamed(id string) []*flow {
	return slices.DeleteFunc(slices.Clone(f.flows), func(other *flow) bool { return other.id != id })
}

func lostParts(file *File, then, now *flow) (problems []Problem) {
	steps, stepsThen := now.stepsByID(), then.stepsByID()
	for _, old := range then.steps {
		s, stays := steps[old.id]
		switch {
		case old.id == "":
		case !stays:
			problems = append(problems, file.problem(Lost, "the step %s/%s is lost", then.id, old.id))
		case stepsThen[old.id].performer == human && s.performer != human:
			problems = append(problems, file.problem(Lost, "the step %s/%s was HUMAN, and is now %s", then.id, old.id, s.performer))
		}
	}
	whole, loops := now.graphOf(anyStep), then.graphOf(unattended)
	inBoth := func(id string) bool { return stepsThen[id].id != "" && steps[id].id != "" }
	for _, e := range then.edges {
		// Steps may be put into an edge, and an edge that was at fault may go.
		if inBoth(e.from) && inBoth(e.to) && !whole.leads(e.from, e.to) && !loops.loopsThrough(e.link) {
			problems = append(problems, file.problem(Lost, "the edge %s/%s is lost", then.id, e.link))
		}
	}
	return problems
}

// Altered names the steps, edges and flows that stay with a value changed or taken out, such as a condition or a prompt.
// The gate lets that pass, but it is more than adding.
func Altered(before, after *File) (names []string) {
	for _, then := range before.flows {
		for _, now := range after.flowsNamed(then.id) {
			if !keeps(then.settings, now.settings, "activities", "transitions", "routes", "version") {
				names = append(names, "the flow "+then.id)
			}
			steps := now.stepsByID()
			for _, s := range then.steps {
				if !keeps(s.settings, steps[s.id].settings, "positionCoord") {
					names = append(names, "the step "+then.id+"/"+s.id)
				}
			}
			for _, e := range then.edges {
				// If a step is put into it, the first half has its condition.
				isHeir := func(other edge) bool {
					return other.from == e.from && keeps(e.settings, other.settings, "to", "toActivityDefId")
				}
				if !slices.ContainsFunc(now.edges, isHeir) {
					names = append(names, "the edge "+then.id+"/"+e.String())
				}
			}
		}
	}
	return names
}

func keeps(then, now object, except ...string) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(then)), func(key string) bool {
		return !slices.Contains(except, key) && !within(then[key], now[key])
	})
}

// within holds if a JSON value has only gained keys and items.
func within(then, now any) bool {
	switch then := then.(type) {
	case map[string]any:
		return keeps(then, asObject(now))
	case []any:
		for _, item := range asList(now) {
			if len(then) > 0 && within(then[0], item) {
				then = then[1:]
			}
		}
		return len(then) == 0
	}
	return then == now
}
