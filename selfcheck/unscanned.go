package selfcheck

import (
	"path"
	"slices"

	"oodrel/internal/fault"
	"oodrel/loader/classfile"
)

// unscannedFindings names the open domain and business jars whose components did not become beans.
func (v *view) unscannedFindings(spring Spring, cache *declarationCache) (findings []fault.Finding, err error) {
	own := slices.DeleteFunc(slices.Clone(v.jars), func(j *jar) bool { return j.held == nil || j.drifted() || v.layer(j.Path) == LayerPlatform })
	gave := map[string]bool{}
	for _, jar := range spring.Jars {
		gave[jar.Path] = !jar.Nothing()
	}
	// A jar may use an annotation that another defines, so the others are read once one has a class with any.
	var defined map[string][]string
	for _, j := range own {
		if gaveAny, listed := gave[j.Path]; gaveAny || !listed || v.hiddenByCopy(j) {
			continue
		}
		declared, err := cache.of(j.held)
		if err == nil && defined == nil && len(declared.classes) > 0 {
			defined, err = cache.annotationsOf(own)
		}
		if err != nil {
			return nil, err
		}
		if components := declared.components(defined); len(components) > 0 {
			findings = append(findings, unscannedFinding(j, components))
		}
	}
	return findings, nil
}

// hiddenByCopy is the cause of its own finding.
func (v *view) hiddenByCopy(j *jar) bool {
	earlier := v.jars[:slices.Index(v.jars, j)]
	return slices.ContainsFunc(earlier, func(other *jar) bool { return other.sha256() == j.sha256() || other.is(j.Identity, j.Path) })
}

func unscannedFinding(j *jar, components []annotatedClass) fault.Finding {
	var names []string
	for _, component := range components {
		names = append(names, classfile.JavaName(component.name))
	}
	const message = "%s gave Spring nothing, although it declares components (%.500s): %s"
	if first := components[0]; !first.hasDirectories {
		return gaveNothing.at(j.Path, "build it with directory entries, as Maven, Gradle and `jar` do; `zip -D` leaves them out",
			message, j.name(), some(names), "the jar lacks directory entries, without which a scan finds no class")
	}
	scanned := classfile.JavaName(path.Dir(components[0].name))
	return gaveNothing.at(j.Path,
		"move them below the application's package, add theirs to scanBasePackages, or list a configuration in the jar's AutoConfiguration.imports",
		message, j.name(), some(names), "the application does not scan "+scanned+", a filter excludes them, or an earlier jar has the same classes")
}
