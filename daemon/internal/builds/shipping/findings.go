package shipping

import (
	"maps"
	"path"
	"slices"

	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Findings says what does not ship, and why.
func (b *Build) Findings(jars []Jar) (findings []fault.Finding) {
	for _, jar := range jars {
		finding := fault.Finding{Code: codes.JarLeftOut, Severity: fault.SeverityWarning, Path: jar.Path, Message: jar.Artifact + " stays out: it " + jar.Why}
		switch jar.Verdict {
		case Same:
			continue
		case Ships:
			if jar.Why == "" {
				continue
			}
			finding.Code, finding.Message = codes.WouldUndo, jar.Artifact+" ships as asked, although it "+jar.Why
		case Behind:
			finding.Severity = fault.SeverityInfo
		case NoModule:
			finding.Severity, finding.Hint = fault.SeverityInfo, "--ship "+jar.Artifact+" ships it"
		default:
			finding.Hint = hintFor(jar)
		}
		findings = append(findings, finding)
	}
	return append(findings, b.unbuilt(jars)...)
}

func hintFor(jar Jar) string {
	if jar.Verdict == Conflicts {
		return "bring that change into the sources, and add --ship " + jar.Artifact + "; if you have no change of your own there, add --keep " + jar.Artifact
	}
	return "add --ship " + jar.Artifact + " if the change is yours to ship, or --keep " + jar.Artifact + " if not"
}

// Check refuses a conflict. It refuses a jar in doubt if nothing else ships, or if no earlier sources say that the doubt is slight.
func (b *Build) Check(jars []Jar) error {
	first := func(verdict Verdict) int {
		return slices.IndexFunc(jars, func(jar Jar) bool { return jar.Verdict == verdict })
	}
	if i := first(Conflicts); i >= 0 {
		return fault.New(codes.StaleBase, "%s %s; nothing was changed", jars[i].Artifact, jars[i].Why).WithHint("%s", hintFor(jars[i]))
	}
	for _, jar := range jars {
		if (jar.Verdict == Unclear || jar.Verdict == Platform) && (first(Ships) < 0 || jar.Before == nil) {
			return fault.New(codes.UnclearChange, "%s %s; nothing was changed", jar.Artifact, jar.Why).WithHint("%s", hintFor(jar))
		}
	}
	return nil
}

// unbuilt tells of the modules in service that are deleted, or changed and not among the build's.
func (b *Build) unbuilt(jars []Jar) (findings []fault.Finding) {
	earlier := workspaces.Listing{}
	maps.Copy(earlier, b.Base.Sources)
	for _, pair := range b.Base.Pairs {
		maps.Copy(earlier, pair.Sources)
	}
	// Nested modules must not lend each other a jar, so each is read alone.
	jarOf := func(module string) *release.File {
		read := func(name string) (data []byte, _ error) {
			if path.Dir(name) == module {
				data, _ = b.Texts.Read(earlier[name])
			}
			return data, nil
		}
		_, sum, _ := (&guardrail.Modules{Active: b.Active.Files, Read: read}).Of(path.Join(module, "src")) // read never fails
		if i := slices.IndexFunc(b.Active.Files, func(file release.File) bool { return file.SHA256 == sum }); i >= 0 {
			return &b.Active.Files[i]
		}
		return nil
	}
	all, present := modulesOf(earlier, b.Sources), modulesOf(b.Sources)
	for _, module := range slices.Sorted(maps.Keys(all)) {
		old := jarOf(module)
		if old == nil || slices.ContainsFunc(jars, func(jar Jar) bool { return jar.inService() == old.SHA256 }) {
			continue
		}
		finding := fault.Finding{Code: codes.JarLeftOut, Severity: fault.SeverityWarning, Path: old.Path}
		switch {
		case !present[module]:
			finding.Code, finding.Message = codes.ModuleDeleted, module+" is deleted here, and "+old.Name()+" stays in service"
			finding.Hint = "`oodrel deploy --remove " + old.Artifact + "` takes it out"
		case b.standingOf(&Jar{File: *old, Old: old, Module: module}).changed:
			finding.Message, finding.Hint = module+" is changed, but the build has made no jar of it", "build without the arguments that leave it out"
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}
