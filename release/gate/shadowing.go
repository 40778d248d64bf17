package gate

import (
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/loader/classfile"
	"oodrel/release"
)

func (j *jar) variant() string { return j.Variant(path.Base(j.path)) }

// rival reports another version of the same artifact.
func (j *jar) rival(other *jar) bool {
	if j.Artifact == "" || !j.Same(other.Identity) || j.Version == other.Version || j.variant() != other.variant() {
		return false
	}
	if j.Group != "" && other.Group != "" {
		return true
	}
	// By file name alone, two projects' annotations.jar would be one artifact.
	return len(j.packages)+len(other.packages) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(j.packages)),
		func(name string) bool { return other.packages[name] })
}

func (c *classPath) twoVersions() (problems []problem) {
	byArtifact := map[string][]*jar{}
	for _, j := range c.jars {
		if i := slices.IndexFunc(byArtifact[j.Artifact], j.rival); i >= 0 {
			first := byArtifact[j.Artifact][i]
			p := twoVersions.in(j, j.Artifact, "%s is here as %s, and as %s in %s, which wins", j.Identity, j.Version, first.Version, first.path)
			p.inPlatform = p.inPlatform && first.layer == release.Platform
			problems = append(problems, p)
		}
		if j.Artifact != "" {
			byArtifact[j.Artifact] = append(byArtifact[j.Artifact], j)
		}
	}
	return problems
}

// shadowed compares the classes of the jars with those of every jar that shares a package.
func (c *classPath) shadowed(jars []*jar) (problems []problem) {
	done := map[[2]*jar]bool{}
	for _, j := range jars {
		for _, name := range slices.Sorted(maps.Keys(j.packages)) {
			sharing := c.packages[name]
			for i, other := range sharing {
				pair := [2]*jar{j, other}
				if i < slices.Index(sharing, j) {
					pair = [2]*jar{other, j}
				}
				if other != j && !done[pair] && !j.rival(other) {
					done[pair] = true
					problems = append(problems, c.differences(pair[0], pair[1], j)...)
				}
			}
		}
	}
	return problems
}

func (c *classPath) differences(winner, loser, blamed *jar) (problems []problem) {
	var names []string
	theirs := loser.classesFor(c.system.java)
	for name := range winner.classesFor(c.system.java) {
		if _, shared := theirs[name]; shared && !winner.sameBytes(loser, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	blamed = higher(higher(blamed, winner), loser)
	libraries := winner.published && loser.published
	// Spring's own starters bring libraries that overlap, such as commons-logging and spring-jcl.
	stock := libraries && blamed.layer == release.Platform && !c.hasTeamsFiles(winner) && !c.hasTeamsFiles(loser)
	for _, name := range names {
		pair := strings.Join(slices.Sorted(slices.Values([]string{winner.Artifact, loser.Artifact})), " ")
		p := shadowedClass.in(blamed, pair, "%s is in %s, which wins, and with other bytes in %s", classfile.JavaName(name), winner.path, loser.path)
		p.class, p.doubtful = name, winner.foreign || loser.foreign || stock
		// Two libraries that overlapped before may overlap a little differently in their next versions.
		p.anyClass = libraries
		problems = append(problems, p)
	}
	return problems
}
