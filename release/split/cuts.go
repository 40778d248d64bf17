package split

import (
	"cmp"
	"slices"

	"oodrel/internal/digraph"
	"oodrel/release"
)

// freeFeatures cuts the references to a feature where a few that look like accidents are all that keeps it from a business jar.
// A cycle within the domain is left alone, since the gate allows it.
func (a *application) freeFeatures() {
	candidates := slices.DeleteFunc(slices.Clone(a.units[1:]), func(u *unit) bool {
		return u.From == release.Domain || (!u.feature && u.From != release.Biz) || len(u.users()) == 0
	})
	slices.SortStableFunc(candidates, func(x, y *unit) int { return cmp.Compare(countReferences(x.in), countReferences(y.in)) })
	for _, u := range candidates {
		incoming := slices.DeleteFunc(slices.Clone(u.in), func(e *edge) bool { return !e.counts() })
		if countReferences(incoming) > fewReferences {
			continue
		}
		cycle := a.cycleOf(u)
		if slices.ContainsFunc(incoming, func(e *edge) bool { return whyCut(e, cycle) == "" }) {
			continue
		}
		for _, e := range incoming {
			e.cut = whyCut(e, cycle)
		}
	}
}

// whyCut returns "" for references that look intended.
func whyCut(e *edge, cycle []*unit) string {
	switch {
	case e.to.From == release.Biz:
		return e.to.word + " would have to move to the domain"
	case e.from.base:
		return "this alone would hold " + e.to.word + " in the domain"
	case slices.Contains(cycle, e.from) && !isPair(cycle):
		return "this closes a cycle, which would keep " + e.to.word + " from a jar of its own"
	}
	return ""
}

// isPair holds for two features that only use each other. One jar serves them better than moving one to the domain.
func isPair(cycle []*unit) bool {
	return len(cycle) == 2 && cycle[0].feature && cycle[1].feature && len(usersOf(cycle)) == 0
}

// groups has the units that must share a layer, each group before those that it uses.
func (a *application) groups() [][]*unit {
	groups := digraph.Components(a.units, (*unit).uses)
	for _, group := range groups {
		slices.SortStableFunc(group, func(x, y *unit) int { return cmp.Compare(x.Name, y.Name) })
	}
	return groups
}

func (a *application) cycleOf(u *unit) []*unit {
	groups := a.groups()
	return groups[slices.IndexFunc(groups, func(group []*unit) bool { return slices.Contains(group, u) })]
}

// usersOf lists the units outside a group that use it, by name.
func usersOf(group []*unit) []*unit { return outside(group, (*unit).users) }

func outside(group []*unit, next func(*unit) []*unit) (others []*unit) {
	seen := map[*unit]bool{}
	for _, u := range group {
		seen[u] = true
	}
	for _, u := range group {
		for _, other := range next(u) {
			if !seen[other] {
				seen[other], others = true, append(others, other)
			}
		}
	}
	slices.SortStableFunc(others, func(x, y *unit) int { return cmp.Compare(x.Name, y.Name) })
	return others
}
