package selfcheck

import (
	"path"
	"slices"
	"strings"

	"oodrel/internal/fault"
	"oodrel/loader"
)

// otherTree finds a JVM that runs from a sibling of the declared tree.
func otherTree(declared *Declared, held []*file) (fault.Finding, bool) {
	if declared == nil {
		return fault.Finding{}, false
	}
	trees := path.Dir(declared.Tree) + "/"
	for _, f := range held {
		rest, inTrees := strings.CutPrefix(f.path, trees)
		if !inTrees || within(f.path, declared.Tree) || !loader.IsArchive(f.path) {
			continue
		}
		tree, _, _ := strings.Cut(rest, "/")
		running, _, _ := strings.Cut(tree, "~")
		hint := "run `oodrel restart`"
		if running == declared.Release {
			return restartDue.at(trees+tree, hint, "the JVM runs from a tree of release %s that has since been rebuilt", running), true
		}
		return restartDue.at(trees+tree, hint, "the JVM runs release %s, but %s is active", running, declared.Release), true
	}
	return fault.Finding{}, false
}

// movedClassPath finds a JVM whose whole class path has been pointed at other jars. A move to the
// same jars, as at an adoption, is none. later are the jars that differ for a reason of their own.
func (v *view) movedClassPath() (cause fault.Finding, later []*jar, found bool) {
	if len(v.moves) == 0 {
		return cause, nil, false
	}
	var names []string
	for _, j := range v.jars {
		switch {
		case !j.drifted():
		case j.state != StateOverwritten && slices.ContainsFunc(v.moves, func(m move) bool { return v.explains(m, j) }):
			names = append(names, j.name())
		default:
			later = append(later, j)
		}
	}
	m := v.moves[0]
	return restartDue.at(m.from, v.restartHint(), "the JVM holds its jars from %s, but its class path now leads to %s, which differs in %s",
		m.from, m.to, some(names)), later, len(names) > 0
}

// explains reports whether the jar differed already when the move was made.
func (v *view) explains(m move, j *jar) bool {
	since := timeline{max(m.at, v.time.placedAt(m.from)), v.time.launch, v.time.nodes}
	if j.disk == nil {
		return within(j.held.path, m.from) && !since.dirWritten(path.Dir(v.presentPlace(j.held.path)), since.start)
	}
	return within(j.Real, m.to) && !since.written(j.disk.stamp) && !since.arrived(j.Real)
}

// followWorkingDir handles a JVM that was started inside a link such as `current`, which has been
// flipped since. The kernel knows only the old target, but PWD has the link. PWD may also be left
// over from a parent, so it must lead to the same application, in a sibling of the real directory.
func (v *view) followWorkingDir(resolver *loader.Resolver) bool {
	launch := v.time.launch
	index := slices.IndexFunc(launch.Env, func(pair string) bool { return strings.HasPrefix(pair, "PWD=/") })
	if index < 0 {
		return false
	}
	named := path.Clean(strings.TrimPrefix(launch.Env[index], "PWD="))
	if named == launch.Dir {
		return false
	}
	at := v.time.reroutedAt(named)
	host, err := launch.HostPath(named)
	launch.Dir = strings.TrimPrefix(host, launch.Root)
	if at == 0 || err != nil || launch.Dir == v.time.launch.Dir {
		return false
	}
	if m := moveBetween(v.time.launch.Dir, launch.Dir); path.Dir(m.from) != path.Dir(m.to) {
		return false
	}
	model, err := resolver.Resolve(launch)
	if err != nil || v.model != nil && !applicationOf(model).Same(applicationOf(v.model)) ||
		!slices.ContainsFunc(model.ClassPath, func(entry loader.Entry) bool { return within(entry.Path, launch.Dir) }) {
		return false
	}
	v.moves = append(v.moves, move{v.time.launch.Dir, launch.Dir, at})
	v.model, v.time.launch = model, launch
	return true
}

func applicationOf(model *loader.Model) loader.Identity {
	for _, entry := range model.ClassPath {
		if entry.Path == model.Application {
			return entry.Identity
		}
	}
	return loader.Identity{}
}
