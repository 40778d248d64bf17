package gate

import (
	"cmp"
	"math"
	"slices"

	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// limits say how much is listed of one jar.
type limits struct {
	parts, classes, members int
	// text counts the bytes of the patches.
	text int
}

const unlimited = math.MaxInt

var (
	summaryLimits = limits{parts: 200, classes: 200, members: 50}
	libraryLimits = limits{parts: unlimited, classes: 200, members: unlimited}
	teamsLimits   = limits{parts: unlimited, classes: unlimited, members: unlimited, text: 512 << 10}
	wholeLimits   = limits{parts: unlimited, classes: unlimited, members: unlimited, text: unlimited}
)

// Describe adds the parts, the classes and the API that differ to each change between the base and the target.
func (g *Gate) Describe(in Input, changes []release.Change) { g.DescribeLines(in, changes, nil) }

// DescribeLines leaves out nothing of the teams' jars, and adds the lines that differ. Without lines, it is Describe.
func (g *Gate) DescribeLines(in Input, changes []release.Change, lines *Lines) {
	r := g.begin(in)
	defer r.system.files.close()
	for i := range changes {
		change := &changes[i]
		old, now := r.base.jarOf(change.From), r.target.jarOf(change.To)
		most := r.limitsOf(*change, old, now, lines)
		r.describeParts(change, old, now, most)
		r.describeClasses(change, old, now, most)
		if lines != nil {
			lines.describe(change, old, now, most)
		}
	}
}

func (r *review) limitsOf(change release.Change, old, now *jar, lines *Lines) limits {
	switch {
	case lines == nil:
		return summaryLimits
	case lines.Whole:
		return wholeLimits
	case change.Layer != release.Platform, old.path != "" && r.base.hasTeamsFiles(old), now.path != "" && r.target.hasTeamsFiles(now):
		return teamsLimits
	}
	return libraryLimits
}

func (r *review) describeClasses(change *release.Change, old, now *jar, most limits) {
	names := slices.Concat(r.base.classesOf(old), r.target.classesOf(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		_, was := old.classes[name]
		_, is := now.classes[name]
		switch {
		case was && is && old.sameBytes(now, name):
		case len(change.Classes) == most.classes:
			change.ClassesOmitted++
		case was && is:
			change.Classes = append(change.Classes, changedClass(r.base, r.target, name, most.members))
		default:
			change.Classes = append(change.Classes, release.ClassChange{Kind: kindOf(was, is), Name: classfile.JavaName(name)})
		}
	}
}

func kindOf(was, is bool) release.ChangeKind {
	switch {
	case !was:
		return release.Added
	case !is:
		return release.Removed
	}
	return release.Replaced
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

func changedClass(from, to *classPath, name string, members int) release.ClassChange {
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
	change.Breaks, change.Adds = change.Breaks[:min(len(change.Breaks), members)], change.Adds[:min(len(change.Adds), members)]
	return change
}
