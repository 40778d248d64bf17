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
	if v.memory.generation != generation.Number {
		v.memory.generation, v.memory.held = generation.Number, nil
	}
	v.setOthersAside(first, generation.Tree)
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
