package javac

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// adopt turns the calls of javac in the mirror into modules of the workspace.
func (pl *plan) adopt(p Project, files []string, runs []run) error {
	mirror := p.private(mirrorName)
	var targets []string
	for _, pom := range filter(files, isPOM) {
		targets = append(targets, filepath.Join(move(filepath.Dir(pom), p.Dir, mirror), targetName))
	}
	if err := pl.group(targets, runs); err != nil {
		return err
	}
	var seeds []string
	for _, m := range pl.Modules {
		seeds = append(seeds, m.Seeds...)
	}
	place := func(path string) string {
		path = filepath.Clean(path)
		switch {
		case within(path, seeds...):
			return move(path, mirror, p.outputRoot())
		case within(path, targets...), !exists(move(path, mirror, p.Dir)):
			return path // a plugin made it, and it is nowhere else
		}
		return move(path, mirror, p.Dir)
	}
	mirrored := regexp.MustCompile(regexp.QuoteMeta(mirror) + `[^:]*`)
	pl.Needed = []string{mirror}
	for i := range pl.Modules {
		m := &pl.Modules[i]
		for _, seed := range m.Seeds {
			m.Outputs = append(m.Outputs, place(seed))
		}
		for j := range m.Runs {
			r := &m.Runs[j]
			pl.Needed = append(pl.Needed, filter(r.searched(mirror), exists)...)
			for _, list := range [][]string{r.Options, r.Sources} {
				for k, argument := range list {
					list[k] = mirrored.ReplaceAllStringFunc(argument, place)
				}
			}
			r.Roots = filter(r.paths("-sourcepath"), func(root string) bool { return !within(root, mirror) && !within(root, m.Outputs...) })
			left := func(file string) bool {
				return isJava(file) && within(file, r.Roots...) && !slices.Contains(r.Sources, file)
			}
			pl.Fixed = pl.Fixed || slices.ContainsFunc(files, left)
		}
	}
	slices.Sort(pl.Needed)
	pl.Needed = slices.Compact(pl.Needed)
	if !pl.Fixed {
		pl.forgetSources()
	}
	return nil
}

// group makes a module of the runs that share a target directory, and of each target with only resources.
func (pl *plan) group(targets []string, runs []run) error {
	var compiled []module
	index := map[string]int{}
	for _, r := range runs {
		outputs := slices.Concat(r.paths("-d"), r.paths("-s"))
		at := slices.IndexFunc(targets, func(target string) bool { return len(outputs) > 0 && within(outputs[0], target) })
		// Outputs get emptied, which only a directory below target is meant for.
		if at < 0 || slices.ContainsFunc(outputs, func(dir string) bool { return !within(filepath.Dir(dir), targets[at]) }) {
			return unsupported("the pom sends classes or generated sources to a directory outside target: " + strings.Join(outputs, ", "))
		}
		if _, ok := index[targets[at]]; !ok {
			index[targets[at]] = len(compiled)
			compiled = append(compiled, module{})
		}
		m := &compiled[index[targets[at]]]
		m.Runs = append(m.Runs, r)
		m.Seeds = append(m.Seeds, filter(outputs, func(dir string) bool { return !slices.Contains(m.Seeds, dir) })...)
	}
	for _, target := range targets {
		classes := filepath.Join(target, "classes")
		if _, ok := index[target]; !ok && isDir(classes) {
			pl.Modules = append(pl.Modules, module{Seeds: []string{classes}})
		}
	}
	pl.Modules = append(pl.Modules, compiled...)
	return nil
}

// forgetSources keeps only the sources that plugins generated. Each compile finds the others afresh.
func (pl *plan) forgetSources() {
	for _, m := range pl.Modules {
		for i, r := range m.Runs {
			m.Runs[i].Sources = filter(r.Sources, func(file string) bool { return !within(file, r.Roots...) })
		}
	}
}
