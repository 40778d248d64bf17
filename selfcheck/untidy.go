package selfcheck

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/loader"
)

// backupName matches what people call a directory that they believe the JVM ignores: a hidden one,
// one with a date in its name, or one with a word such as "old" in it.
var backupName = lazy.Regexp(`(?i)^\.|~$|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|备份|旧|bak$|backup|` +
	`(^|[^a-z])(bak|bk|bkp|old|orig|original|prev|previous|saved?|copy|new|staging|te?mp|disabled|unused)([^a-z]|$)`)

func (v *view) untidyFindings() []fault.Finding {
	backups, findings := v.backupDirectories()
	return slices.Concat(v.sourceFindings(), findings, v.duplicates(backups))
}

// needsNoLoaderPath reports an application jar that brings its libraries itself, or names them in its manifest.
func (v *view) needsNoLoaderPath() bool {
	brings := slices.ContainsFunc(v.model.ClassPath, func(entry loader.Entry) bool {
		return !entry.Dir && (entry.Nested != "" || (entry.From == v.model.Application && v.target.Declared != nil))
	})
	// Without a manifest to compare with, nothing else would tell of jars in lib/ that are never read.
	seesAll := v.target.Declared != nil || v.time.node(path.Join(v.model.Home, "lib")) == nil
	return brings && seesAll && v.model.LoaderPath.Source == loader.SourceNone && !slices.ContainsFunc(v.jars, func(j *jar) bool { return j.dropped })
}

func (v *view) sourceFindings() []fault.Finding {
	setting := v.model.LoaderPath
	switch {
	case v.model.Launcher == loader.LauncherNone && len(v.model.Overridden) > 0:
		return nil // loader has said that loader.path is ignored
	case v.needsNoLoaderPath():
		return nil
	case v.model.Launcher == loader.LauncherNone:
		return []fault.Finding{otherLauncher.at(v.model.Application,
			"build the application with <layout>ZIP</layout>, or name PropertiesLauncher as its main class",
			"the JVM was not started through Spring Boot's PropertiesLauncher, so loader.path has no effect")}
	case setting.Source == loader.SourceNone && slices.ContainsFunc(v.jars, func(j *jar) bool { return j.dropped }):
		return []fault.Finding{loaderPathUnset.at(v.model.Application,
			"put loader.properties back, or put -Dloader.path before -jar on the command line",
			"nothing sets loader.path any more, so the next start will load no jar beside the application")}
	case setting.Source == loader.SourceNone:
		return []fault.Finding{loaderPathUnset.at(v.model.Application,
			"put -Dloader.path=lib/,lib/domain,lib/biz before -jar on the command line",
			"loader.path is not set and has no default, so no jar beside the application is loaded")}
	case setting.Source != loader.SourceSystemProperty:
		return []fault.Finding{implicitSource.at(setting.Origin,
			"put "+quote("-Dloader.path="+setting.Value)+" before -jar on the command line",
			"loader.path comes from %s (%s), which the command line does not show", setting.Origin, setting.Source)}
	}
	return nil
}

// backupDirectories finds those that only the launcher's recursion takes in. One that loader.path
// names is there on purpose. A name alone is only a suspicion: a backup also repeats an artifact.
func (v *view) backupDirectories() (backups []string, findings []fault.Finding) {
	var suspects []string
	seen := map[string]bool{}
	for _, j := range v.jars {
		if j.disk == nil {
			continue
		}
		for dir := path.Dir(j.Path); !seen[dir] && withinAny(dir, v.dirs) && !slices.Contains(v.dirs, dir); dir = path.Dir(dir) {
			seen[dir] = true
			switch {
			case !backupName().MatchString(path.Base(dir)):
			case v.repeatsAnArtifact(dir):
				backups = append(backups, dir)
			default:
				suspects = append(suspects, dir)
			}
		}
	}
	for _, dir := range backups {
		if withinAny(path.Dir(dir), backups) {
			continue
		}
		hint := "move it off the class path, for example with `mv " + quote(dir) + " /var/tmp/`, and restart the application"
		if v.target.Declared != nil {
			hint = "run `oodrel deploy --dir TREE` with a tree that lacks it"
		}
		findings = append(findings, backupDirectory.at(dir, hint,
			"%s looks like a backup, but the launcher scans subdirectories, so its jars are live code", path.Base(dir)))
	}
	for _, dir := range suspects {
		if !withinAny(path.Dir(dir), slices.Concat(backups, suspects)) {
			findings = append(findings, backupLookalike.at(dir, "if it is meant, name it in loader.path; if not, move it off the class path",
				"%s is named like a backup, and the launcher scans subdirectories, so its jars are live code", path.Base(dir)))
		}
	}
	return backups, findings
}

// repeatsAnArtifact reports whether a jar in the directory is also on the class path outside it.
func (v *view) repeatsAnArtifact(dir string) bool {
	return slices.ContainsFunc(v.jars, func(inside *jar) bool {
		return inside.disk != nil && within(inside.Path, dir) && slices.ContainsFunc(v.jars, func(outside *jar) bool {
			return outside.disk != nil && !within(outside.Path, dir) && outside.is(inside.Identity, inside.Path)
		})
	})
}

// is reports whether the jar has the artifact and classifier of the one with that identity and name.
func (j *jar) is(identity loader.Identity, name string) bool {
	return j.Identity.Same(identity) && j.Identity.Variant(j.Path) == identity.Variant(name)
}

// duplicates reports each jar that comes after another of the same artifact and classifier.
func (v *view) duplicates(backups []string) (findings []fault.Finding) {
	earlier := make(map[string][]*jar, len(v.jars))
	winner := func(identity loader.Identity, name string) *jar {
		for _, j := range earlier[identity.Artifact] {
			if j.is(identity, name) {
				return j
			}
		}
		return nil
	}
	for _, j := range v.jars {
		if j.disk == nil || j.Problem != "" || j.state == StateSkipped || j.Identity.Artifact == "" || withinAny(j.Path, backups) {
			continue
		}
		switch first := winner(j.Identity, j.Path); {
		case first == nil:
			earlier[j.Identity.Artifact] = append(earlier[j.Identity.Artifact], j)
		case first.Real == j.Real: // one file, reached by two paths
		case first.disk.sha256 == j.disk.sha256:
			stray, kept := v.strayOf(first, j)
			findings = append(findings, shadowedJar.at(stray.Path, v.removalHint(stray), "%s is a second copy of %s", stray.name(), kept.Path))
		default:
			stray, _ := v.strayOf(first, j)
			findings = append(findings, duplicateArtifact.at(stray.Path, v.removalHint(stray),
				"%s is on the class path twice: %s comes first and hides the classes of %s", j.Identity, first.Path, j.name()))
		}
	}
	for _, entry := range v.model.ClassPath {
		if entry.Nested == "" || entry.Dir {
			continue
		}
		if first := winner(entry.Identity, entry.Nested); first != nil && first.Identity.Version != entry.Identity.Version {
			findings = append(findings, shadowedJar.at(first.Path, v.removalHint(first),
				"%s (version %s) overrides %s inside %s", first.name(), cmp.Or(first.Identity.Version, "unknown"), entry.Nested, path.Base(entry.Path)))
		}
	}
	return findings
}

// strayOf picks which of two jars of one artifact is less likely to belong: the one that the release
// lacks, else the one that came later, else the one that is not named after its artifact.
func (v *view) strayOf(first, second *jar) (stray, kept *jar) {
	for _, suspect := range []func(*jar) bool{
		func(j *jar) bool { return !v.isDeclared(j) },
		func(j *jar) bool { return j.state == StateAdded },
		func(j *jar) bool { return loader.NameIdentity(j.Path).Artifact != j.Identity.Artifact },
	} {
		if suspect(first) && !suspect(second) {
			return first, second
		} else if suspect(second) && !suspect(first) {
			break
		}
	}
	return second, first
}

func (v *view) isDeclared(j *jar) bool {
	return v.target.Declared != nil && slices.ContainsFunc(v.target.Declared.Files, func(f File) bool { return strings.HasSuffix(j.Real, "/"+f.Path) })
}

func (v *view) removalHint(j *jar) string {
	if !v.isDeclared(j) {
		return "keep one of them, for example with `mv " + quote(j.Path) + " /var/tmp/`, and " + v.restartHint()
	}
	return "keep one of them, for example with `oodrel deploy --remove " + quote(j.name()) + "`"
}
