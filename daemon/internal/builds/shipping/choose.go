// Package shipping tells which of a build's jars carry the workspace's own changes.
//
// A module's sources are compared with those that stand for its jar in service: the ones that the jar was built from
// here, or else the ones that oodrel first saw. Where the sources cannot tell, the jars that the app has had do.
package shipping

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/release"
)

// Build is a finished build, with what it is compared to.
type Build struct {
	Jars   []release.File
	CopyOf func(release.File) string
	// Declared is set if the project names its jars, and HasArgs if the caller has given the build arguments.
	Declared, HasArgs bool
	api.Modules

	Sources workspaces.Listing
	Base    workspaces.Base
	Texts   workspaces.Texts
	Active  apps.Active
	Past    []apps.Past

	modules modules
}

// Verdict is what becomes of a jar.
type Verdict int

// The verdicts.
const (
	// Ships has the workspace's change.
	Ships Verdict = iota
	// Same is in service already, or the caller has said that its sources stand for the jar that is.
	Same
	// Behind is unchanged here, and the application has moved on.
	Behind
	// Conflicts is changed both here and in service.
	Conflicts
	// Unclear differs from what is in service, and nothing tells whose change that is.
	Unclear
	// NoModule is a helper, an aggregator, or a part of the platform that is not changed here.
	NoModule
	// Platform is a changed part of the platform, which ships only by name.
	Platform
)

// Jar is a built jar with its verdict.
type Jar struct {
	release.File
	Module string
	To     release.Layer
	// Old is the jar in service, or nil.
	Old *release.File
	Verdict
	// Why goes on from the module's name.
	Why string
	// Before and Now are its sources. Before is nil if none are known.
	Before, Now workspaces.Listing
	// Shared has those of Before that are not the module's own.
	Shared workspaces.Listing
	// Differing has the paths that the sources of what differs from Old would have.
	Differing []string
}

func (j Jar) inService() string {
	if j.Old == nil {
		return ""
	}
	return j.Old.SHA256
}

func (j Jar) namedIn(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return path.Clean(name) == j.Module || name == j.Artifact || name == j.String()
	})
}

// Choose gives each jar its verdict. One that is among the known keeps the verdict that it has there.
func (b *Build) Choose(known ...Jar) (jars []Jar, err error) {
	b.modules = modulesOf(b.Sources, b.Base.Sources)
	for _, file := range b.Jars {
		if i := slices.IndexFunc(known, func(jar Jar) bool { return jar.Path == file.Path && jar.SHA256 == file.SHA256 }); i >= 0 {
			jars = append(jars, known[i])
			continue
		}
		jar := Jar{File: file, Module: b.modules.of(file.Path), To: release.Biz, Old: guardrail.Counterpart(b.Active.Files, file)}
		if top, _, _ := strings.Cut(jar.Module, "/"); jar.Old != nil {
			jar.To = jar.Old.Layer()
		} else if slices.Contains(release.Layers(), release.Layer(top)) {
			jar.To = release.Layer(top)
		}
		if err := b.judge(&jar); err != nil {
			return nil, err
		}
		jars = append(jars, jar)
	}
	return jars, b.checkNames(jars)
}

func (b *Build) checkNames(jars []Jar) error {
	var known []string
	for _, jar := range jars {
		known = append(known, jar.Artifact)
		if jar.namedIn(b.Ship) && jar.namedIn(b.Keep) {
			return api.BadRequest("%s is named both to ship and to keep", jar.Artifact)
		}
	}
	for _, name := range slices.Concat(b.Ship, b.Keep) {
		if !slices.ContainsFunc(jars, func(jar Jar) bool { return jar.namedIn([]string{name}) }) {
			return api.BadRequest("the build has made no jar of %.80q", name).WithHint("name a module's directory, or one of %.500s", strings.Join(known, ", "))
		}
	}
	return nil
}

// standing is what the workspace's records say of one module.
type standing struct {
	// changed is set if its sources have, and moved if the jar in service is not the one that they started from.
	changed, moved bool
	// paired is set if the sources that it started from are known to stand for the jar in service.
	paired bool
	// kept is set if that is only the caller's word.
	kept bool
}

func (b *Build) standingOf(jar *Jar) (s standing) {
	jar.Now = b.modules.sourcesOf(jar.Module, b.Sources)
	switch pair, current := b.pairFor(*jar); {
	case pair != nil:
		jar.Before, s.paired, s.kept, s.moved = pair.Sources, current, current && pair.Kept, !current
	case b.Base.Taken.IsZero():
		return s
	default:
		jar.Before = b.modules.sourcesOf(jar.Module, b.Base.Sources)
		then, known := b.Base.InService[b.Active.App]
		s.moved = known && jar.Old != nil && !slices.Contains(then, jar.Old.SHA256)
	}
	jar.Shared = maps.Clone(jar.Before)
	maps.DeleteFunc(jar.Shared, func(name, _ string) bool { return b.modules.of(name) == jar.Module })
	if jar.Old != nil && len(jar.Shared) == len(jar.Before) { // it was copied in later, with whatever changes it had
		jar.Before, s.changed = nil, s.moved
		return s
	}
	s.changed = b.modules.changesJar(jar.Module, jar.Before, jar.Now)
	return s
}

func (b *Build) judge(jar *Jar) (err error) {
	s := b.standingOf(jar)
	if jar.Old == nil {
		jar.Verdict, jar.Why, err = b.judgeNew(*jar, s)
	} else {
		jar.Verdict, jar.Why, err = b.judgeReplacement(jar, s)
	}
	if jar.To == release.Platform && len(b.Jars) > 1 && !b.Declared && jar.Verdict != Same {
		jar.Verdict, jar.Why = NoModule, cmp.Or(jar.Why, "is part of the platform")
		if s.changed {
			jar.Verdict, jar.Why = Platform, "is changed, but is part of the platform"
		}
	}
	switch {
	case jar.namedIn(b.Keep):
		jar.Verdict = Same
	case jar.namedIn(b.Ship) && (jar.Old == nil || !b.sameEntries(*jar.Old, *jar)):
		if jar.Verdict != Conflicts && jar.Verdict != Behind {
			jar.Why = ""
		}
		jar.Verdict = Ships
	}
	return err
}

func (b *Build) judgeNew(jar Jar, s standing) (Verdict, string, error) {
	switch {
	case s.paired && !s.changed:
		return Same, "", nil
	case s.moved && s.changed:
		return Conflicts, "is changed here, but " + b.arrival(jar), nil
	case s.moved:
		return Behind, "is not changed here, and " + b.arrival(jar), nil
	case len(b.Jars) == 1:
		return Ships, "", nil
	case b.Declared && (s.changed || jar.Before == nil):
		return Ships, "", nil
	}
	stem, plain := strings.CutSuffix(jar.Path, "-plain.jar")
	if plain && slices.ContainsFunc(b.Jars, func(f release.File) bool { return f.Path == stem+".jar" }) {
		return NoModule, "is what Gradle leaves beside a boot jar", nil
	}
	why, err := whyNoModule(b.CopyOf(jar.File), jar.Artifact)
	switch {
	case err != nil || why != "":
		return NoModule, why, err
	case s.paired:
		return NoModule, "was kept out of the application before", nil
	case s.changed:
		return Ships, "", nil
	}
	return Unclear, "is not in service, and " + unseen(jar), nil
}

func (b *Build) judgeReplacement(jar *Jar, s standing) (Verdict, string, error) {
	if b.sameEntries(*jar.Old, *jar) {
		return Same, "", nil
	}
	toActive, err := b.compare(b.Active.Tree, *jar.Old, *jar)
	for change := range toActive {
		jar.Differing = append(jar.Differing, change.Path)
	}
	jar.Differing = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(jar.Differing))), func(name string) bool { return name == "" })
	alone := len(b.Jars) == 1
	switch {
	case err != nil:
		return Unclear, "", err
	case len(toActive) == 0 && (s.moved || !s.changed):
		return Same, "", nil
	case s.moved && s.changed:
		return Conflicts, "is changed here, but its jar has changed since too: " + b.arrival(*jar), nil
	case s.moved:
		return Behind, "is not changed here, and " + b.arrival(*jar), nil
	case s.paired && s.changed:
		return Ships, "", nil
	case s.kept:
		return Behind, "is not changed here, and " + b.arrival(*jar), nil
	case s.paired && (b.HasArgs || len(Changed(jar.Before, jar.Now)) > 0): // as by a parent pom
		return Ships, "", nil
	}
	ancestor, same, err := b.ancestor(*jar, toActive)
	switch {
	case same && !s.changed:
		return Behind, fmt.Sprintf("is as it was in %s, and %s", ancestor, b.arrival(*jar)), err
	case ancestor != "" && !s.paired && (s.changed || alone):
		return Conflicts, fmt.Sprintf("is changed from what it was in %s, but %s", ancestor, b.arrival(*jar)), err
	case s.changed || alone:
		return Ships, "", err
	}
	return Unclear, "builds another jar than the one in service, and " + unseen(*jar), err
}

func unseen(jar Jar) string {
	if jar.Before == nil {
		return "oodrel has no earlier sources of it"
	}
	return "oodrel has seen no change of its sources"
}

// Remember returns the base for the next build.
func (b *Build) Remember(jars []Jar, fresh workspaces.Base) workspaces.Base {
	base := b.Base
	if base.Taken.IsZero() {
		base = fresh
	}
	for _, jar := range jars {
		pair := workspaces.Pair{App: b.Active.App, Artifact: jar.String(), Jar: jar.inService(), Sources: jar.Now, Kept: jar.namedIn(b.Keep)}
		if jar.Verdict == Ships {
			pair.Jar, pair.Sent = jar.SHA256, true
		}
		if jar.Verdict == Ships || jar.Verdict == Same {
			base.Add(pair, jar.inService())
		}
	}
	return base
}
