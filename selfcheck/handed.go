package selfcheck

import (
	"path"
	"slices"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// reloads reports an application that loads its business jars itself.
func (v *view) reloads() bool { return v.target.Declared != nil && v.target.Declared.Handed != nil }

// setHandedAside takes the business jars out of the launcher's account, where the application loads them itself.
func (v *view) setHandedAside() {
	if !v.reloads() {
		return
	}
	// Any tree will do: a JVM opens a hard-linked file once, under the first name that it is given.
	v.held = slices.DeleteFunc(v.held, func(f *file) bool {
		isBiz := layerOf(f.path) == LayerBiz && loader.IsArchive(f.path)
		if isBiz {
			v.handed = append(v.handed, f)
		}
		return isBiz
	})
}

// reportHanded proves each declared business jar by the bytes behind a descriptor.
func (v *view) reportHanded(report *Report) {
	declared := v.target.Declared
	if !v.reloads() {
		return
	}
	left := slices.Clone(v.handed)
	for _, wanted := range declared.Handed.Files {
		if !loader.IsArchive(wanted.Path) {
			continue
		}
		entry := Entry{
			Path: path.Join(declared.Handed.Tree, wanted.Path), SHA256: wanted.SHA256, State: StateUnchanged, Layer: LayerBiz,
			Group: wanted.Identity.Group, Artifact: wanted.Identity.Artifact, Version: wanted.Identity.Version,
		}
		hasIt := func(f *file) bool { return f.sha256 == wanted.SHA256 }
		entry.Open, left = slices.ContainsFunc(v.handed, hasIt), slices.DeleteFunc(left, hasIt)
		if !entry.Open {
			entry.State = StateSkipped
			report.Add(v.notHeld(entry))
		}
		report.ClassPath = append(report.ClassPath, entry)
	}
	for _, f := range left { // those of a loader that still drains
		report.OtherJars = append(report.OtherJars, f.path)
	}
}

// handedCandidates lets an expect list name the business jars that are proved to be open.
func (v *view) handedCandidates() (candidates []candidate) {
	if declared := v.target.Declared; declared != nil && declared.Handed != nil {
		for _, wanted := range declared.Handed.Files {
			if slices.ContainsFunc(v.handed, func(f *file) bool { return f.sha256 == wanted.SHA256 }) {
				candidates = append(candidates, candidate{path.Join(declared.Handed.Tree, wanted.Path), wanted.Identity, &jar{state: StateUnchanged}})
			}
		}
	}
	return candidates
}

func (v *view) notHeld(entry Entry) fault.Finding {
	release, name := v.target.Declared.Release, path.Base(entry.Path)
	if i := slices.IndexFunc(v.handed, func(f *file) bool { return path.Base(f.path) == name }); i >= 0 {
		return wrongBytes.at(entry.Path, v.repairHint(), "the JVM holds %s with digest %s, but release %s declares %s",
			name, digest.Short(v.handed[i].sha256), release, digest.Short(entry.SHA256))
	}
	return jarMissing.at(entry.Path, v.restartHint(), "release %s declares %s, and the JVM does not hold it open", release, name)
}
