package split

import (
	"cmp"
	"fmt"
	"slices"

	"oodrel/internal/digraph"
	"oodrel/release"
)

// place gives each unit its layer: first the platform from below, then the others from above.
func (a *application) place() {
	a.placeMain()
	groups := a.groups()
	for _, group := range slices.Backward(groups) {
		placeBase(group)
	}
	taken := map[string]bool{}
	for _, group := range groups {
		if group[0].Layer == "" {
			placeAbove(group, taken)
		}
	}
	for _, group := range groups {
		if group[0].Reason == "" {
			assign(group, release.Biz, group[0].BizJar, whyBusiness(group))
		}
		noteCycle(group)
	}
}

// placeMain takes along what the main class uses, unless that leads to a feature, to stored data or to a layer that the team has made.
// For a mere call it takes at most a quarter of the code: the call is easier to move.
func (a *application) placeMain() {
	a.main.Layer, a.main.Reason = release.Platform, "the main class"
	for _, e := range a.main.out {
		needed := digraph.Reached(e.to, (*unit).uses)
		if slices.ContainsFunc(needed, func(u *unit) bool { return u != a.main && (u.feature || u.stores || u.From != release.Platform) }) {
			continue
		}
		isAnnotation := func(used reference) bool { return used.In.Name == "" }
		if !slices.ContainsFunc(e.references, isAnnotation) && !e.to.base && 4*countClasses(needed) > countClasses(a.units) {
			continue
		}
		for _, u := range needed {
			u.Layer, u.Reason = release.Platform, cmp.Or(u.Reason, "the main class needs it")
		}
	}
}

func placeBase(group []*unit) {
	if slices.ContainsFunc(group, func(u *unit) bool { return !u.base || u.Layer != "" }) {
		return
	}
	above := slices.DeleteFunc(outside(group, (*unit).uses), func(u *unit) bool { return u.Layer == release.Platform })
	if len(above) == 0 {
		assign(group, release.Platform, "", "it is no feature, and needs no higher layer")
	} else {
		assign(group, release.Domain, "", "it is no feature, but uses "+list(words(above)))
	}
}

func placeAbove(group []*unit, taken map[string]bool) {
	users := usersOf(group)
	switch {
	case slices.ContainsFunc(group, func(u *unit) bool { return u.From == release.Domain }) && len(users) == 0:
		assign(group, release.Domain, "", "it lies there, and may stay")
	case len(users) == 0:
		assign(group, release.Biz, newJarName(group, taken), "") // the reason depends on the others' layers
	case isPrivate(group, users):
		assign(group, release.Biz, users[0].BizJar, "only "+users[0].BizJar+" uses it")
	default:
		assign(group, release.Domain, "", "used by "+list(words(users))+wayOut(group))
	}
}

// isPrivate holds for packages that only serve one business jar, which has to be made anyway.
func isPrivate(group, users []*unit) bool {
	return !slices.ContainsFunc(group, func(u *unit) bool { return u.feature || u.Kind != Package }) &&
		!slices.ContainsFunc(users, func(u *unit) bool { return u.Layer != release.Biz || u.Kind != Package || u.BizJar != users[0].BizJar })
}

func assign(group []*unit, layer release.Layer, bizJar, reason string) {
	for _, u := range group {
		u.Layer, u.BizJar, u.Reason = layer, bizJar, reason
	}
}

// newJarName is that of the largest unit.
func newJarName(group []*unit, taken map[string]bool) string {
	word := slices.MaxFunc(group, func(x, y *unit) int { return cmp.Compare(x.Classes, y.Classes) }).word
	name := word
	for i := 2; taken[name]; i++ {
		name = fmt.Sprint(word, i)
	}
	taken[name] = true
	return name
}
