package selfcheck

import (
	"path"
	"slices"
	"strings"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/loader"
)

// judge gives each jar its state, and updates the memory. The digests must be known.
func (v *view) judge() {
	sightings := make(map[inode]sighting, len(v.jars))
	for _, j := range v.jars {
		if j.held == nil {
			j.state = v.unopenedState(j)
			continue
		}
		first, seen := v.memory.held[j.held.inode()]
		if !seen {
			first = sighting{sha256: j.held.sha256, pristine: j.held.stamp.Changed <= v.time.start}
		}
		first.overwritten = first.overwritten || first.sha256 != j.held.sha256 || v.time.written(j.held.stamp)
		sightings[j.held.inode()] = first
		j.state = v.openState(j, first)
		if j.state == StateReplaced {
			j.Identity = j.held.identity()
		}
	}
	v.memory.held, v.memory.others = sightings, make(map[inode]bool, len(v.others))
	for _, f := range v.others {
		v.memory.others[f.inode()] = true
	}
}

func (v *view) openState(j *jar, first sighting) State {
	switch {
	case j.disk == nil:
		return StateDeleted
	case j.disk.sha256 != j.held.sha256:
		return StateReplaced
	case first.overwritten:
		return StateOverwritten
	case j.held.stamp.Changed <= v.time.start, first.pristine:
		return StateUnchanged
	case j.disk.inode() != j.held.inode() && (j.held.deleted || v.time.movedIn(j.held.path)): // gave way to the same bytes
		return StateUnchanged
	case j.held.info.Mode().Perm()&0o222 != 0 && j.misnamed():
		return StateOverwritten
	case j.held.info.Mode().Perm()&0o222 != 0, v.target.Declared == nil && j.misnamed():
		return StateTouched
	}
	return StateUnchanged // a release's read-only file, whose links come and go
}

var releaseNumber = lazy.Regexp(`^\d+(\.\d+)+`)

// misnamed reports whether the pom has another version than the file name. Only the numbers count,
// since builds often differ from their names in a qualifier.
func (j *jar) misnamed() bool {
	named := loader.NameIdentity(j.held.path)
	inName, inPom := releaseNumber().FindString(named.Version)+".", releaseNumber().FindString(j.Identity.Version)+"."
	return named.Artifact == j.Identity.Artifact && inName != "." && inPom != "." &&
		!strings.HasPrefix(inName, inPom) && !strings.HasPrefix(inPom, inName)
}

// unopenedState does not hold being closed against a jar: the JVM opens them only as it needs them.
func (v *view) unopenedState(j *jar) State {
	switch {
	case j.Problem != "", j.disk == nil:
		return StateSkipped
	case v.cameLater(j):
		return StateAdded
	case j.barrier != nil:
		return StateSkipped
	}
	return StateUnchanged
}

// cameLater reports whether a jar on disk took its place only after the launcher listed the class path.
func (v *view) cameLater(j *jar) bool {
	if former := v.formerPlaces(j.Real); len(former) > 0 {
		return !slices.ContainsFunc(former, func(place string) bool { return v.time.node(place) != nil })
	}
	if v.time.written(j.disk.stamp) || v.time.arrived(j.Path) {
		return true
	}
	for dir := path.Dir(j.Path); dir != path.Dir(dir) && withinAny(dir, v.dirs); dir = path.Dir(dir) {
		if v.time.arrived(dir) {
			return true
		}
	}
	return false
}

func (v *view) driftFindings(jars []*jar) (findings []fault.Finding) {
	hint := v.repairHint()
	for _, j := range jars {
		switch {
		case j.state == StateOverwritten && j.misnamed():
			findings = append(findings, jarOverwritten.at(j.Path, hint,
				"%s changed after the JVM started and now holds version %s, so it was copied over, and other classes may run", j.name(), j.Identity.Version))
		case j.state == StateOverwritten:
			findings = append(findings, jarOverwritten.at(j.Path, hint,
				"%s was written in place after the JVM started, so the classes that run may not be those in the file", j.name()))
		case j.state == StateReplaced:
			findings = append(findings, jarReplaced.at(j.Path, v.rescueHint(j),
				"the JVM holds %s (%s), but %s (%s) has taken its place on disk",
				path.Base(j.held.path), digest.Short(j.held.sha256), j.name(), digest.Short(j.disk.sha256)))
		case j.state == StateDeleted && j.dropped:
			findings = append(findings, jarDeleted.at(j.Path,
				"put the argument file or loader.properties back as it was; if the change is meant, "+v.restartHint(),
				"the JVM holds %s, but the class path no longer leads to it; the next start will lack it", j.name()))
		case j.state == StateDeleted:
			findings = append(findings, jarDeleted.at(j.Path, v.rescueHint(j),
				"the JVM holds %s, which has been deleted or moved off the class path; the next start will lack it", j.name()))
		case j.state == StateAdded:
			findings = append(findings, jarAdded.at(j.Path, hint,
				"%s was put on the class path after the JVM started, and the JVM has not loaded it", j.name()))
		case j.state == StateTouched:
			findings = append(findings, jarTouched.at(j.Path, "if it may have been copied over, "+v.restartHint(),
				"%s was touched after the JVM started: by chmod, chown or a link, which is harmless, or by `cp -p`, which is not", j.name()))
		}
	}
	return findings
}

// rescueHint names the descriptor, which may be all that is left of a jar.
func (v *view) rescueHint(j *jar) string {
	if v.target.Declared != nil || !j.held.deleted {
		return v.repairHint()
	}
	return "`cp " + j.held.source + " " + quote(v.presentPlace(j.held.path)) + "` brings back what the JVM holds; if the change is meant, restart the application"
}

func (v *view) restartHint() string {
	if v.target.Declared == nil {
		return "restart the application"
	}
	return "run `oodrel restart`"
}

func (v *view) repairHint() string {
	if v.target.Declared == nil {
		return "see to it that the disk holds the jars that should run, then restart the application"
	}
	return "run `oodrel verify --repair`, then `oodrel restart`; bring in a changed jar with `oodrel deploy`"
}
