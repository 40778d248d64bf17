package selfcheck

import (
	"cmp"
	"path"
	"slices"

	"oodrel/internal/fault"
	"oodrel/loader"
)

const expectProperty, expectFlag = "ooder.biz.expect", "--expect"

// candidate is an archive that may meet an expectation. For a nested one, jar is the file it lies in.
type candidate struct {
	path     string
	identity loader.Identity
	jar      *jar
}

// expectFindings checks both lists. What the manifest's findings have told is not told again.
func (v *view) expectFindings(told []fault.Finding) (findings []fault.Finding) {
	property, hasProperty := v.model.Properties[expectProperty]
	if !hasProperty && v.target.Expect == "" {
		return nil
	}
	candidates := v.candidates()
	named := map[*jar]bool{}
	for _, list := range []struct{ origin, text string }{{"-D" + expectProperty, property}, {expectFlag, v.target.Expect}} {
		expectations, err := ParseExpect(list.text)
		if err != nil {
			return append(findings, expectMalformed.at("", "correct "+list.origin+`; a list reads like "tax-1.0.jar,com.example:expenses >=2.1 <3"`,
				"%s: %v", list.origin, err))
		}
		for _, e := range expectations {
			finding, unmet := v.checkExpectation(e, list.origin, candidates, named)
			if unmet && !slices.ContainsFunc(told, func(f fault.Finding) bool { return restates(finding, f) }) {
				findings = append(findings, finding)
			}
		}
	}
	// A manifest knows better than a list which jars belong.
	if v.target.Declared == nil {
		findings = append(findings, v.unlistedBizJars(named, hasProperty)...)
	}
	return findings
}

func restates(finding, earlier fault.Finding) bool {
	return earlier.Severity == fault.SeverityError && path.Base(finding.Path) == path.Base(earlier.Path)
}

func (v *view) candidates() (candidates []candidate) {
	for _, j := range v.jars {
		candidates = append(candidates, candidate{j.Path, j.Identity, j})
		if j.state == StateReplaced {
			candidates = append(candidates, candidate{j.held.path, j.Identity, j})
		}
	}
	for _, entry := range v.model.ClassPath {
		if entry.Nested != "" && !entry.Dir {
			container := v.jars[slices.IndexFunc(v.jars, func(j *jar) bool { return j.Path == entry.Path })]
			candidates = append(candidates, candidate{entry.Path + "!/" + entry.Nested, entry.Identity, container})
		}
	}
	return candidates
}

// checkExpectation judges the first archive that is named, because the first on the class path wins.
func (v *view) checkExpectation(e Expectation, origin string, candidates []candidate, named map[*jar]bool) (fault.Finding, bool) {
	var first *candidate
	for i, c := range candidates {
		if e.names(c.path, c.identity) {
			first, named[c.jar] = cmp.Or(first, &candidates[i]), true
		}
	}
	if first == nil {
		first = otherVersion(e, candidates)
		if first == nil {
			return jarMissing.at(cmp.Or(e.fileName, e.identity.String()), v.expectHint(origin),
				"%s asks for %s, which is not on the class path", origin, e), true
		}
		named[first.jar] = true
	} else if e.allows(first.identity.Version) {
		// The property's file names date from the start, so they are no news about a version.
		asksVersion := e.constraint != nil || origin == expectFlag && loader.NameIdentity(e.fileName).Version != ""
		return versionUnproven.at(first.path, v.restartHint(),
			"%s asks for %s, but %s was touched after the JVM started, so the version in the file may not be the one that runs",
			origin, e, first.jar.name()), asksVersion && first.jar.state == StateTouched
	}
	if first.jar.state == StateSkipped {
		return fault.Finding{}, false
	}
	return wrongVersion.at(first.path, v.expectHint(origin), "%s asks for %s, but the JVM has %s in version %s",
		origin, e, path.Base(first.path), cmp.Or(first.identity.Version, "unknown")), true
}

// otherVersion finds tax-1.1.jar where tax-1.0.jar is asked for.
func otherVersion(e Expectation, candidates []candidate) *candidate {
	wanted := loader.NameIdentity(e.fileName)
	for i, c := range candidates {
		if wanted.Version != "" && wanted.Same(c.identity) && wanted.Version != c.identity.Version {
			return &candidates[i]
		}
	}
	return nil
}

// unlistedBizJars takes the property for the whole truth, and --expect for a question about some jars.
func (v *view) unlistedBizJars(named map[*jar]bool, hasProperty bool) (findings []fault.Finding) {
	k, origin := jarUnexpected, expectFlag
	if hasProperty {
		k, origin = jarUndeclared, "-D"+expectProperty
	}
	for _, j := range v.jars {
		if !named[j] && !j.drifted() && j.state != StateSkipped && v.layer(j.Path) == LayerBiz {
			findings = append(findings, k.at(j.Path, "add it to "+origin+", or take it off the class path and restart the application",
				"%s is on the class path, but %s does not list it", j.name(), origin))
		}
	}
	return findings
}

func (v *view) expectHint(origin string) string {
	if v.target.Declared == nil {
		return "put that jar on the class path and restart the application, or correct " + origin
	}
	return "run `oodrel deploy --biz JAR` with that jar, or correct " + origin
}
