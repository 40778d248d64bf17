package split

import (
	"slices"
	"strings"

	"oodrel/release"
	"oodrel/release/gate"
)

const launcher = "org/springframework/boot/loader/"

// sharedOrganisations are those under which strangers publish.
var sharedOrganisations = []string{"com/github/", "io/github/", "com/gitee/", "io/gitee/", "org/apache/", "org/eclipse/"}

// product returns "com/netflix/conductor/" for com.netflix.conductor.server.Main.
func product(survey gate.Survey) []string {
	parts := strings.Split(survey.MainClass, "/")
	if len(parts) == 1 {
		return nil
	}
	return []string{strings.Join(parts[:min(3, len(parts)-1)], "/") + "/"}
}

// ownPackages narrows the organisation to the product if the modules lie there, since the organisation's other jars are then its libraries.
func ownPackages(survey gate.Survey) []string {
	narrow := product(survey)
	switch {
	case survey.Configured, len(narrow) == 0:
		return survey.OwnPackages
	case len(survey.OwnPackages) == 0, isBelowAny(narrow[0], sharedOrganisations):
		return narrow
	case slices.ContainsFunc(survey.Jars, func(j *gate.Surveyed) bool { return !j.Application && hasPackageBelow(j, narrow) }):
		return narrow
	}
	return survey.OwnPackages
}

// isModule is stricter than the gate, which can afford to judge a library that lacks a licence, or one of the same organisation.
func isModule(j *gate.Surveyed, survey gate.Survey, packages []string) bool {
	switch {
	case !hasPackageBelow(j, survey.OwnPackages):
		return false
	case survey.Configured, hasPackageBelow(j, product(survey)), j.Version != "" && j.Version == survey.Jars[0].Version:
		return true
	}
	return !j.Published && hasPackageBelow(j, packages)
}

// ownJars includes what refers to own code, so no library that stays in the platform uses a higher layer.
func ownJars(survey gate.Survey, packages []string) map[*gate.Surveyed]bool {
	own := map[*gate.Surveyed]bool{}
	for _, j := range survey.Jars {
		own[j] = j.Application || j.OfTeam || hasClass(j, survey.MainClass) || isModule(j, survey, packages)
	}
	usesOwn := func(class gate.SurveyedClass) bool {
		return slices.ContainsFunc(class.References, func(to gate.Reference) bool {
			return own[to.Holder] && !strings.HasPrefix(to.Class, launcher)
		})
	}
	for grew := true; grew; {
		grew = false
		for _, j := range survey.Jars {
			if !own[j] && slices.ContainsFunc(j.Classes, usesOwn) {
				own[j], grew = true, true
			}
		}
	}
	return own
}

func hasPackageBelow(j *gate.Surveyed, prefixes []string) bool {
	return slices.ContainsFunc(j.Packages, func(name string) bool { return isBelowAny(name+"/", prefixes) })
}

func isBelowAny(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func hasClass(j *gate.Surveyed, name string) bool {
	return slices.ContainsFunc(j.Classes, func(class gate.SurveyedClass) bool { return class.Name == name })
}

// isLayered reports whether the team has made layers already.
func isLayered(survey gate.Survey) bool {
	return slices.ContainsFunc(survey.Jars, func(j *gate.Surveyed) bool { return j.Layer != release.Platform })
}
