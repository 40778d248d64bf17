package gate

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

// Tree is a release whose files may lie anywhere. Files with one SHA256 have the same bytes.
type Tree struct {
	Files release.Manifest
	Open  func(release.File) (*os.File, error)
}

// Outside is a file that an entry of loader.path adds from beyond the release.
type Outside struct {
	// Name is its path below that entry, or "" if the entry is the file.
	Name string
	// Key changes whenever its bytes do.
	Key  string
	Open func() (*os.File, error)
}

// PathEntry is one entry of loader.path: a path in the tree such as lib/biz, or else other files.
type PathEntry struct {
	Path    string
	Outside []Outside
}

// Input is a release and what it is judged against.
type Input struct {
	Target Tree
	// Base has no files for a first release.
	Base       Tree
	LoaderPath []PathEntry
	// JarInLib is the application jar's path if it lies among the libraries, where its Class-Path then starts.
	JarInLib string
	// MainClass is what the JVM is told to start, or "" for the application jar's.
	MainClass string
	// Removed names the jars whose removal was asked for.
	Removed []string
	// JDK is only called if there is a class to judge.
	JDK func() (JDK, error)
	// Host is nil where none is known.
	Host func() Host
	Settings
}

// Gate remembers what it has read of each jar. The zero value is ready, and safe for concurrent use.
type Gate struct{ cache cache }

// review is the state of one Check.
type review struct {
	Input
	target, base *classPath
	// fresh holds the target's jars that the base lacks, and gone the reverse.
	fresh, gone []*jar
	system      *system
	host        func() Host
	// suspects, if set, holds the only classes of the gone jars that are worth judging.
	suspects map[string]bool
}

// Check returns the findings by jar, errors first.
func (g *Gate) Check(in Input) []fault.Finding {
	r := g.begin(in)
	defer r.system.files.close()
	var problems []problem
	for _, check := range changeChecks {
		problems = append(problems, check(r)...)
	}
	return r.report(problems)
}

func (g *Gate) begin(in Input) *review {
	files := &library{cache: &g.cache}
	r := &review{Input: in, system: &system{find: in.JDK, files: files}, host: func() Host { return noHost }}
	if in.Host != nil {
		r.host = sync.OnceValue(in.Host)
	}
	r.target, r.base = files.classPath(in.Target, in, r.system), files.classPath(in.Base, in, r.system)
	r.fresh, r.gone = r.target.lacking(r.base), r.base.lacking(r.target)
	r.target.ownPackages, r.base.ownPackages = r.ownPackages(), r.ownPackages()
	return r
}

// onlyFresh reports that of two jars in conflict, only the first is being sent, and so gets the finding.
func (r *review) onlyFresh(j, other *jar) bool {
	return slices.Contains(r.fresh, j) && !slices.Contains(r.fresh, other)
}

// successorOf returns the jar that somebody is about to ship in the place of one that is gone, or else that one.
func (r *review) successorOf(old *jar) *jar {
	if i := slices.IndexFunc(r.fresh, func(j *jar) bool { return j.Artifact != "" && j.Same(old.Identity) }); i >= 0 {
		return r.fresh[i]
	}
	return old
}

// newProblems judges the target by itself, then excuses what the base had wrong already.
func (r *review) newProblems() []problem {
	found := r.judge(r.target, r.affected())
	if len(r.Base.Files) == 0 {
		for i := range found {
			found[i].doubtful = found[i].doubtful || found[i].inPlatform
		}
		return found
	}
	if len(found) == 0 {
		return nil
	}
	troubled := map[string]bool{}
	suspects := map[string]bool{}
	for _, p := range found {
		troubled[p.jar.key], suspects[p.class] = true, true
	}
	// A standing warning should not double the work. To excuse an error takes the guards of the whole jar.
	if !slices.ContainsFunc(found, func(p problem) bool { return !p.doubtful }) {
		r.suspects = suspects
	}
	old := map[problemKey]bool{}
	for _, p := range r.judge(r.base, filter(r.base.jars, func(j *jar) bool { return troubled[j.key] || slices.Contains(r.gone, j) })) {
		// What was guarded there is no excuse for the same use without a guard.
		old[p.key()] = old[p.key()] || !p.doubtful
		old[p.doubted().key()] = true
	}
	var problems []problem
	for _, p := range found {
		changed := slices.Contains(r.fresh, p.jar)
		switch {
		case !old[p.key()]:
			// A library that linked before, and has not changed, was not written to do without it.
			p.doubtful = p.doubtful && (changed || !p.certainIfNew)
		case !changed || p.doubtful || (p.jar.layer == release.Platform && r.Target.Files.BootJar() != ""): // each build changes all of a boot jar
			continue
		default:
			p.doubtful, p.message = true, p.message+" (as in the base)"
		}
		problems = append(problems, p)
	}
	return problems
}

func (r *review) judge(path *classPath, jars []*jar) (problems []problem) {
	for _, check := range classPathChecks {
		problems = append(problems, check(r, path, jars)...)
	}
	return problems
}

// affected lists the jars that the change could have broken. It spares an hourly release the
// reading of every other team's jar.
func (r *review) affected() []*jar {
	changed := slices.Concat(r.fresh, r.gone)
	if slices.ContainsFunc(changed, func(j *jar) bool { return !j.ownCode }) {
		return r.target.jars
	}
	// The platform's own code is among them, since it may have come to use a higher layer.
	teams := filter(r.target.jars, func(j *jar) bool { return j.layer != release.Platform || r.target.ownPackages.namesAny(j) })
	dirty := map[string]bool{}
	soil := func(j *jar) {
		for name := range j.packages {
			dirty[name] = true
		}
	}
	for _, j := range changed {
		soil(j)
	}
	for name := range dirty {
		// The platform's classes may now extend, or be, something else.
		if slices.ContainsFunc(r.target.packages[name], func(j *jar) bool { return j.layer == release.Platform }) {
			return teams
		}
	}
	jars := slices.Clone(r.fresh)
	for grew := len(dirty) > 0; grew; {
		grew = false
		for _, j := range teams {
			if !slices.Contains(jars, j) && r.target.usesAny(j, dirty) {
				jars, grew = append(jars, j), true
				soil(j) // what extends its classes inherits the change
			}
		}
	}
	return jars
}

// ownPackages are the configured ones, else those of the organisation that wrote the application.
func (r *review) ownPackages() ownership {
	own := ownership{configured: len(r.OwnPackages) > 0}
	for _, name := range r.OwnPackages {
		own.prefixes = append(own.prefixes, slashed(name)+"/")
	}
	if app := r.target.application; app != nil && !own.configured {
		if prefix := loader.Organisation(cmp.Or(app.attributes[startClass], app.attributes[mainClass])); prefix != "" {
			own.prefixes = []string{prefix}
		}
	}
	return own
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
