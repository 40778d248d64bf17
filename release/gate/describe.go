package gate

import (
	"cmp"
	"slices"

	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

const maxClassesPerJar, maxMembersPerClass = 200, 50

// Describe adds the parts, the classes and the API that differ to each change between the base and the target.
func (g *Gate) Describe(in Input, changes []release.Change) {
	r := g.begin(in)
	defer r.system.files.close()
	from, to := r.base, r.target
	for i, change := range changes {
		old, now := from.jarOf(change.From), to.jarOf(change.To)
		r.describeParts(&changes[i], old, now)
		names := slices.Concat(from.classesOf(old), to.classesOf(now))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			_, was := old.classes[name]
			_, is := now.classes[name]
			switch {
			case was && is && old.sameBytes(now, name):
			case len(changes[i].Classes) == maxClassesPerJar:
				changes[i].ClassesOmitted++
			case was && is:
				changes[i].Classes = append(changes[i].Classes, changedClass(from, to, name))
			case was:
				changes[i].Classes = append(changes[i].Classes, release.ClassChange{Kind: release.Removed, Name: classfile.JavaName(name)})
			default:
				changes[i].Classes = append(changes[i].Classes, release.ClassChange{Kind: release.Added, Name: classfile.JavaName(name)})
			}
		}
	}
}

// jarOf returns an empty jar for a file that is not on the class path.
func (c *classPath) jarOf(file *release.File) *jar {
	if file != nil && file.Shipped() {
		return c.shippedJar(*file)
	}
	for _, j := range slices.Backward(c.jars) {
		if file != nil && (j.path == file.Path || (file.Path == release.AppJar && j.root == bootClasses)) {
			return j
		}
	}
	return &jar{index: &index{}, classes: map[string]loader.Member{}}
}

func changedClass(from, to *classPath, name string) release.ClassChange {
	change := release.ClassChange{Kind: release.Replaced, Name: classfile.JavaName(name)}
	for _, broken := range breaks(from, to, name) {
		subject := cmp.Or(broken.member, change.Name)
		change.Breaks = append(change.Breaks, clip(subject+" "+broken.what))
	}
	if before, after := from.ancestryOf(name), to.ancestryOf(name); len(before.classes) > 0 && len(after.classes) > 0 && exported(after.classes[0].Access) {
		for _, member := range surface(after) {
			if old := before.resolve(member.Name, member.Descriptor); old.Member == nil || !old.Any(classfile.Public|classfile.Protected) {
				change.Adds = append(change.Adds, clip(member.Java(name)))
			}
		}
	}
	change.Breaks, change.Adds = change.Breaks[:min(len(change.Breaks), maxMembersPerClass)], change.Adds[:min(len(change.Adds), maxMembersPerClass)]
	return change
}
