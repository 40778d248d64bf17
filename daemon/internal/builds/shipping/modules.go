package shipping

import (
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/internal/builds/workspaces"
)

var buildFiles = []string{"pom.xml", "build.gradle", "build.gradle.kts"}

// modules holds the directories that have a build file or a src/. The workspace's top is always one.
type modules map[string]bool

func modulesOf(listings ...workspaces.Listing) modules {
	found := modules{".": true}
	for _, listing := range listings {
		for name := range listing {
			if above, _, inSources := strings.Cut("/"+name, "/src/"); inSources {
				found[path.Join(".", above)] = true
			} else if slices.Contains(buildFiles, path.Base(name)) {
				found[path.Dir(name)] = true
			}
		}
	}
	return found
}

// of returns the nearest module above a source or a jar.
func (m modules) of(name string) string {
	dir := path.Dir(name)
	for !m[dir] {
		dir = path.Dir(dir)
	}
	return dir
}

// sourcesOf returns a module's files, with those that it shares with others, such as a parent pom.
func (m modules) sourcesOf(module string, listing workspaces.Listing) workspaces.Listing {
	picked := workspaces.Listing{}
	for name, sum := range listing {
		owner := m.of(name)
		if owner == module || owner == "." || strings.HasPrefix(module, owner+"/") {
			picked[name] = sum
		}
	}
	return picked
}

// changesJar reports a change that is bound to reach the module's jar. Tests do not, and beside src/ lies what builds and editors leave.
func (m modules) changesJar(module string, before, now workspaces.Listing) bool {
	src := path.Join(module, "src") + "/"
	hasSrc := slices.ContainsFunc(slices.Collect(maps.Keys(now)), func(name string) bool { return strings.HasPrefix(name, src) })
	return slices.ContainsFunc(Changed(before, now), func(name string) bool {
		below, inSrc := strings.CutPrefix(name, src)
		return m.of(name) == module && ((inSrc && !IsTest("src/"+below)) || !hasSrc || slices.Contains(buildFiles, path.Base(name)))
	})
}

// IsTest reports a file in a source set of tests, such as src/test or src/integrationTest.
func IsTest(name string) bool {
	_, below, _ := strings.Cut("/"+name, "/src/")
	set, _, isDir := strings.Cut(below, "/")
	return isDir && (set == "test" || set == "it" || set == "testFixtures" || strings.HasSuffix(set, "Test"))
}

// Changed lists the paths that differ, in order.
func Changed(before, now workspaces.Listing) (names []string) {
	for name, sum := range now {
		if before[name] != sum {
			names = append(names, name)
		}
	}
	for name := range before {
		if now[name] == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
