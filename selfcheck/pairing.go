package selfcheck

import (
	"path"
	"slices"
	"sync"

	"oodrel/internal/lazy"
	"oodrel/loader"
)

// move says that the JVM opened its jars under one directory, while the same class path now leads
// to another, because a link was flipped or a directory exchanged.
type move struct {
	from, to string
	// at is when the way was last changed.
	at int64
}

// moveBetween leaves off the ending that two different directories share.
func moveBetween(from, to string) move {
	for path.Base(from) == path.Base(to) {
		from, to = path.Dir(from), path.Dir(to)
	}
	return move{from: from, to: to}
}

// pair gives each jar the file that the JVM holds for it, and sorts the open archives that are
// left into those that were on the class path and those that never were.
func (v *view) pair() {
	loose := v.pairByInode()
	loose = v.pairApplication(v.pairByPath(loose))
	v.findMoves(loose)
	dropped := sync.OnceValue(v.droppedByInputs)
	for _, f := range v.pairByPath(loose) {
		switch {
		case v.leftClassPath(f):
			v.addDeparted(f, !f.deleted && f.stamp.Changed <= v.time.start && dropped()(f))
		case !loader.IsArchive(f.path):
		case dropped()(f):
			v.addDeparted(f, true)
		default:
			v.others = append(v.others, f)
		}
	}
}

func (v *view) pairByInode() (loose []*file) {
	byInode := make(map[inode][]*jar, len(v.jars))
	for _, j := range v.jars {
		if j.disk != nil {
			byInode[j.disk.inode()] = append(byInode[j.disk.inode()], j)
		}
	}
	for _, f := range v.held {
		jars := byInode[f.inode()]
		for _, j := range jars {
			if j.held == nil || j.held.path != j.Real {
				j.held = f
			}
		}
		_, remembered := v.memory.held[f.inode()]
		// A rename moves the change time, and may leave any name.
		if len(jars) == 0 && (remembered || looksLikeArchive(f.path) || f.deleted || f.stamp.Changed > v.time.start) {
			loose = append(loose, f)
		}
	}
	return loose
}

// pairByPath finds jars that were replaced under their name. The JVM may hold the new file as
// well, to read a resource, but its classes come from the old one.
func (v *view) pairByPath(loose []*file) []*file {
	return slices.DeleteFunc(loose, func(f *file) bool {
		paired, place := false, v.presentPlace(f.path)
		for _, j := range v.jars {
			if j.Real == place || j.Path == place {
				j.held, paired = f, true
			}
		}
		return paired
	})
}

// oodrelsNames matches what oodrel adds to the application jar's name: for its copy, and for the original beside that.
var oodrelsNames = lazy.Regexp(`^\.oodrel-[0-9a-f]+-|\.before-oodrel-.*$`)

// pairApplication follows the application jar through an adoption, an ejection or a new copy in the home.
func (v *view) pairApplication(loose []*file) []*file {
	plain := func(p string) string {
		return path.Join(path.Dir(p), oodrelsNames().ReplaceAllString(path.Base(p), ""))
	}
	return slices.DeleteFunc(loose, func(f *file) bool {
		inTree := v.target.Declared != nil && f.path == v.target.Declared.Tree+"/app.jar"
		paired := false
		for _, j := range v.jars {
			if j.held == nil && j.Path == v.model.Application && (inTree || plain(f.path) == plain(j.Real)) {
				j.held, paired = f, true
			}
		}
		return paired
	})
}

func (v *view) findMoves(loose []*file) {
	byArtifact := map[string]*file{}
	for _, f := range loose {
		if loader.IsArchive(f.path) && !v.time.created(f) {
			byArtifact[loader.NameIdentity(f.path).Artifact] = f
		}
	}
	for _, j := range v.jars {
		f := j.held
		if f == nil && len(byArtifact) > 0 {
			f = byArtifact[loader.NameIdentity(j.Path).Artifact]
		}
		if f == nil || j.disk == nil || path.Dir(f.path) == path.Dir(j.Real) {
			continue
		}
		m := moveBetween(path.Dir(f.path), path.Dir(j.Real))
		if slices.ContainsFunc(v.moves, func(known move) bool { return known.from == m.from && known.to == m.to }) {
			continue
		}
		// A like name alone proves nothing: a plug-in may bring its own copy of a library.
		m.at = v.time.reroutedAt(j.Path)
		if m.at != 0 {
			v.moves = append(v.moves, m)
		}
	}
}

// presentPlace returns where the class path now leads for a path that the JVM opened.
func (v *view) presentPlace(opened string) string {
	place, longest := opened, 0
	for _, m := range v.moves {
		if within(opened, m.from) && len(m.from) > longest {
			place, longest = path.Join(m.to, opened[len(m.from):]), len(m.from)
		}
	}
	return place
}

// formerPlaces returns where the class path led, at the start, for a path that it leads to now.
func (v *view) formerPlaces(present string) (places []string) {
	for _, m := range v.moves {
		if within(present, m.to) {
			places = append(places, path.Join(m.from, present[len(m.to):]))
		}
	}
	return places
}

func (v *view) leftClassPath(f *file) bool {
	if _, remembered := v.memory.held[f.inode()]; remembered {
		return true
	}
	return !v.time.created(f) && !v.isAgent(f) && v.cameFromClassPath(f) && (looksLikeArchive(f.path) || f.isJar())
}

func (v *view) cameFromClassPath(f *file) bool {
	scanned := slices.Concat(v.dirs, v.loaderPathEntries())
	if place := v.presentPlace(f.path); place != f.path && withinAny(place, scanned) {
		return true
	}
	var homes []string
	for _, j := range v.jars {
		homes = append(homes, path.Dir(j.Path))
	}
	if f.deleted {
		return withinAny(f.path, scanned) || slices.Contains(homes, path.Dir(f.path))
	}
	for _, dir := range scanned {
		homes = append(homes, dir, path.Dir(dir))
	}
	slices.Sort(homes)
	return v.movedOutOf(slices.Compact(homes), f)
}

// movedOutOf looks for both ends of a rename: the file or a directory above it was moved in where
// it is now, and one of the homes lost an entry no earlier.
func (v *view) movedOutOf(homes []string, f *file) bool {
	for step := f.path; step != path.Dir(step); step = path.Dir(step) {
		if !v.time.movedIn(step) {
			continue
		}
		moved := v.time.node(step).stamp.Changed
		if slices.ContainsFunc(homes, func(home string) bool { return v.time.dirWritten(home, moved) }) {
			return true
		}
	}
	return false
}

// isAgent keeps the upgrade of an agent that lies beside the application from counting as drift.
func (v *view) isAgent(f *file) bool {
	return slices.ContainsFunc(v.agents, func(agent string) bool {
		return path.Base(agent) == path.Base(f.path) && layerOf(agent) == layerOf(f.path)
	})
}

// addDeparted counts tax-1.0.jar gone and tax-1.1.jar come as one replacement.
func (v *view) addDeparted(f *file, dropped bool) {
	identity := f.identity()
	variant := identity.Variant(f.path)
	for _, j := range v.jars {
		if j.held != nil || j.disk == nil {
			continue
		}
		// app.jar may have been a link to finance-1.0.jar, and be a copy of it now. The digests will tell.
		renamedApplication := j.System && j.From == "" && j.disk.stamp.Size == f.stamp.Size
		if (renamedApplication || j.Identity.Same(identity) && j.Identity.Variant(j.Path) == variant) && (dropped || v.cameLater(j)) {
			j.held = f
			return
		}
	}
	v.jars = append(v.jars, &jar{Entry: loader.Entry{Path: f.path, Real: f.path, Identity: identity}, held: f, dropped: dropped})
}
