package selfcheck

import (
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/loader/runtime"
)

// followGeneration has the view take a JVM that has reloaded for one that started then, on that generation's tree.
// Only the tree's name is the runtime's word: the digests still come from the descriptors.
func (v *view) followGeneration(facts runtime.Facts) {
	generation := facts.Serving
	if v.target.Generation != 0 && v.target.Generation == facts.Candidate.Number {
		generation = facts.Candidate
	}
	first := firstTree(v.time.launch)
	if first == "" || path.Dir(first) != path.Dir(generation.Tree) {
		return
	}
	if generation.Number > 1 {
		v.time.start = time.UnixMilli(generation.LoadedAt).Add(startGrace).UnixNano()
		v.time.launch.Args = argsOn(v.time.launch.Args, first, generation.Tree)
	}
	v.followBootJar(first, generation.Tree)
	if v.memory.generation != generation.Number {
		v.memory.generation, v.memory.held = generation.Number, nil
	}
	v.setOthersAside(first, generation.Tree)
}

// followBootJar takes the generation's own jar for the application. Its libraries come from the first, and a reload changes none.
func (v *view) followBootJar(first, tree string) {
	started, _ := os.Readlink(v.time.launch.Root + first + "/home.jar") // then there is no copy to follow
	current, _ := os.Readlink(v.time.launch.Root + tree + "/home.jar")
	if !path.IsAbs(started) || !path.IsAbs(current) {
		return
	}
	started, current = v.real(started), v.real(current)
	args := slices.Clone(v.time.launch.Args)
	for i, arg := range args {
		args[i] = strings.Replace(arg, started, current, 1)
	}
	v.time.launch.Args = args
	v.held = slices.DeleteFunc(v.held, func(f *file) bool {
		other := f.path != current && path.Dir(f.path) == path.Dir(current) && strings.HasPrefix(path.Base(f.path), ".oodrel-")
		if other {
			v.retired = append(v.retired, f)
		}
		return other
	})
}

func (v *view) real(name string) string {
	if host, err := v.time.launch.HostPath(name); err == nil {
		return strings.TrimPrefix(host, v.time.launch.Root)
	}
	return name
}

func firstTree(launch loader.Launch) string {
	for _, pair := range launch.Env {
		if tree, found := strings.CutPrefix(pair, "OODREL_TREE="); found {
			return tree
		}
	}
	return ""
}

// argsOn leaves out the list of expected jars, which was that of the first tree.
func argsOn(args []string, first, tree string) (moved []string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-Dloader.path=") {
			arg = strings.ReplaceAll(arg, first+"/", tree+"/")
		}
		if !strings.HasPrefix(arg, "-D"+expectProperty+"=") {
			moved = append(moved, arg)
		}
	}
	return moved
}

// setOthersAside gives each held jar its path in the tree. The JVM opens a hard-linked file once, under the first name that it meets.
func (v *view) setOthersAside(first, tree string) {
	places := v.placesIn(tree)
	v.held = slices.DeleteFunc(v.held, func(f *file) bool {
		switch {
		case within(f.path, tree) || !within(f.path, path.Dir(tree)):
			return false
		case places[f.inode()] != "":
			f.path, f.deleted = places[f.inode()], false
			return false
		case within(f.path, first) && layerOf(f.path) == LayerPlatform:
			f.path = tree + f.path[len(first):]
			return false
		}
		v.retired = append(v.retired, f)
		return true
	})
}

func (v *view) placesIn(tree string) map[inode]string {
	places := map[inode]string{}
	for _, dir := range []string{"/lib/domain/", "/lib/biz/"} {
		entries, _ := os.ReadDir(v.time.launch.Root + tree + dir) // what cannot be listed is reported as missing
		for _, entry := range entries {
			place := tree + dir + entry.Name()
			if f, err := statFile(place, v.time.launch.Root+place); err == nil {
				places[f.inode()] = place
			}
		}
	}
	return places
}

// outlivedFindings does not count against a candidate, which has no part in it.
func (v *view) outlivedFindings(facts runtime.Facts) []fault.Finding {
	if facts.Outlived == "" || v.target.Generation != 0 {
		return nil
	}
	return []fault.Finding{oldCodeRuns.at("", "`oodrel restart` ends it", "code of an earlier release has outlasted its reload: %.500s", facts.Outlived)}
}
