package gate

import (
	"errors"
	"maps"
	"slices"

	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/knowledge"
)

var knowledgeKinds = map[knowledge.Kind]*kind{
	knowledge.Unreadable:    badKnowledge,
	knowledge.Lost:          knowledgeLost,
	knowledge.SecondMeaning: secondMeaning,
	knowledge.BadStep:       badKnowledge.hinting("give each step an id of its own"),
	knowledge.DanglingEdge:  danglingEdge,
	knowledge.MissingClass:  missingFlowClass,
	knowledge.Loop:          unattendedLoop,
}

// knowledgeFiles reads each jar once, so that a file which has not changed is the same on both sides.
type knowledgeFiles struct {
	byJar map[*jar][]*knowledge.File
	jarOf map[*knowledge.File]*jar
}

func (k knowledgeFiles) in(jars []*jar, wanted func(name string) bool) (files []*knowledge.File) {
	for _, j := range jars {
		if _, known := k.byJar[j]; !known {
			k.byJar[j] = j.readKnowledge(wanted)
		}
		for _, file := range k.byJar[j] {
			files, k.jarOf[file] = append(files, file), j
		}
	}
	return files
}

func (j *jar) readKnowledge(wanted func(name string) bool) (files []*knowledge.File) {
	resources := j.resources()
	for _, name := range filter(slices.Sorted(maps.Keys(resources)), wanted) {
		data, err := j.read(resources[name], knowledge.MaxBytes)
		if j.loose != "" {
			name = j.path // each entry of loader.path above it has another name for it
		}
		file := knowledge.Read(name, data)
		if errors.Is(err, loader.ErrLimit) {
			err = knowledge.ErrTooLarge
		}
		if err != nil {
			file = knowledge.Unread(name, err)
		}
		file.MayShrink = j.layer == release.Biz
		files = append(files, file)
	}
	return files
}

// brokenKnowledge judges the dictionaries and flows of the teams' jars.
func (r *review) brokenKnowledge() (problems []problem) {
	if r.Level(Knowledge) == Off {
		return nil
	}
	files, changed := knowledgeFiles{map[*jar][]*knowledge.File{}, map[*knowledge.File]*jar{}}, slices.Concat(r.fresh, r.gone)
	onlyBiz := !slices.ContainsFunc(changed, func(j *jar) bool { return j.layer != release.Biz })
	if onlyBiz && !slices.ContainsFunc(files.in(r.fresh, knowledge.MayHold), (*knowledge.File).IsKnowledge) && !r.losesClass() {
		return nil
	}
	platformKnows := r.base.platformHasKnowledge() || r.target.platformHasKnowledge()
	side := func(c *classPath) knowledge.Side {
		jars := filter(c.jars, func(j *jar) bool {
			return inDomain(j) || (j.layer == release.Biz && (!onlyBiz || slices.Contains(changed, j))) || (platformKnows && c.isTeamsPlatform(j))
		})
		return knowledge.Side{Files: files.in(jars, knowledge.MayHold), Lacks: func(class string) bool { return c.lacks(slashed(class), true) }}
	}
	before, after := side(r.base), side(r.target)
	// The rule `domain` lets a file move down into the platform.
	ofDomain := map[string]bool{}
	for _, file := range filter(before.Files, (*knowledge.File).IsKnowledge) {
		ofDomain[file.Name] = ofDomain[file.Name] || inDomain(files.jarOf[file])
	}
	moved := maps.Clone(ofDomain)
	for _, file := range after.Files {
		moved[file.Name] = moved[file.Name] && file.MayShrink
	}
	if slices.Contains(slices.Collect(maps.Values(moved)), true) {
		platform := filter(r.fresh, func(j *jar) bool { return j.layer == release.Platform && files.byJar[j] == nil })
		after.Files = append(after.Files, files.in(platform, func(name string) bool { return moved[name] })...)
	}
	libraries := map[*jar]bool{}
	for _, found := range knowledge.Judge(before, after) {
		j := files.jarOf[found.File]
		if _, known := libraries[j]; !known {
			libraries[j] = len(j.packages) > 0 && !r.target.ownsAny(j) && !r.target.promises(j)
		}
		if libraries[j] {
			continue // a library's files are its own affair
		}
		message := found.Message
		if j.loose == "" {
			message = found.File.Name + ": " + message
		}
		p := knowledgeKinds[found.Kind].in(j, message, "%s", message)
		p.class, p.doubtful = slashed(found.Class), found.Doubtful || (p.inPlatform && len(r.Base.Files) == 0)
		if found.Kind == knowledge.Lost && !found.Redefined && !ofDomain[found.File.Name] {
			p = p.unless(outsideDomain)
		}
		problems = append(problems, p)
	}
	stays := map[string]bool{}
	for _, file := range after.Files {
		stays[file.Name] = true
	}
	for _, file := range filter(before.Files, (*knowledge.File).IsKnowledge) {
		if j := files.jarOf[file]; j.layer == release.Platform && !stays[file.Name] {
			problems = append(problems, knowledgeLost.in(r.successorOf(j), file.Name, "the file %s is removed", file.Name).unless(outsideDomain))
		}
	}
	return problems
}

// outsideDomain is the doubt of a boot jar, which holds the business's files and the domain's alike.
const outsideDomain = "only a domain layer must keep all that it has"

// isTeamsPlatform reports the application's classes and its modules, even one that has only files.
func (c *classPath) isTeamsPlatform(j *jar) bool {
	if j.layer != release.Platform || j.foreign || j.hasBootClasses {
		return false
	}
	return c.hasTeamsFiles(j) || (len(j.packages) == 0 && c.ownPackages.names(slashed(j.Group)+"/"))
}

// platformHasKnowledge spares most releases the reading of all the application's JSON.
func (c *classPath) platformHasKnowledge() bool {
	return slices.ContainsFunc(filter(c.jars, c.isTeamsPlatform), func(j *jar) bool {
		if c.hasTeamsFiles(j) {
			return len(c.contentsOf(j).knowledge) > 0
		}
		return slices.ContainsFunc(slices.Collect(maps.Keys(j.resources())), knowledge.MayHold)
	})
}

// losesClass holds if a flow that has not changed could now name a missing class.
func (r *review) losesClass() bool {
	for _, j := range r.gone {
		for name := range j.classesFor(r.system.java) {
			if r.target.holders(name) == nil {
				return true
			}
		}
	}
	return false
}
