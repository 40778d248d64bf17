package selfcheck

import (
	"cmp"
	"path"
	"slices"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// layerDirs are where a release's jars must be loaded from. Elsewhere a tree may hold jars that
// the launcher never took, such as tools.
var layerDirs = []string{"lib", "lib/domain", "lib/biz"}

// manifestFindings compares the jars with the declared files by digest.
func (v *view) manifestFindings() (findings []fault.Finding) {
	declared := v.target.Declared
	if declared == nil {
		return nil
	}
	files := make(map[string]File, len(declared.Files))
	for _, file := range declared.Files {
		files[file.Path] = file
	}
	root := v.standIn(files)
	nameOf := func(p string) string { return cmp.Or(relative(p, declared.Tree), relative(p, root)) }
	loaded := make(map[string]bool, len(v.jars))
	for _, j := range v.jars {
		if j.held != nil && j.drifted() {
			loaded[nameOf(v.presentPlace(j.held.path))] = true
		}
		name := cmp.Or(nameOf(j.Real), nameOf(j.Path))
		if j.Real == declared.Jar {
			name = "app.jar"
		}
		file, isDeclared := files[name]
		loaded[name] = true
		switch {
		case j.drifted(), v.isClassesJar(j.Path):
		case isDeclared && j.sha256() != file.SHA256:
			findings = append(findings, v.wrongContent(j, file))
		case isDeclared, j.state == StateSkipped:
		case within(name, "lib"):
			findings = append(findings, jarUndeclared.at(j.Path, v.repairHint(),
				"%s is on the class path, but is not part of release %s", j.name(), declared.Release))
		default:
			findings = append(findings, jarUnmanaged.at(j.Path,
				"to release it with the rest, run `oodrel deploy --platform "+quote(j.Path)+"` and take it away from here",
				"%s is on the class path from outside the release, so a rollback leaves it as it is", j.name()))
		}
	}
	for _, file := range declared.Files {
		if loader.IsArchive(file.Path) && !loaded[file.Path] {
			findings = append(findings, v.notLoaded(file, path.Join(root, file.Path)))
		}
	}
	return findings
}

// standIn returns the directory that the JVM takes declared files from in place of the tree: a
// mount may show the tree elsewhere, or real files may have replaced the links in the home. Their
// bytes decide then. Without such a directory it returns the tree.
func (v *view) standIn(files map[string]File) string {
	tree := v.target.Declared.Tree
	var outside []string
	fromTree := map[string]bool{}
	for _, j := range v.jars {
		if within(j.Real, tree) {
			fromTree[relative(j.Real, tree)] = true
		} else {
			outside = append(outside, j.Real)
		}
	}
	for _, jarPath := range outside {
		for root := path.Dir(jarPath); root != path.Dir(root); root = path.Dir(root) {
			name := relative(jarPath, root)
			if _, declared := files[name]; declared && !fromTree[name] {
				return root
			}
		}
	}
	return tree
}

func (v *view) wrongContent(j *jar, file File) fault.Finding {
	release := v.target.Declared.Release
	if j.Identity.Same(file.Identity) && j.Identity.Version != file.Identity.Version {
		return wrongVersion.at(j.Path, v.repairHint(),
			"%s holds version %s, but release %s declares %s", j.name(), j.Identity.Version, release, file.Identity.Version)
	}
	return wrongBytes.at(j.Path, v.repairHint(),
		"%s has digest %s, but release %s declares %s", j.name(), digest.Short(j.sha256()), release, digest.Short(file.SHA256))
}

func (v *view) notLoaded(file File, place string) fault.Finding {
	release := v.target.Declared.Release
	if v.time.node(place) == nil {
		return jarMissing.at(place, v.repairHint(), "release %s declares %s, which is not there", release, file.Path)
	}
	k := jarUnreached
	if dir := path.Dir(file.Path); dir == "." || slices.Contains(layerDirs, dir) && path.Ext(file.Path) == ".jar" {
		k = jarMissing
	}
	return k.at(place,
		"make the JVM's command line lead to it and run `oodrel restart`, or run `oodrel deploy --remove "+quote(path.Base(file.Path))+"`",
		"release %s declares %s, but the launcher does not reach it with loader.path=%s", release, file.Path, v.model.LoaderPath.Value)
}
