package shipping

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/loader"
	"oodrel/release"
)

// Earlier gives the sources that a deploy would compare the present ones with. It needs no jars, and so no build.
func (b *Build) Earlier() workspaces.Listing {
	pairs := b.pairsInService()
	listings := []workspaces.Listing{b.Sources, b.Base.Sources}
	for _, pair := range pairs {
		listings = append(listings, pair.Sources)
	}
	modules := modulesOf(listings...)
	// A pair also has what its module shares with others, such as a parent pom. Of that, the latest counts.
	own, shared := map[string]workspaces.Listing{}, map[string]workspaces.Listing{}
	for _, pair := range pairs {
		module := modules.deepestOf(pair.Sources)
		own[module] = pair.Sources
		for other := range modules {
			if other == "." || strings.HasPrefix(module, other+"/") {
				shared[other] = pair.Sources
			}
		}
	}
	maps.Copy(shared, own)
	earlier := workspaces.Listing{}
	for _, listing := range listings {
		for name := range listing {
			from, paired := shared[modules.of(name)]
			if !paired {
				from = b.Base.Sources
			}
			if sum := from[name]; sum != "" {
				earlier[name] = sum
			}
		}
	}
	return earlier
}

// pairsInService has the pair that a deploy would take for each artifact, the oldest first.
func (b *Build) pairsInService() []workspaces.Pair {
	return slices.DeleteFunc(slices.Clone(b.Base.Pairs), func(pair workspaces.Pair) bool {
		identity := loader.Identity{Artifact: pair.Artifact}
		if group, artifact, hasGroup := strings.Cut(pair.Artifact, ":"); hasGroup {
			identity = loader.Identity{Group: group, Artifact: artifact}
		}
		file := release.File{Identity: identity}
		taken, _ := b.pairFor(Jar{File: file, Old: guardrail.Counterpart(b.Active.Files, file)})
		return taken == nil || taken.App != pair.App || taken.Jar != pair.Jar
	})
}

// deepestOf finds the module whose sources these are: the other files belong to modules above it.
func (m modules) deepestOf(sources workspaces.Listing) string {
	deepest := ""
	for name := range sources {
		if module := m.of(name); module != "." && len(module) > len(deepest) {
			deepest = module
		}
	}
	return cmp.Or(deepest, ".")
}
